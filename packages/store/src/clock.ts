import type { Abortable } from "./store.ts";

const READING_LASTS_MS = 60_000;

/** A time that the store gave, and the monotonic times at which it was requested and received. */
interface Reading {
  readonly time: number;
  readonly sentAt: number;
  readonly receivedAt: number;
}

/** Tells a store's time. It asks the store about once a minute, and counts on from there with the monotonic clock. */
export class StoreClock {
  readonly #resolutionMs: number;
  readonly #read: (options: Abortable) => number | Promise<number>;
  #reading: Reading | undefined;

  /** `read` gives the store's time, rounded down by at most `resolutionMs`. */
  constructor(resolutionMs: number, read: (options: Abortable) => number | Promise<number>) {
    this.#resolutionMs = resolutionMs;
    this.#read = read;
  }

  async now({ signal }: Abortable = {}): Promise<number> {
    signal?.throwIfAborted();
    if (!this.#reading || performance.now() - this.#reading.receivedAt > READING_LASTS_MS) {
      const sentAt = performance.now();
      this.#reading = { time: await this.#read({ signal }), sentAt, receivedAt: performance.now() };
    }
    const { time, sentAt, receivedAt } = this.#reading;
    const earliest = Math.floor(time + performance.now() - receivedAt);
    const latest = time + this.#resolutionMs + performance.now() - sentAt;
    // This machine's clock is finer than the reading, so it is used for as long as the two agree.
    const local = Date.now();
    return local >= earliest && local <= latest ? local : earliest;
  }
}
