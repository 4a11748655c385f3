import { type KeyLog, KeyWord } from "./key-log.ts";

/** Larger counts would no longer fit in the processor's cache. */
const MAX_BITS = 20;

/**
 * Notes which values of a hash's low bits occur more than once in one partition of a log. Most keys share those bits
 * with no other, which proves them unique far more cheaply than a set of whole keys does.
 */
export class HashCounts {
  #counts = new Uint8Array(0);
  #mask = 0;

  count(log: KeyLog, partition: number): void {
    const size = 1 << Math.min(MAX_BITS, 32 - Math.clz32(log.wordsIn(partition)));
    if (size > this.#counts.length) this.#counts = new Uint8Array(size);
    const [counts, mask] = [this.#counts.fill(0, 0, size), (this.#mask = size - 1)];
    for (const words of log.readBlocks(partition)) {
      for (let entry = 0; entry < words.length; entry += words[entry + KeyWord.Length]!) {
        const slot = words[entry + KeyWord.Hash]! & mask;
        // This goes from 0 to 1, and from there to 3.
        counts[slot] = ((counts[slot]! << 1) | 1) & 3;
      }
    }
  }

  mayRepeat(hash: number): boolean {
    return this.#counts[hash & this.#mask]! > 1;
  }
}
