/// <reference lib="esnext.disposable" preserve="true" />
import type { DatasetStatus, DeadLetter, FileResult, PublishedTable } from "./results.ts";

/**
 * An open config. Each call reads the config's file and the contracts afresh, and any number may run at once. A call in
 * which a dataset or a file fails finishes the others, and then rejects with an `IncompleteError`.
 */
export interface Headrace extends AsyncDisposable {
  /** Loads every pending file in this process, and publishes the tables. A quarantined file makes it incomplete. */
  run(options?: RunOptions): Promise<Report>;
  /** Says whether these paths or s3:// URLs would load, and writes nothing. A `quarantined` result is an answer. */
  check(files: readonly string[], options?: CheckOptions): Promise<Pick<Report, "files" | "warnings">>;
  /** Each dataset's backlog, dead letters and freshness. An unhealthy dataset is an answer. */
  status(options?: Options): Promise<DatasetStatus[]>;
  /** Brings the Delta tables up to date with the current loads. */
  publish(options?: Options): Promise<Pick<Report, "tables" | "warnings">>;
  /** The files that did not load and are waiting for an operator, oldest failure first. */
  deadLetters(options?: DeadLetterOptions): Promise<DeadLetter[]>;
  /** Tries dead letters again under the newest revision: on the queue if there is one, and otherwise as `run` would. */
  replay(options: ReplayOptions): Promise<ReplayReport>;
  /** Aborts the calls that are running, and resolves when they have stopped. */
  close(): Promise<void>;
}

export interface OpenOptions {
  /** False to use storage alone, without Redis, as `--no-queue` does. */
  readonly queue?: boolean | undefined;
}

export interface Options {
  /** The names of the datasets to work on. Default: all. */
  readonly datasets?: readonly string[] | undefined;
  /** Stops the call, which then rejects with the signal's reason. */
  readonly signal?: AbortSignal | undefined;
}

export interface RunOptions extends Options {
  /** How many files to process at once. Default: enough to keep every core busy. */
  readonly concurrency?: number | undefined;
  /** Also tries quarantined files again. */
  readonly retry?: boolean | undefined;
  /**
   * Receives each file's result as soon as it is known. The call waits for any promises that it returns, though loading
   * does not. If it throws or rejects, the call stops and rejects with that error.
   */
  readonly onResult?: ((result: FileResult) => unknown) | undefined;
}

export interface CheckOptions extends Pick<Options, "signal"> {
  /** The dataset whose contract to use. It may be left out if the config has only one. */
  readonly dataset?: string | undefined;
}

/** Each of `ids`, `code` and `since` narrows the choice. */
export interface DeadLetterOptions extends Options {
  /** Each is a file's key, or 4 or more digits of an id, and must name exactly one dead letter. */
  readonly ids?: readonly string[] | undefined;
  readonly code?: string | undefined;
  readonly since?: Date | undefined;
}

/** It needs `ids`, `code`, `since` or `all`. */
export interface ReplayOptions extends DeadLetterOptions {
  readonly all?: boolean | undefined;
  /** The bad records to allow in the files that `ids` names: a count, or a percentage such as `"5%"`. */
  readonly maxBad?: number | `${number}%` | undefined;
  /** Reports what would be replayed, and changes nothing. */
  readonly dryRun?: boolean | undefined;
}

export interface Report {
  readonly files: readonly FileResult[];
  readonly tables: readonly PublishedTable[];
  /** What a command would note on stderr without failing, such as why the tables were left to a publisher. */
  readonly warnings: readonly string[];
}

export interface ReplayReport extends Report {
  readonly replayed: readonly DeadLetter[];
  /** A later delivery of each has loaded, so only its id replays it. */
  readonly skipped: readonly DeadLetter[];
  /** Whether the replay is left to the workers. `files` and `tables` are then empty. */
  readonly queued: boolean;
}
