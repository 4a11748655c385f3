import { setImmediate } from "node:timers/promises";
import type { TextFeeder } from "../formats/feeder.ts";
import type { KeptSegment, Segmenting } from "./first-pass.ts";
import { SegmentReader } from "./reader.ts";
import { type Segment, type SegmentedFile, type SegmentResult, textOf } from "./segment.ts";

/** A segment's rows and keys may take this many times its size. Memory that is never touched costs nothing. */
const ARENA_RATIO = 3;
/** A file's own thread must read and hash all of it, and so cannot keep more threads than this busy. */
const MAX_SPARE_THREADS = 10;

interface QueuedSegment {
  readonly segment: Segment;
  /** False if the text has no place at which to cut it. */
  readonly isCut: boolean;
  /** Set while a spare thread may be using the segment's memory. */
  lent: Promise<void> | null;
  /** Undefined until it has been converted. Null if it must be read in sequence. */
  result: SegmentResult | null | undefined;
  /** Set if its rows can be copied from the first pass. */
  readonly kept: KeptSegment | undefined;
}

/**
 * Shared memory is freed only after every thread that saw it has collected its garbage, so each thread reuses its own.
 * It is kept by its size, which differs between formats.
 */
const freeMemory = new Map<number, SharedArrayBuffer[]>();

/** Has a file's segments converted on whichever threads are free, and adds their results in order. */
export class SegmentQueue {
  readonly #feeder: TextFeeder;
  readonly #reader: SegmentReader;
  readonly #segmenting: Segmenting;
  readonly #file: SegmentedFile;
  readonly #queue: QueuedSegment[] = [];
  /** The segments that had a result, less those that had none. */
  #score = 0;

  constructor(feeder: TextFeeder, segmenting: Segmenting, head: Buffer) {
    this.#feeder = feeder;
    this.#reader = new SegmentReader(feeder);
    this.#segmenting = segmenting;
    this.#file = { ...segmenting.file, head: new SharedArrayBuffer(head.length) };
    head.copy(Buffer.from(this.#file.head));
  }

  /** False once so many segments have had to be read twice that the rest of the file is better read in sequence. */
  get isWorthwhile(): boolean {
    return this.#score > -4;
  }

  /** Returns memory for the text of a segment, once the queue has room for one. */
  async allocate(): Promise<Pick<Segment, "memory" | "arenaStart">> {
    const queue = this.#queue;
    // Results from other threads arrive only through the event loop.
    if (queue.some(({ lent }) => lent !== null)) await setImmediate();
    while (queue.length > 0 && (!queue[0]!.lent || queue.length >= this.#maxLent + this.#spare)) await this.#addFirst();
    const arenaStart = 4 * Math.ceil(this.#file.bounds.segmentBytes / 4);
    // The smallest segments, which tests use, would otherwise have no room for their metadata.
    const size = arenaStart + Math.max(ARENA_RATIO * arenaStart, 2 ** 16);
    return { memory: freeMemory.get(size)?.pop() ?? new SharedArrayBuffer(size), arenaStart };
  }

  release(memory: SharedArrayBuffer): void {
    freeMemory.set(memory.byteLength, [...(freeMemory.get(memory.byteLength) ?? []), memory]);
  }

  /** Lends the segment to a spare thread, or else converts it on this one. */
  async push(text: Omit<Segment, "violations">, isCut: boolean): Promise<void> {
    const { firstPass, spareThreads } = this.#segmenting;
    const { constraints } = this.#feeder.context.recorder;
    const isSecondPass = firstPass?.isComplete === true;
    const kept = isSecondPass ? firstPass.find(text.offset) : undefined;
    const violations = kept && (constraints?.violationsIn(kept.firstRecord, kept.result.progress.records) ?? []);
    const segment = { ...text, violations: violations ?? null };
    const isUnchanged = violations?.length === 0;
    const queued: QueuedSegment = {
      segment,
      isCut,
      lent: null,
      result: undefined,
      kept: isUnchanged ? kept : undefined,
    };
    const mayBeUsed = this.isWorthwhile && this.#reader.isAtRest && this.#queue.at(-1)?.isCut !== false;
    this.#queue.push(queued);
    if (!isCut || (isSecondPass && !kept)) queued.result = null;
    else if (isUnchanged) queued.result = kept!.result;
    else if (!mayBeUsed) return;
    else if (this.#queue.filter(({ lent }) => lent !== null).length < this.#maxLent) {
      queued.lent = spareThreads!.convert(this.#file, segment).then((result) => {
        queued.result = result;
        queued.lent = null;
      });
    } else queued.result = await this.#reader.convert(segment);
  }

  async drain(): Promise<void> {
    while (this.#queue.length > 0) await this.#addFirst();
  }

  /** Drops the segments that are left after an error. A thread may still write to a lent one, so that is not reused. */
  close(): void {
    for (const { segment, lent } of this.#queue.splice(0)) if (!lent) this.release(segment.memory);
  }

  get #spare(): number {
    return Math.min(this.#segmenting.spareThreads?.count ?? 0, MAX_SPARE_THREADS);
  }

  /** Some segments wait for a thread, so that the others do not run dry while this one converts a segment itself. */
  get #maxLent(): number {
    return Math.floor(1.5 * this.#spare);
  }

  async #addFirst(): Promise<void> {
    const queued = this.#queue[0]!;
    await queued.lent;
    // How much is still queued depends on the number of threads, so its cuts must leave no trace in the row groups.
    await (this.isWorthwhile ? this.#add(queued) : this.#feeder.push(textOf(queued.segment)));
    this.release(this.#queue.shift()!.segment.memory);
  }

  async #add(queued: QueuedSegment): Promise<void> {
    const { segment, kept } = queued;
    const [reader, { recorder }] = [this.#reader, this.#feeder.context];
    if (reader.isAtRest && queued.result === undefined) queued.result = await reader.convert(segment);
    const { result } = queued;
    if (reader.isAtRest && result && reader.canAdd(result)) {
      const firstRecord = recorder.record;
      const rowGroups = reader.add(segment, result, kept?.readers);
      const paths = recorder.outputs.map(({ file }) => file.path);
      this.#segmenting.firstPass?.keep(segment.offset, firstRecord, { ...result, rowGroups, keys: [] }, paths);
      this.#score++;
    } else await this.#readInSequence(queued);
    // Converting a later segment on this thread would drop the plan too, and no byte may depend on whether it does.
    if (reader.isAtRest) reader.dropKernelPlan();
  }

  async #readInSequence({ segment, isCut }: QueuedSegment): Promise<void> {
    const { window, recorder, bounds } = this.#feeder.context;
    await this.#feeder.push(textOf(segment));
    // A record that spans many segments would otherwise be scanned again for each.
    if (isCut && window.end - window.start <= 2 * bounds.segmentBytes) await this.#feeder.endSegment();
    recorder.flush();
    this.#score--;
  }
}
