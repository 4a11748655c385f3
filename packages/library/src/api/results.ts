// The objects that the commands print with `--json`. Times are ISO 8601, in UTC.

/** What became of one file, or of one batch of files. */
export type FileResult = { readonly dataset: string; readonly source: string } & (
  | {
      readonly status: "loaded" | "duplicate" | "unchanged";
      /** The hash that names the load. */
      readonly load: string;
      /** The folder of the load's Parquet files. */
      readonly output: string;
      readonly counts: Counts;
    }
  | { readonly status: "valid"; readonly load: string; readonly counts: Counts }
  | {
      readonly status: "quarantined";
      readonly error: FileProblem;
      /** The first bad records. */
      readonly problems: readonly RecordProblem[];
      /** Null if the file could not be read to its end. */
      readonly counts: Counts | null;
      /** The id of its dead letter. `check` gives none. */
      readonly id?: string;
      /** Set if a later delivery of its key has loaded. */
      readonly corrected?: true;
    }
  | { readonly status: "ignored" | "waiting" | "unmatched"; readonly reason: string }
  | {
      readonly status: "failed";
      readonly error: { readonly kind: string; readonly code: string; readonly message: string };
    }
);

/** A file's records, by their outcome. */
export interface Counts {
  readonly read: number;
  readonly loaded: number;
  readonly repaired: number;
  readonly quarantined: number;
  readonly duplicates: number;
  readonly filtered: number;
  readonly skipped: number;
}

export interface Problem {
  readonly code: string;
  readonly message: string;
  readonly file?: string;
  /** The member of a zip. */
  readonly member?: string;
  readonly line?: number;
  /** The CSV header or JSON path. */
  readonly field?: string;
  /** The contract option that decides whether such content loads. */
  readonly option?: string;
}

/** Why a whole file is refused. */
export interface FileProblem extends Problem {
  readonly summary?: string;
  /** The value of `option`, when that is a limit which the file broke. */
  readonly limit?: number | string;
  readonly table?: string;
  readonly column?: string;
  readonly sheet?: string;
}

/** Why one record cannot load. */
export interface RecordProblem extends Problem {
  readonly record: number;
  readonly line: number;
  readonly table: string;
  readonly column: string | null;
}

export interface PublishedTable {
  readonly dataset: string;
  readonly table: string;
  readonly url: string;
  /** Delta's version. */
  readonly version: number;
  readonly rows: number;
  /** Whether this call changed its rows or its columns. */
  readonly changed: boolean;
}

export interface DeadLetter {
  readonly id: string;
  readonly dataset: string;
  readonly source: string;
  readonly code: string;
  readonly message: string;
  readonly attempts: number;
  readonly failed_at: string;
}

/** The fields that come from Redis are null without it. */
export interface DatasetStatus {
  readonly dataset: string;
  readonly healthy: boolean;
  /** Why it is not healthy. */
  readonly troubles: readonly { readonly code: string; readonly message: string; readonly subject?: string }[];
  readonly version: number;
  readonly current_version: number;
  readonly version_gap: number;
  readonly revision: number;
  readonly newest_revision: number;
  readonly contract_refusal: string | null;
  readonly shifted_input: boolean;
  readonly paused_at: string | null;
  readonly listed: number;
  readonly backlog: number;
  readonly backlog_bytes: number;
  readonly oldest_pending_at: string | null;
  readonly waiting: number;
  readonly oldest_waiting_at: string | null;
  readonly oldest_waiting: { readonly key: string; readonly reason: string } | null;
  readonly unmatched: number;
  readonly unread: number;
  readonly first_unread: { readonly key: string; readonly reason: string } | null;
  readonly queued: number | null;
  readonly dead_letters: number;
  readonly dead_letters_by_code: Readonly<Record<string, number>>;
  readonly last_load_at: string | null;
  readonly expect_every_seconds: number | null;
  readonly next_due_at: string | null;
  readonly missing_periods: readonly { readonly day: string; readonly due_at: string; readonly cause: string | null }[];
  readonly unusual_volumes: readonly {
    readonly source_id: string;
    readonly key: string;
    readonly load: string;
    readonly arrived_at: string;
    readonly records: number;
    readonly median: number | null;
  }[];
  readonly drift: readonly {
    readonly id: string;
    /** It comes from inside a file, so keep it out of logs. */
    readonly field: string;
    readonly key: string;
    readonly load: string;
    readonly first_seen_at: string;
  }[];
  readonly undelivered: readonly {
    readonly receiver: string;
    readonly count: number;
    readonly since: string;
    readonly failure: { readonly at: string; readonly message: string } | null;
  }[];
  readonly last_produced_at: string | null;
  readonly last_gone_at: string | null;
  readonly last_archive_failure_at: string | null;
  readonly unpublished_since: string | null;
  readonly publish_error: { readonly code: string; readonly message: string } | null;
  readonly tables: readonly {
    readonly table: string;
    readonly path: string;
    readonly version: number;
    readonly rows: number;
    readonly files: number;
  }[];
}
