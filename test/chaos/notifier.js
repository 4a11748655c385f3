// Tells the producer of a chaos run about uploads, as badly as a bucket ever might.
import { setTimeout as sleep } from "node:timers/promises";
import { postEvents, s3Message } from "../support/events.js";
import { seededRandom } from "./random.js";

/** Each gives the events to send for one upload, as `[key, delay in milliseconds]`. */
const KINDS = {
  prompt: (key) => [[key, 0]],
  dropped: () => [],
  repeated: (key, random) => [0, 0, random.between(50, 3000)].map((delay) => [key, delay]),
  late: (key, random) => [[key, random.between(1000, 5000)]],
  false: (key) => [`${key}.missing.ndjson`, "raw/0.ndjson", `raw/../${key}`].map((other) => [other, 0]),
};

export class Notifier {
  /** How many uploads were told of in each way. */
  counts = {};
  #closed = new AbortController();
  #round = [];

  constructor(fleet, Bucket, seed) {
    Object.assign(this, { fleet, Bucket, random: seededRandom(seed, "events") });
  }

  /** The kinds are shuffled in rounds, so that even a short run has each. Nothing waits for the events to arrive. */
  uploaded(uploadedKey) {
    if (this.#round.length === 0) this.#round = this.random.shuffled(Object.keys(KINDS));
    const kind = this.#round.pop();
    this.counts[kind] = (this.counts[kind] ?? 0) + 1;
    for (const [key, delay] of KINDS[kind](uploadedKey, this.random)) this.#send(key, delay).catch(() => {});
  }

  close() {
    this.#closed.abort();
  }

  /** Like MinIO, it tries again while the producer is down or answers 503. */
  async #send(key, delay) {
    const { signal } = this.#closed;
    await sleep(delay, undefined, { signal });
    const status = await postEvents(this.fleet.webhook, s3Message(this.Bucket, [key]), signal).catch(() => 503);
    if (status === 503) await this.#send(key, 1000);
    else if (status !== 202) this.fleet.unexpectedErrors.push(`An event was answered with ${status}.`);
  }
}
