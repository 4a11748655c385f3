import type { ReplayReport, Report } from "./headrace.ts";
import type { DatasetStatus } from "./results.ts";

export type ErrorCode =
  | "usage"
  | "incomplete"
  | "closed"
  | "queue_unavailable"
  | `store_${"gone" | "denied" | "transient" | "full" | "locked" | "permanent" | "misconfigured"}`
  | "damaged_record"
  | "newer_format"
  | "contract_missing"
  | "scratch_failed"
  | "internal_error";

/** Every error of the library. Its `code` is stable, and its message is for people. */
export class HeadraceError extends Error {
  override readonly name: string = "HeadraceError";
  readonly code: ErrorCode;

  constructor(code: ErrorCode, message: string, options?: { readonly cause?: unknown }) {
    super(message, options);
    this.code = code;
  }
}

/** A dataset that could not be started, listed or published, or a file that did not load. */
export interface Failure {
  readonly dataset: string;
  /** Absent if the dataset itself failed. */
  readonly source?: string;
  readonly code: string;
  readonly message: string;
}

/** The call went on to its end, but part of its work failed. */
export class IncompleteError extends HeadraceError {
  override readonly name = "IncompleteError";
  declare readonly code: "incomplete";
  readonly failures: readonly Failure[];
  /** All that the call did. `replay` adds its own keys, and `status` the `statuses` of the datasets that it could read. */
  readonly report: Report & Partial<ReplayReport> & { readonly statuses?: readonly DatasetStatus[] };

  constructor(failures: readonly Failure[], report: IncompleteError["report"]) {
    const [first] = failures.map(({ dataset, source, message }) => `${source ?? dataset}: ${message}`);
    super("incomplete", failures.length > 1 ? `${first} (The first of ${failures.length} failures.)` : `${first}`);
    this.failures = failures;
    this.report = report;
  }
}
