import { setTimeout as sleep } from "node:timers/promises";
import { QueueError } from "#queue";
import { StoreError } from "#store";

const KEYS_PER_BURST = 1000;
/** This bounds the memory that a flood of events can take while the queue is full. */
const MAX_WAITING_KEYS = 100_000;
const RETRY_DELAY_MS = 1000;
/** What looks like an outage may be one key that the store always fails on, which must not block the others for ever. */
const MAX_OUTAGE_MS = 5 * 60_000;

export interface BurstOptions {
  /** Enqueues whatever jobs these keys need. */
  readonly produce: (keys: ReadonlySet<string>) => Promise<void>;
  /** Called once for each burst that meets an outage, and for any other error. */
  readonly onError: (error: Error, willRetry: boolean) => void;
  readonly signal: AbortSignal;
}

interface Burst {
  readonly keys: Set<string>;
  readonly isProduced: PromiseWithResolvers<boolean>;
}

/**
 * The keys of one dataset that are waiting to be looked at. The first is looked at straight away. Those that come in
 * the meantime form the next burst, which shares one reading of the ledger. A key never joins a burst that has begun,
 * since that burst may already have looked at it.
 */
export class Bursts {
  readonly #options: BurstOptions;
  readonly #waiting: Burst[] = [];
  #isRunning = false;
  #isInOutage = false;

  constructor(options: BurstOptions) {
    this.#options = options;
  }

  /** False in an outage of Redis or storage, or with too many keys waiting. Their sender should then keep new ones. */
  get isAccepting(): boolean {
    return !this.#isInOutage && this.#waiting.length * KEYS_PER_BURST < MAX_WAITING_KEYS;
  }

  /** Resolves to true once any job that the key needs is in the queue, or to false if it was given up. */
  add(key: string): Promise<boolean> {
    let burst = this.#waiting.at(-1);
    if (!burst || burst.keys.size >= KEYS_PER_BURST) {
      this.#waiting.push((burst = { keys: new Set(), isProduced: Promise.withResolvers() }));
    }
    burst.keys.add(key);
    if (!this.#isRunning) void this.#run();
    return burst.isProduced.promise;
  }

  async #run(): Promise<void> {
    this.#isRunning = true;
    // This lets the other keys of the same message join the first burst.
    await Promise.resolve();
    for (let burst; (burst = this.#waiting.shift()); ) {
      burst.isProduced.resolve(await this.#produce(burst.keys));
      this.#isInOutage = false;
    }
    this.#isRunning = false;
  }

  /** It waits out an outage. Any other error, such as an old revision, lasts until an operator acts, so it gives up. */
  async #produce(keys: ReadonlySet<string>): Promise<boolean> {
    const { produce, onError, signal } = this.#options;
    const deadline = performance.now() + MAX_OUTAGE_MS;
    while (!signal.aborted && performance.now() < deadline) {
      try {
        await produce(keys);
        return true;
      } catch (error) {
        if (signal.aborted) break;
        const isOutage = error instanceof QueueError || (error instanceof StoreError && error.kind === "transient");
        if (!isOutage || !this.#isInOutage) onError(error as Error, isOutage);
        if (!isOutage) break;
        this.#isInOutage = true;
        await sleep(RETRY_DELAY_MS, undefined, { signal }).catch(() => {});
      }
    }
    return false;
  }
}
