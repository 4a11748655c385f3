/**
 * A large file of lines is cut into segments, which any thread can convert. These rules keep the result exact:
 *
 * - Where the cuts fall depends only on the file's text. A cut is a guess at the start of a record.
 * - A segment's result depends only on its text and the file's head, so it is the same on every thread. It numbers its
 *   records and lines from 1, and the file's own thread raises those numbers as it adds the results in order.
 * - A result counts only if the text before it ended exactly at its cut, and it ends exactly at the next. A segment
 *   never refuses a file. Whenever there is no result, the file's own thread reads that text in sequence.
 */
import type { Budget, Contract, Format } from "#contract";
import type { DetachedRowGroup } from "#parquet";
import type { SegmentViolation } from "../checks/file-constraints.ts";
import type { Findings } from "../checks/tally.ts";
import type { MemoryBounds } from "../conversion.ts";
import type { WriteOptions } from "../output/parquet-file.ts";

/** What another thread needs to know of a file, to convert its segments. */
export interface SegmentedFile extends WriteOptions {
  /** Differs for each read of each file. */
  readonly id: string;
  readonly name: string;
  readonly member: string | undefined;
  readonly format: Format;
  readonly contract: Contract;
  /** The tables that it fills, its own first. */
  readonly tables: readonly string[];
  readonly captures: Readonly<Record<string, string>>;
  readonly maxBad: Budget;
  readonly bounds: MemoryBounds;
  readonly scratch: string;
  /** Its first bytes, from which a scanner learns the header and the delimiter. */
  readonly head: SharedArrayBuffer;
}

export interface Segment {
  /** Holds the text from its start, and from `arenaStart` takes the bulk of the result. */
  readonly memory: SharedArrayBuffer;
  readonly arenaStart: number;
  /** The text's position in the file, and its length. */
  readonly offset: number;
  readonly length: number;
  /** The records that keys and references rule out. Null in the first pass, which logs keys. */
  readonly violations: readonly SegmentViolation[] | null;
}

/** What a control total has learned from some of a file's records. */
export interface PartialSum {
  /** False once a record's value could not be read. The sum is then unknown. */
  isKnown: boolean;
  values: number;
  exact: bigint;
  unrounded: bigint;
  /** For a double column, the sum and the sum of the values' magnitudes. */
  double: number;
  magnitude: number;
}

/** All that reading some text adds to a conversion, besides rows and keys. */
export interface Progress {
  readonly records: number;
  readonly loaded: number;
  readonly lines: number;
  readonly findings: Findings;
  /** The footer's control totals. */
  readonly sums: readonly PartialSum[];
  /** For each table, the sums of its columns that have `total`. */
  readonly totals: readonly (readonly bigint[])[];
}

export interface SegmentResult {
  readonly progress: Progress;
  /** For each table, and then for the audit. */
  readonly rowGroups: readonly (readonly DetachedRowGroup[])[];
  /** For each key log, the position of its entries in the arena and their length in words. */
  readonly keys: readonly (readonly [position: number, words: number])[];
}

/** The threads that no other file needs. */
export interface SpareThreads {
  /** How many of them this file may use at the moment. */
  readonly count: number;
  /**
   * Has a spare thread convert the segment. Resolves to undefined if none takes it after all, or if that thread dies.
   */
  convert(file: SegmentedFile, segment: Segment): Promise<SegmentResult | null | undefined>;
}

export function textOf({ memory, length }: Segment): Buffer {
  return Buffer.from(memory, 0, length);
}

export function arenaOf({ memory, arenaStart }: Segment): Buffer {
  return Buffer.from(memory, arenaStart);
}
