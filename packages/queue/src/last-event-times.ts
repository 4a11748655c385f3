import type { Redis } from "ioredis";
import type { LoadResult } from "#load";

type DatasetEvent = "produced" | "gone" | "archive_failed";

/** Gives when an event last happened to a dataset, in milliseconds since 1970, or null if that is not known. */
export type LastEventTime = (dataset: string, event: DatasetEvent) => number | null;

/**
 * A scheduled producer, or a worker that is scaled away, may exit before its metrics are scraped. So they record in
 * Redis when certain events last happened, and `status` reports that. A wipe of Redis loses only these times.
 */
export class LastEventTimes {
  readonly #redis: Redis;
  readonly #key: string;

  constructor(redis: Redis, key: string) {
    this.#redis = redis;
    this.#key = key;
  }

  /** Never rejects, since the work itself is done and the connection reports its own outages. */
  async record(dataset: string, event: DatasetEvent): Promise<void> {
    await this.#redis.hset(this.#key, `${dataset}:${event}`, Date.now()).catch(() => {});
  }

  /** Records the two failures that may leave no dead letter. */
  async recordFailure(result: LoadResult): Promise<void> {
    if (result.status !== "failed") return;
    if (result.error.code === "archive_failed") await this.record(result.dataset, "archive_failed");
    else if (result.error.kind === "gone") await this.record(result.dataset, "gone");
  }

  async read(): Promise<LastEventTime> {
    const times = await this.#redis.hgetall(this.#key);
    return (dataset, event) => Number(times[`${dataset}:${event}`]) || null;
  }
}
