import type { OutputColumn } from "#contract";

/** Every column of a table is nullable, so a file may lack one that was added later. */
export type TableColumn = Pick<OutputColumn, "name" | "type">;

export interface TableDefinition {
  readonly columns: readonly TableColumn[];
  readonly partitionBy: readonly string[];
  readonly properties: Readonly<Record<string, string>>;
}

export interface DataFile {
  /** Relative to the table, from `newFileName`. */
  readonly path: string;
  readonly size: number;
  /** In milliseconds since 1970. */
  readonly modificationTime: number;
  /** A value from `toPartitionValue` for each partition column. Readers use it instead of the file's own column. */
  readonly partitionValues: Readonly<Record<string, string | null>>;
  /** JSON, from `readStats`. */
  readonly stats: string;
  readonly tags: Readonly<Record<string, string>>;
}

/** A table at one version. */
export interface Snapshot {
  readonly version: number;
  /** A table that is deleted and made again has another id. */
  readonly id: string;
  readonly createdTime: number;
  readonly definition: TableDefinition;
  readonly publication: number;
  /** When that publication was made. It tells two of one number apart, as after their log was restored from a backup. */
  readonly publishedAt?: number | undefined;
  /** The live files, in the order in which they were added. */
  readonly files: readonly DataFile[];
}

/** Plain JSON, which may be cached between processes. It holds cell values, so an erasure must reach such a cache. */
export interface TableState extends Snapshot {
  /** Identifies the stored object of the commit at `version`, so that a listing can show that it is still there. */
  readonly commitTag: string;
}
