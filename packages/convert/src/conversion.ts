// What a conversion is given, and what it returns.
import type { Budget, Config, Contract } from "#contract";
import type { FileProblem, RecordProblem } from "./errors.ts";

/** One file of a source. Every read of it must see the same bytes. */
export interface InputFile {
  /** Its key below the input. The suffix gives the format and, as a rule, the compression. */
  readonly name: string;
  /** The table that it holds, in a batch of parent and child files. */
  readonly table?: string | undefined;
  /** Set for a member of a zip, to its own name. */
  readonly member?: string | undefined;
  /** Streams the whole file. It is called again only for keys, a look ahead, or a file that looks like a bomb. */
  open(): Promise<OpenFile>;
  /** Gives random access to the stored bytes. Only a file that cannot be read as a stream needs it. */
  openRanges?(): Promise<RangeReader>;
  /** Set for a member of a zip, which shares the size limits with the others. */
  readonly sharedSize?: SharedSize;
}

export interface SharedSize {
  /** Takes the size that the file has expanded to so far, and throws if all the files together exceed a limit. */
  readonly check: (size: number) => void;
  /** If they have begun to expand like a bomb, decompresses them all ahead, so that they are refused quickly. */
  readonly checkAhead: () => Promise<void>;
}

export interface OpenFile {
  /** A chunk is not used after the next one is asked for, so its memory may be reused. */
  readonly bytes: AsyncIterable<Uint8Array>;
  /** The stored size, if it is known. */
  readonly size?: number;
  readonly contentEncoding?: string | undefined;
}

export interface RangeReader {
  readonly size: number;
  /** Reads from `start` up to but not including `end`. The bytes are the caller's to keep. */
  readonly read: (start: number, end: number) => Promise<Uint8Array>;
}

export interface ConversionRequest {
  readonly contract: Contract;
  readonly files: readonly InputFile[];
  /** What the contract's `path` captured from the file's name. */
  readonly captures: Readonly<Record<string, string>>;
  /** An empty folder, which the caller removes. The Parquet files are left in it. */
  readonly scratch: string;
  readonly compression: Config["compression"];
  /** Overrides the contract's `max_bad`. */
  readonly maxBad?: Budget | undefined;
  /** The writer that each Parquet footer names, such as `headrace version 0.1.0`. */
  readonly writer: string;
  /** Given for a file of fixed rejects. It is then the only file, and in a batch its `table` is that of its marks. */
  readonly fix?: FixRequest | undefined;
  /** Judges and counts the tables' rows as usual, but leaves them out of the files, and so is spared their encoding. */
  readonly discardsRows?: boolean;
  /** These never change a result, which tests show by making them tiny. */
  readonly bounds?: Partial<MemoryBounds>;
}

/** With neither `against` nor `violations`, keys are compared only within the file, and references are not checked. */
export interface FixRequest {
  /** The load that the file's marks must name. */
  readonly load: string;
  /** The rows that are already there: those of that load, and of its earlier fixes. */
  readonly against?: readonly LoadedRows[] | undefined;
  /** What an earlier conversion of this file decided. It takes the place of `against`, and gives the same bytes. */
  readonly violations?: FixViolations | undefined;
}

/**
 * The rows that one file has put in a load. Each file of a batch numbers its own records, and `originals` and `without`
 * apply to every table here, so a batch takes one of these for each of its files.
 */
export interface LoadedRows {
  /** Each table's Parquet file, which is read through `openRanges`. */
  readonly tables: Readonly<Record<string, InputFile>>;
  /** For an earlier fix, its `FixResult.originals`. Absent for the original load, whose numbers are the originals. */
  readonly originals?: readonly number[] | undefined;
  /** This load's own numbers of the records that no longer count. */
  readonly without: readonly number[];
}

export interface FixResult {
  /**
   * For each record of the file, the number of the original record that it settles by being loaded, filtered or dropped
   * as a duplicate. It is 0 for a record that has no number in its mark, or is still bad.
   */
  readonly originals: readonly number[];
  /** The original numbers of the loaded records that lose their key to one of this file, under `on_duplicate`. */
  readonly displaced: readonly number[];
  readonly violations: FixViolations;
}

/** What keys and references decided about a file of fixed rejects. It is plain JSON with no cell value, to be stored. */
export interface FixViolations {
  /** The file's records that break the key of `table` or, with `reference`, its reference at that index. */
  readonly broken: readonly { readonly table: string; readonly reference?: number; readonly records: number[] }[];
  readonly displaced: readonly number[];
}

export interface MemoryBounds {
  /** Text is scanned in steps of this size, however its chunks arrive, so equal input gives equal Parquet bytes. */
  readonly scanBytes: number;
  /** A large file of lines is cut into segments of about this size, each of which ends its row groups. */
  readonly segmentBytes: number;
  /** A row group is written when the buffered values of all tables reach this size. */
  readonly rowGroupBytes: number;
  /** Keys spill to scratch when they reach this size in memory. */
  readonly keyBytes: number;
  /** The most rows that the kernel reads at once. 0 turns the fast path off. */
  readonly batchRows: number;
}

/** Bad content is a result. An infrastructure error, as of the stream or the scratch disk, is thrown as it is. */
export type Conversion = Accepted | Refused;

