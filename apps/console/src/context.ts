import { isDeepStrictEqual } from "node:util";
import type { FastifyReply, FastifyRequest } from "fastify";
import { type Config, UsageError } from "#contract";
import { type Dataset, openDatasets } from "#dataset";
import { ListingCache } from "#ops/console";
import type { OpsContext } from "#ops";
import type { Emit, TelemetryEvent } from "#telemetry";
import { HttpError, requestLogFields } from "./errors.ts";

export interface ConsoleContextOptions {
  readonly config: Config;
  readonly ops: OpsContext;
  readonly datasets?: readonly string[] | undefined;
  readonly readConfig: () => Promise<Config>;
  readonly readOnly?: boolean | undefined;
  readonly signal: AbortSignal;
  readonly emit: Emit;
}

type ChangeEventFields = Omit<Extract<TelemetryEvent, { event: "console_change" }>, "event" | "client" | "route">;

/** The state that all routes share. It reads the config again for each request, as each command does when it starts. */
export class ConsoleContext {
  readonly options: ConsoleContextOptions;
  readonly listings: ListingCache;
  /** The last valid config. While the config on disk is invalid, `configError` says why. */
  #config: Config;
  configError: string | null = null;
  #datasets: readonly Dataset[];
  #configReload: Promise<void> | undefined;
  readonly #pendingWork = new Set<Promise<unknown>>();

  constructor(options: ConsoleContextOptions) {
    this.options = options;
    this.#config = options.config;
    this.#datasets = options.ops.datasets;
    this.listings = new ListingCache(() => this.opsForReading(), options);
  }

  /** Concurrent requests share one read. */
  reloadConfig(): Promise<void> {
    return (this.#configReload ??= this.#readConfig().finally(() => {
      this.#configReload = undefined;
    }));
  }

  dataset(name: string): Dataset {
    const dataset = this.#datasets.find((candidate) => candidate.name === name);
    if (!dataset) throw new HttpError(404, `There is no dataset "${name}".`);
    return dataset;
  }

  /** Leaves the queues out while Redis is down, so that pages are still served from storage. */
  opsForReading(datasetName?: string): OpsContext {
    const { queues } = this.options.ops;
    const datasets = datasetName ? [this.dataset(datasetName)] : this.#datasets;
    return { datasets, queues: queues?.redis.status === "ready" ? queues : null };
  }

  /** Throws if the config is invalid or Redis is down, as the change would use a stale contract or bypass the queue. */
  opsForWriting(datasetName?: string): OpsContext {
    this.requireValidConfig();
    const ops = this.opsForReading(datasetName);
    const { queues } = this.options.ops;
    if (queues && !ops.queues)
      throw new HttpError(503, `Redis at ${queues.address} is unreachable, so nothing was changed.`);
    return ops;
  }

  requireValidConfig(): void {
    if (this.configError !== null) throw new UsageError(this.configError);
  }

  logChange(request: FastifyRequest, change: ChangeEventFields): void {
    this.options.emit({ event: "console_change", ...change, ...requestLogFields(request) });
  }

  /** Aborted when the client disconnects or the console stops. */
  requestSignal(reply: FastifyReply): AbortSignal {
    const disconnected = new AbortController();
    if (reply.raw.closed) disconnected.abort();
    else reply.raw.once("close", () => disconnected.abort());
    return AbortSignal.any([disconnected.signal, this.options.signal]);
  }

  /** Makes shutdown wait for this work, so that it can remove its scratch files before the process ends. */
  trackUntilDone<T>(work: Promise<T>): Promise<T> {
    this.#pendingWork.add(work);
    return work.finally(() => this.#pendingWork.delete(work));
  }

  async waitForPendingWork(): Promise<void> {
    await Promise.allSettled(this.#pendingWork);
  }

  async #readConfig(): Promise<void> {
    try {
      const config = await this.options.readConfig();
      if (!isDeepStrictEqual(config, this.#config)) {
        this.#datasets = await openDatasets(config, this.options.datasets);
        this.#config = config;
        this.listings.invalidate();
      }
      this.configError = null;
    } catch (error) {
      if (!(error instanceof UsageError)) throw error;
      this.configError = error.message;
    }
  }
}
