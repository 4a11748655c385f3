// The interface that every input format implements. To add a format, write one and list it in registry.ts.
import type { Contract } from "#contract";
import type { Tally } from "../checks/tally.ts";
import type { CsvDialect, FormatLayout, InputFile, MemoryBounds } from "../conversion.ts";
import type { Recorder } from "../records/recorder.ts";
import type { Segmenting } from "../segments/first-pass.ts";

export interface InputFormat {
  /**
   * Gives every record of one file to the recorder, or throws a `FileError`. A text format calls `readText`, and a
   * format that needs random access calls `withSpooled`. Either way, the caller hashes the file and applies the
   * size limits. A record's `_rejected_because` goes in `recorder.reasons`.
   */
  read(context: ReadContext): Promise<void>;
  /** `layout` is the one that `read` set for the file that the bad records came from. */
  rejectsTemplate(layout: FormatLayout, contract: Contract): RejectsTemplate;
}

/** All that a format works with while it reads one file. */
export interface ReadContext {
  readonly file: InputFile;
  /** The file's bytes after decompression, as a stream that can be read once. */
  readonly payload: AsyncIterable<Uint8Array>;
  /** A folder for the format's own temporary files. */
  readonly scratch: string;
  readonly contract: Contract;
  readonly captures: Readonly<Record<string, string>>;
  readonly bounds: MemoryBounds;
  readonly recorder: Recorder;
  readonly tally: Tally;
  /** Given if the file may be converted in segments. */
  readonly segmenting?: Segmenting | undefined;
  /** Says how the file is written, once that is known. The audit stores the layout, and the manifest the dialect. */
  readonly setLayout: (layout: FormatLayout, dialect?: CsvDialect) => void;
}

/** The text of a file of rejects, which the same contract must be able to load once the records are fixed. */
export interface RejectsTemplate {
  readonly start: string;
  /**
   * `raw` is the record as the audit holds it, and `reasons` says what is wrong with it. A generator yields the result
   * in pieces.
   */
  record(raw: string, reasons: string, isFirst: boolean): string | Generator<string>;
  /** Returns the reasons that a record came with, if it is from an earlier file of rejects. */
  reasonsIn(raw: string): string | undefined;
  readonly end: string;
}
