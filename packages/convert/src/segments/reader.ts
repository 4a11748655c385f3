import { Arena, type DetachedRowGroup, type ReadBytes, readWords } from "#parquet";
import { FileError } from "../errors.ts";
import { kernel } from "../fast-path/kernel.ts";
import type { TextFeeder } from "../formats/feeder.ts";
import { arenaOf, type Progress, type Segment, type SegmentResult, textOf } from "./segment.ts";

/**
 * Converts segments with a file's own scanner and buffers, and adds their results to it. Both need the reader to be at
 * rest: between two records, with no buffered rows.
 */
export class SegmentReader {
  readonly #feeder: TextFeeder;

  constructor(feeder: TextFeeder) {
    this.#feeder = feeder;
  }

  get isAtRest(): boolean {
    const { window } = this.#feeder.context;
    return window.start === window.end;
  }

  /** Converts a segment as if nothing came before it, and leaves the file's own progress as it was. */
  convert(segment: Segment): Promise<SegmentResult | null> {
    const feeder = this.#feeder;
    const text = textOf(segment);
    return this.readApart(segment, async (arena) => {
      const { scanBytes } = feeder.context.bounds;
      for (let at = 0; at < text.length && !arena.isFull; at += scanBytes)
        await feeder.push(text.subarray(at, at + scanBytes));
      await feeder.endSegment();
    });
  }

  /** Has `read` feed the scanner from the segment's offset, and returns what that added. Null if it failed. */
  async readApart(segment: Segment, read: (arena: Arena) => Promise<void>): Promise<SegmentResult | null> {
    const { window, recorder } = this.#feeder.context;
    const { outputs, constraints } = recorder;
    const [saved, position] = [this.#takeProgress(), window.offset + window.end];
    const arena = new Arena(arenaOf(segment));
    this.#feeder.moveTo(segment.offset);
    recorder.limits.isInSegment = true;
    constraints?.beginSegment(segment.violations);
    for (const { file, numberColumns } of outputs) file.writer.detach(arena, numberColumns);
    const isRead = await read(arena).then(
      () => this.isAtRest,
      (error: unknown) => (error instanceof FileError ? false : Promise.reject(error)),
    );
    recorder.limits.isInSegment = false;
    recorder.flush();
    const rowGroups = outputs.map(({ file }) => file.writer.reattach());
    const keys = (constraints?.endSegment() ?? []).map((words) => [arena.addWords(words), words.length] as const);
    arena.output.drain();
    const progress = this.#takeProgress();
    this.#addProgress(saved);
    this.#feeder.moveTo(position);
    return isRead && !arena.isFull ? { progress, rowGroups, keys } : null;
  }

  /** False if reading this segment in sequence would refuse the file, which must then happen at the right record. */
  canAdd({ progress }: SegmentResult): boolean {
    const { recorder, tally } = this.#feeder.context;
    return recorder.hasRoomFor(progress.records) && !tally.wouldStopAt(progress.findings);
  }

  /**
   * Adds the result of the segment that comes next. `readers` gives the bytes of each output's row groups. Returns the
   * same row groups, with their places in the output files.
   */
  add(segment: Segment, result: SegmentResult, readers?: readonly ReadBytes[]): DetachedRowGroup[][] {
    const { window, recorder } = this.#feeder.context;
    const arena = arenaOf(segment);
    const readArena: ReadBytes = (start, end) => arena.subarray(start, end);
    const bases = [recorder.record - 1, window.line - 1];
    const keys = result.keys.map(([position, words]) => readWords(readArena, position, words));
    recorder.constraints?.addSegment(keys, recorder.record - 1);
    const written = recorder.outputs.map(({ file }, output) =>
      result.rowGroups[output]!.map((rowGroup) => file.writer.append(rowGroup, readers?.[output] ?? readArena, bases)),
    );
    this.#addProgress(result.progress);
    this.#feeder.moveTo(segment.offset + segment.length);
    return written;
  }

  /** The kernel reports a JSON key or a fixed-width gap only once for each plan. Its next batch makes a new one. */
  dropKernelPlan(): void {
    kernel.host = null;
  }

  /** Returns what has been read so far, and starts again from nothing. */
  #takeProgress(): Progress {
    const { window, recorder, tally } = this.#feeder.context;
    const progress = {
      records: recorder.record - 1,
      loaded: recorder.loaded,
      lines: window.line - 1,
      findings: tally.take(),
      sums: this.#feeder.scanner.lines?.totals.map((total) => total.take()) ?? [],
      totals: recorder.tables.map((table) => table.takeTotals()),
    };
    [recorder.record, recorder.loaded, window.line] = [1, 0, 1];
    this.dropKernelPlan();
    return progress;
  }

  #addProgress({ records, loaded, lines, findings, sums, totals }: Progress): void {
    const { window, recorder, tally } = this.#feeder.context;
    tally.add(findings, recorder.record - 1, window.line - 1);
    recorder.record += records;
    recorder.loaded += loaded;
    window.line += lines;
    for (const [index, sum] of sums.entries()) this.#feeder.scanner.lines!.totals[index]!.add(sum);
    for (const [index, table] of recorder.tables.entries()) table.addTotals(totals[index]!);
  }
}
