import type { Budget, Config, Contract } from "#contract";
import type { FileProblem, RecordProblem } from "./errors.ts";

/** One file of a source. It is opened again only if keys rule out some of its records, or it looks like a bomb. */
export interface InputFile {
  /** Its key below the input. The suffix gives the format and the compression. */
  readonly name: string;
  /** The table that it holds, in a batch of parent and child files. */
  readonly table?: string;
  /** Every call gives the same bytes. A chunk is not used after the next one is asked for. */
  open(): Promise<OpenFile>;
}

export interface OpenFile {
  readonly bytes: AsyncIterable<Uint8Array>;
  /** As it is stored, where that is known. */
  readonly size?: number;
  readonly contentEncoding?: string | undefined;
}

export interface ConversionRequest {
  readonly contract: Contract;
  readonly files: readonly InputFile[];
  /** What the contract's `path` captured from the file's name. */
  readonly captures: Readonly<Record<string, string>>;
  /** An empty folder, which the caller removes. The Parquet files are left in it. */
  readonly scratch: string;
  readonly compression: Config["compression"];
  /** Stands in for the contract's `max_bad`. */
  readonly maxBad?: Budget | undefined;
  /** Named in each Parquet footer, such as `headrace version 0.1.0`. */
  readonly writer: string;
  /** Memory bounds. They never change a result, which tests show by making them tiny. */
  readonly bounds?: Partial<Bounds>;
}

export interface Bounds {
  /** Input is scanned in steps of this size, however its chunks fall, so equal input gives equal Parquet bytes. */
  readonly scanBytes: number;
  /** Buffered values, over all tables, at which a row group is written. */
  readonly rowGroupBytes: number;
  /** Keys held in memory before they spill to scratch. */
  readonly keyBytes: number;
  /** The most rows that the kernel reads at once. With 0 it reads none. */
  readonly batchRows: number;
}

/** A fault of the content is a result. A fault of the infrastructure (the stream, the scratch disk) is thrown as it came. */
export type Conversion = Accepted | Refused;

export interface Accepted {
  readonly status: "accepted";
  /** The SHA-256 of each file after decompression, in the order of the request. */
  readonly hashes: readonly string[];
  readonly counts: Counts;
  readonly tables: Readonly<Record<string, WrittenTable>>;
  readonly audit: WrittenFile | null;
  /** How a CSV file was read; for a batch, its first CSV file. */
  readonly dialect: Dialect | null;
  readonly unknownFields: readonly string[];
  /** The audit has no column for a problem's field and option, so they are listed here, for the first thousand kinds. */
  readonly problemKinds: readonly ProblemKind[];
}

/** What all the audit rows with one table, column and message have in common. Only kinds with an option are listed. */
export type ProblemKind = Pick<RecordProblem, "table" | "column" | "code" | "message" | "field" | "option">;

export interface Refused {
  readonly status: "refused";
  /** Null when a limit or broken compression stopped the reading of the bytes. */
  readonly hashes: readonly string[] | null;
  readonly error: FileProblem;
  /** The first hundred. */
  readonly problems: readonly RecordProblem[];
  /** By which a problem's cell is found in its record. */
  readonly layouts: readonly FileLayout[];
  /** Null when the reading stopped early. */
  readonly counts: Counts | null;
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

export interface WrittenFile {
  readonly path: string;
  readonly rows: number;
  readonly bytes: number;
  readonly sha256: string;
}

export interface WrittenTable extends WrittenFile {
  readonly totals: Readonly<Record<string, string>>;
}

export interface Dialect {
  readonly delimiter: string;
  readonly headerLine: number | null;
}

/** How a file is written. The audit keeps it, so that bad records can be handed back in the same form. */
export type Layout = { readonly format: "json" | "ndjson" } | CsvLayout;

export interface CsvLayout {
  readonly format: "csv";
  readonly delimiter: string;
  readonly headerLine: number | null;
  /** As the file spells them; under `header: none`, as the contract does. */
  readonly names: readonly string[];
}

/** The key in an audit file's footer that says how each file of the source was written. */
export const LAYOUTS_KEY = "headrace.layouts";

export interface FileLayout {
  /** The tables that the file fills, its own first. */
  readonly tables: readonly string[];
  readonly layout: Layout | null;
}
