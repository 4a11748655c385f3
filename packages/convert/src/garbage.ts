const COLLECT_EVERY_BYTES = 4 * 1024 * 1024;

let uncollectedBytes = 0;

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
