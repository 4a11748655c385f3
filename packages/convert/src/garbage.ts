import { getHeapStatistics } from "node:v8";

const COLLECT_EVERY_BYTES = 4 * 1024 * 1024;
/** A thread has less than this outside its heap, with its WebAssembly memories, unless a record was huge. */
const ORDINARY_EXTERNAL_BYTES = 192 * 1024 * 1024;
/** Work on this much text at once leaves copies of it that are worth a full collection. */
export const HUGE_BYTES = 4_000_000;
/** Encoding this many columns leaves more metadata than can wait for V8's own full collection. */
export const MANY_COLUMNS = 1000;

const COLLECT_EVERY_DECODED_BYTES = 24_000_000;

let uncollectedBytes = 0;
let decodedBytes = 0;

/**
 * Counts input chunks and output pages that are finished with, and frees them every few megabytes. They lie outside the
 * JavaScript heap, and conversion allocates so little on that heap that V8's minor collections hardly run. Left alone,
 * dead chunks pile up to 64 MB and trigger one full collection after another, which takes a tenth of the total time.
 * This needs `gc`, which the `headrace` command exposes. Any other process gets it by starting with `--expose-gc`.
 */
export function noteGarbage(bytes: number): void {
  uncollectedBytes += bytes;
  if (uncollectedBytes < COLLECT_EVERY_BYTES) return;
  uncollectedBytes = 0;
  globalThis.gc?.({ type: "minor" });
}

/**
 * Frees the copies of a huge record. They live through minor collections, and V8 would let those of several records
 * pile up before it ran a full one.
 */
export function collectAll(): void {
  // V8 holds on to the last text that any pattern matched.
  /(?:)/.exec("");
  globalThis.gc?.();
}

/** Gives back to the system the room that V8 keeps for new objects, which parsing a very wide contract grows by 150 MB. */
export function shrinkHeap(): void {
  globalThis.gc?.({ type: "major", flavor: "last-resort" });
}

/** Counts Parquet or XML that is decoded. Its buffers and values live through minor collections too. */
export function noteDecoded(bytes: number): void {
  decodedBytes += bytes;
  if (decodedBytes < COLLECT_EVERY_DECODED_BYTES) return;
  decodedBytes = bytes;
  collectAll();
}

/** Is called when a task ends. It gives back the buffers of a huge record, which an idle thread would not collect. */
export function collectIfLarge(): void {
  if (getHeapStatistics().external_memory > ORDINARY_EXTERNAL_BYTES) setTimeout(collectAll).unref();
}
