/** The state of one dataset, for both `status` and the gauges. Fields that come from Redis are null without it. */
export interface DatasetStats {
  readonly dataset: string;
  readonly version: number;
  /** The version that readers see, and how many of its current sources the configured version has yet to load. */
  readonly current_version: number;
  readonly version_gap: number;
  /** The config's revision, and the newest one of its version. Nothing is loaded or enqueued while they differ. */
  readonly revision: number;
  readonly newest_revision: number;
  /** Why the config's contract cannot be registered, which stops the dataset too. */
  readonly contract_refusal: string | null;
  /** Whether `input` points above or below the folder that was loaded, which also stops the dataset. */
  readonly shifted_input: boolean;
  /** When the dataset was paused, or null if it is not paused. */
  readonly paused_at: string | null;
  /** The number of sources in the input, in any state. */
  readonly listed: number;
  /** The number of sources still to be loaded or archived, whether queued or not. It excludes dead letters. */
  readonly backlog: number;
  readonly backlog_bytes: number;
  readonly oldest_pending_at: string | null;
  /** The number of sources that are waiting for a ready marker, a checksum or the rest of their batch. */
  readonly waiting: number;
  readonly oldest_waiting_at: string | null;
  readonly oldest_waiting: { readonly key: string; readonly reason: string } | null;
  readonly unmatched: number;
  /** The unmatched files that may hold rows: those whose names are neither read nor temporary. */
  readonly unread: number;
  readonly first_unread: { readonly key: string; readonly reason: string } | null;
  readonly queued: number | null;
  readonly dead_letters: number;
  readonly dead_letters_by_code: Readonly<Record<string, number>>;
  /** A duplicate adds no rows, so it does not count as a load here. */
  readonly last_load_at: string | null;
  readonly expect_every_seconds: number | null;
  /** Under `expect`, the deadline of the next day that has no file yet. */
  readonly next_due_at: string | null;
  /** These three leave out what an operator has dismissed. The newest comes first. */
  readonly missing_periods: readonly MissingPeriod[];
  readonly unusual_volumes: readonly UnusualVolume[];
  readonly drift: readonly DriftedField[];
  readonly last_produced_at: string | null;
  readonly last_gone_at: string | null;
  readonly last_archive_failure_at: string | null;
  /** The receivers that have yet to accept some notifications, and when the oldest of those was made. */
  readonly undelivered: readonly {
    readonly receiver: string;
    readonly count: number;
    readonly since: string;
    /** Null until an attempt has failed. */
    readonly failure: { readonly at: string; readonly message: string } | null;
  }[];
  /** Since when the tables have been behind the current loads, or null if they are not. */
  readonly unpublished_since: string | null;
  /** Why the tables cannot be published, as far as is known. */
  readonly publish_error: { readonly code: string; readonly message: string } | null;
  /** The Delta tables, as the last pass left them. */
  readonly tables: readonly {
    readonly table: string;
    readonly path: string;
    readonly version: number;
    readonly rows: number;
    readonly files: number;
  }[];
}

/** A day that `expect` names, whose deadline has passed, and for which no file has loaded. */
export interface MissingPeriod {
  /** The date in the file's name, such as `2026-03-10`. */
  readonly day: string;
  readonly due_at: string;
  /** What became of the day's file. `undated` if it may be one whose date cannot be read, and null if none is known. */
  readonly cause: "quarantined" | "ignored" | "retracted" | "erased" | "undated" | null;
}

/** A current file whose number of records is outside what `volume` allows. */
export interface UnusualVolume {
  readonly source_id: string;
  readonly key: string;
  readonly load: string;
  readonly arrived_at: string;
  readonly records: number;
  /** Of the files before it. Null if they are too few, and then only a file with no records is unusual. */
  readonly median: number | null;
}

/** A field that no earlier load had, and that the contract does not read. */
export interface DriftedField {
  /** A hash of the name, which identifies the field in every version. */
  readonly id: string;
  /** It comes from inside a file, and may be a cell value, so it must stay out of logs and labels. */
  readonly field: string;
  /** The first file that had it, and when that arrived. */
  readonly key: string;
  readonly load: string;
  readonly first_seen_at: string;
}

/** The failures that a retry cannot fix. `duckdb_missing` is not one, since another process may have DuckDB. */
const BLOCKING_CODES = ["foreign_commit", "damaged_table_log", "damaged", "too_many_partitions", "out_of_memory"];

/** Whether every pass will fail until an operator acts. */
export function isPublishingBlocked({ publish_error }: Pick<DatasetStats, "publish_error">): boolean {
  return BLOCKING_CODES.includes(publish_error?.code ?? "");
}
