import { copyShared } from "#parquet";
import { FileError } from "../errors.ts";
import type { TextFeeder } from "../formats/feeder.ts";
import type { LineScanner } from "../formats/text.ts";
import type { Segmenting } from "./first-pass.ts";
import { SegmentQueue } from "./queue.ts";

/** A segment of very short lines is made smaller, since its keys and numbers take more memory than its text. */
const MAX_SEGMENT_LINES = 2 ** 18;
const MAX_SEGMENT_COLUMNS = 1000;

/** A stream of chunks, from which any number of bytes can be taken. */
class ByteSource {
  readonly #chunks: AsyncIterator<Uint8Array>;
  #rest: Uint8Array = new Uint8Array();

  constructor(chunks: AsyncIterable<Uint8Array>) {
    this.#chunks = chunks[Symbol.asyncIterator]();
  }

  /** Returns up to `count` bytes, which are valid until the next call, or null at the end. */
  async take(count: number): Promise<Uint8Array | null> {
    while (this.#rest.length === 0) {
      const { value, done } = await this.#chunks.next();
      if (done) return null;
      this.#rest = value;
    }
    const taken = this.#rest.subarray(0, count);
    this.#rest = this.#rest.subarray(taken.length);
    return taken;
  }
}

/**
 * Feeds a file's text to its scanner. The start and the end are read in sequence, since they hold the header and the
 * footer. All between is cut into segments, if the scanner allows it.
 */
export async function feedInSegments(
  text: AsyncIterable<Uint8Array>,
  feeder: TextFeeder,
  segmenting: Segmenting,
): Promise<void> {
  const source = new ByteSource(text);
  const head = await feedStart(source, feeder);
  const { lines } = feeder.scanner;
  if (head && lines && hasMemoryForSegments(feeder))
    await feedSegments(source, feeder, lines, new SegmentQueue(feeder, segmenting, head));
  for (let bytes; (bytes = await source.take(Infinity)); ) await feeder.push(bytes);
}

/**
 * A very wide file is not cut, since each thread needs its own readers for every column. Nor is a file of rejects,
 * which is about to be read again in sequence for its marks.
 */
function hasMemoryForSegments({ context: { recorder, tally } }: TextFeeder): boolean {
  return !tally.isRejectsFile && recorder.tables.reduce((sum, { width }) => sum + width, 0) <= MAX_SEGMENT_COLUMNS;
}

/**
 * Feeds about a segment's worth of text. Returns the file's first bytes, which hold its header, or null if the file has
 * ended or cannot be cut.
 */
async function feedStart(source: ByteSource, feeder: TextFeeder): Promise<Buffer | null> {
  const { window, bounds } = feeder.context;
  let head: Buffer | null = null;
  for (let isScanned = false; !isScanned || window.offset + window.end < bounds.segmentBytes; ) {
    const bytes = await source.take(feeder.bytesToNextScan);
    if (!bytes) return null;
    isScanned = bytes.length === feeder.bytesToNextScan;
    await feeder.push(bytes);
    // The window drops nothing until the scanner has found the header.
    if (head || !isScanned || !feeder.scanner.lines || window.offset > 0) continue;
    head = Buffer.from(window.buffer.bytes.subarray(0, window.end));
  }
  return head;
}

async function feedSegments(
  source: ByteSource,
  feeder: TextFeeder,
  scanner: LineScanner,
  queue: SegmentQueue,
): Promise<void> {
  const { window, bounds, recorder } = feeder.context;
  let offset = window.offset + window.start;
  const size = Math.min(bounds.segmentBytes, Math.ceil((offset / window.line) * MAX_SEGMENT_LINES));
  let rest = Buffer.from(window.buffer.bytes.subarray(window.start, window.end));
  if (rest.length >= size) return;
  feeder.moveTo(offset);
  let error: FileError | null = null;
  try {
    for (let isFirst = true; queue.isWorthwhile; isFirst = false) {
      const { memory, arenaStart } = await queue.allocate();
      const text = Buffer.from(memory, 0, size);
      let length = rest.copy(text);
      try {
        for (let bytes; length < size && (bytes = await source.take(size - length)); length += bytes.length)
          copyShared(bytes, text, length);
      } catch (thrown) {
        // The text before it may have an error too, and the first must win however far ahead this has read.
        if (!(thrown instanceof FileError)) throw thrown;
        error = thrown;
      }
      if (length < size) {
        await queue.drain();
        await feeder.push(text.subarray(0, length));
        queue.release(memory);
        if (error) throw error;
        return;
      }
      if (isFirst) recorder.flush();
      const cut = scanner.findCut(text);
      rest = Buffer.from(text.subarray(cut || size));
      await queue.push({ memory, arenaStart, offset, length: cut || size }, cut > 0);
      offset += cut || size;
    }
    await queue.drain();
    await feeder.push(rest);
  } finally {
    queue.close();
  }
}
