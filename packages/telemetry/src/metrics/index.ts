import { once } from "node:events";
import { createServer } from "node:http";
import { collectDefaultMetrics, Gauge, Registry } from "prom-client";
import { UsageError } from "#contract";
import type { Emit } from "../events.ts";
import { listenHost } from "../listen-host.ts";
import { registerProducerCounters, registerPublisherCounters, registerWorkerCounters } from "./counters.ts";
import { type DatasetReport, registerDatasetGauges } from "./gauges.ts";

export interface MetricsOptions {
  readonly host: string;
  readonly port: number;
  readonly role: "worker" | "producer" | "publisher" | "monitor";
  readonly datasets: readonly string[];
}

export interface Metrics {
  /** Counts an event, and passes it on to the next listener. */
  readonly emit: Emit;
  /** Replaces the stats of all the datasets. */
  readonly report: (reports: readonly DatasetReport[]) => void;
}

/** Serves `/metrics`, `/healthz` and `/readyz` until the process ends. Labels hold no key or cell value. */
export async function serveMetrics({ role, datasets, host, port }: MetricsOptions, next: Emit): Promise<Metrics> {
  const registry = new Registry();
  let reports: readonly DatasetReport[] = [];
  let working = false;
  let connected = true;
  let blocked = false;
  let hasQueueError = false;
  /** Whether Redis failed the latest report. A process without a queue also has no counts from it, but no error. */
  let unread = false;

  collectDefaultMetrics({ register: registry });
  new Gauge({
    name: "headrace_redis_up",
    help: "0 while Redis is unreachable, or refuses to give this process jobs or counts.",
    registers: [registry],
    collect() {
      this.set(Number(connected && !blocked && !unread));
    },
  });
  if (role === "producer" || role === "monitor") registerDatasetGauges(registry, () => reports);
  const registerCounters = {
    worker: registerWorkerCounters,
    producer: registerProducerCounters,
    publisher: registerPublisherCounters,
    monitor: undefined,
  };
  const count = registerCounters[role]?.(registry, datasets);

  // A monitor and a publisher go on working without Redis, so they stay ready.
  const needsRedis = role === "worker" || role === "producer";
  await listen(host, port, registry, () => working && (!needsRedis || (connected && !blocked)));
  return {
    emit(event) {
      if (event.event === "worker_started" || event.event === "worker_stopping") {
        working = event.event === "worker_started";
      } else if (event.event === "worker_blocked" || event.event === "worker_unblocked") {
        blocked = event.event === "worker_blocked";
      } else if (event.event === "publisher_started" || event.event === "publisher_stopping") {
        working = event.event === "publisher_started";
      } else if (event.event === "events_started") {
        // A Service sends no events to a pod that is not ready, and the first pass may be long.
        working = true;
      } else if (event.event === "redis_lost" || event.event === "redis_restored") {
        connected = event.event === "redis_restored";
      } else if (event.event === "queue_error") {
        hasQueueError = true;
      }
      count?.(event);
      next(event);
    },
    report(latest) {
      reports = latest;
      unread = hasQueueError && latest.some((report) => !("error" in report) && report.queued === null);
      hasQueueError = false;
      working = true;
    },
  };
}

/**
 * `/healthz` only shows that the event loop is running. It ignores outages of Redis and storage, because a restart
 * would not fix them and would interrupt the loads in progress.
 */
async function listen(host: string, port: number, registry: Registry, isReady: () => boolean): Promise<void> {
  async function respond(path: string): Promise<[status: number, body: string]> {
    if (path === "/metrics") return [200, await registry.metrics()];
    if (path === "/healthz") return [200, "alive\n"];
    if (path === "/readyz") return isReady() ? [200, "ready\n"] : [503, "not ready\n"];
    return [404, "Try /metrics, /healthz or /readyz.\n"];
  }
  const server = createServer(({ url = "" }, response) => {
    respond(url.split("?")[0]!).then(
      ([status, body]) => response.writeHead(status, { "content-type": registry.contentType }).end(body),
      () => response.writeHead(500).end(),
    );
  });
  try {
    await once(server.listen({ host: listenHost(host), port }), "listening");
  } catch (error) {
    const { code } = error as NodeJS.ErrnoException;
    throw new UsageError(`Cannot serve metrics on ${host}:${port} (${code}). Change --metrics-port or --metrics-host.`);
  }
  server.unref();
}
