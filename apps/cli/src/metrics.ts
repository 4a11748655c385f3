import { type Command, Option } from "commander";
import type { Emit } from "#telemetry";
import type { Metrics, MetricsOptions } from "#telemetry/metrics";
import { integerUpTo } from "./options.ts";

export interface MetricsFlags {
  metricsPort?: number;
  metricsHost: string;
}

export function withMetricsFlags(command: Command): Command {
  const host = new Option("--metrics-host <address>", "the address to serve them on");
  return command
    .option("--metrics-port <port>", "serve /metrics, /healthz and /readyz", integerUpTo(65_535))
    .addOption(host.env("HEADRACE_METRICS_HOST").default("127.0.0.1"));
}

/** With `--metrics-port`, starts the metrics server, and `emit` feeds it and the log. Otherwise `emit` only logs. */
export async function openMetrics(
  { metricsPort: port, metricsHost }: MetricsFlags,
  role: MetricsOptions["role"],
  datasets: readonly { readonly name: string }[],
  log: Emit,
): Promise<Partial<Metrics> & { emit: Emit }> {
  if (port === undefined) return { emit: log };
  const { serveMetrics } = await import("#telemetry/metrics");
  // Given an empty host, Node would listen on every interface.
  const host = metricsHost || "127.0.0.1";
  return serveMetrics({ role, host, port, datasets: datasets.map(({ name }) => name) }, log);
}