export interface Accepted {
  readonly status: "accepted";
  /** The SHA-256 of each file after decompression, in the order of the request. */
  readonly hashes: readonly string[];
  /** The size of each file in bytes after decompression, in the same order. */
  readonly sizes: readonly number[];
  /** The number of records in each file that was read, which for a zip is each member. */
  readonly records: readonly number[];
  readonly zip?: ZipListing;
  /** Whether a header or a record had `_rejected_because`. */
  readonly isRejectsFile: boolean;
  /** Present if the request had `fix`. */
  readonly fix?: FixResult;
  readonly counts: Counts;
  readonly tables: Readonly<Record<string, WrittenTable>>;
  readonly audit: WrittenFile | null;
  /** How a CSV file was read. For a batch, it describes the first CSV file. */
  readonly dialect: CsvDialect | null;
  readonly unknownFields: readonly string[];
  /** The footer's control totals that were not judged, as a value was unreadable. Each is `table.column`. */
  readonly unjudgedTotals: readonly string[];
  /** The audit has no column for a problem's field and option, so the first thousand kinds are listed here. */
  readonly problemKinds: readonly ProblemKind[];
}

/** What all the audit rows with one table, column and message have in common. Only kinds with an option are listed. */
export type ProblemKind = Pick<RecordProblem, "table" | "column" | "code" | "message" | "field" | "option">;

export interface Refused {
  readonly status: "refused";
  /** Null when a limit or broken compression stopped the bytes from being read to their end. */
  readonly hashes: readonly string[] | null;
  /** Null when `hashes` is. */
  readonly sizes: readonly number[] | null;
  readonly zip?: ZipListing;
  /** Whether a header or a record had `_rejected_because`, in the part that was read. */
  readonly isRejectsFile: boolean;
  readonly error: FileProblem;
  /** For a wrong control total, that total and the records' sum. Never log this customer data. */
  readonly sides?: string | undefined;
  /** The first hundred problems. */
  readonly problems: readonly RecordProblem[];
  /** A caller needs these to find a problem's cell in its record. */
  readonly layouts: readonly FileLayout[];
  /** Null when the records were not read to their end. */
  readonly counts: Counts | null;
}

/** What a zip holds. Its one hash and size are made from those of `members`. */
export interface ZipListing {
  readonly members: readonly ZipMember[];
  readonly leftOut: readonly string[];
}

export interface ZipMember {
  readonly name: string;
  /** Only in a batch. */
  readonly table?: string;
  /** These two are of its bytes after any decompression. */
  readonly sha256: string;
  readonly size: number;
  /** Their numbers follow those of the table's earlier members. Absent if the zip was refused. */
  readonly records?: number;
}

/** read = loaded + quarantined + duplicates + filtered + skipped, and repaired ≤ loaded. */
export interface Counts {
  read: number;
  loaded: number;
  repaired: number;
  quarantined: number;
  duplicates: number;
  filtered: number;
  skipped: number;
}

export function emptyCounts(): Counts {
  return { read: 0, loaded: 0, repaired: 0, quarantined: 0, duplicates: 0, filtered: 0, skipped: 0 };
}

export interface WrittenFile {
  readonly path: string;
  readonly rows: number;
  readonly bytes: number;
  readonly sha256: string;
}

export interface WrittenTable extends WrittenFile {
  readonly totals: Readonly<Record<string, string>>;
}

export interface CsvDialect {
  readonly delimiter: string;
  readonly headerLine: number | null;
}

/** How a file is written. The audit stores it, so that bad records can be handed back in the same form. */
export type FormatLayout = { readonly format: "json" | "ndjson" } | FixedWidthLayout | CsvLayout | ParquetLayout;

export interface FixedWidthLayout {
  readonly format: "fixed";
  /** How many characters its lines usually have, with any padding after the last column. */
  readonly usualLength: number;
}

export interface CsvLayout extends CsvDialect {
  readonly format: "csv";
  /** The header's names as the file writes them. Under `header: none`, they are the contract's. */
  readonly names: readonly string[];
}

export interface ParquetLayout {
  readonly format: "parquet";
  /** The names of the top-level fields. */
  readonly names: readonly string[];
  /** Those of them that hold text, although a column of another type than string reads them. */
  readonly texts: readonly string[];
  readonly spellings: Spellings;
}

/** How a typed field's values are written, as far as notation cares. A decimal has its scale, as in `decimal2`. */
export type Spelling = "time" | "float" | `decimal${number}` | "other";

/** By `table.column`, the spelling of each field that it reads. A column is listed only if that changes it. */
export type Spellings = Readonly<Record<string, readonly Spelling[]>>;

/** The key in an audit file's footer that holds the `FileLayout` of each file of the source. */
export const LAYOUTS_KEY = "headrace.layouts";

/** The key in an audit file's footer that names the load, if the source is a file of its fixed rejects. */
export const FIXED_LOAD_KEY = "headrace.fixes";

/** The key in the footer of a zip's audit file that holds an `AuditedMember` for each member with rows in it. */
export const MEMBERS_KEY = "headrace.members";

export interface AuditedMember {
  readonly name: string;
  /** The index after its last row in the audit. */
  readonly end: number;
}

export interface FileLayout {
  /** The tables that the file fills: its own, and then those nested in it. */
  readonly tables: readonly string[];
  readonly layout: FormatLayout | null;
  /** For a zip, the members that are written like this and have bad records. */
  readonly members?: readonly string[];
}

export function hasRecordsOf({ tables, members }: FileLayout, of: { table: string; member?: string }): boolean {
  return tables.includes(of.table) && (of.member === undefined || (members?.includes(of.member) ?? true));
}
