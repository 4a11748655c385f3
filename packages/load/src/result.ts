import type { Counts } from "#convert";
import type { QuarantineRecord } from "#ledger";
import type { Failure } from "#runner";
import type { TelemetryEvent } from "#telemetry";

/** What became of one source. `--json` prints this object, so it never holds a cell value. */
export type LoadResult = { readonly dataset: string; readonly source: string } & LoadOutcome;

export type LoadOutcome = Finished | Valid | Quarantined | Skipped | Failed;

interface Finished {
  readonly status: "loaded" | "duplicate" | "unchanged";
  readonly load: string;
  readonly output: string;
  readonly counts: Counts;
}

/** From `check`, for a source that would load. */
interface Valid {
  readonly status: "valid";
  readonly load: string;
  readonly counts: Counts;
}

export interface Quarantined extends Pick<QuarantineRecord, "error" | "problems" | "counts"> {
  readonly status: "quarantined";
  /** The job's id, which names its dead letter. `check` gives none. */
  readonly id?: string;
  /** Set if a later delivery of its key has loaded. Only a replay by its id then tries it again. */
  readonly corrected?: true;
}

export interface Skipped {
  readonly status: "ignored" | "waiting" | "unmatched";
  readonly reason: string;
}

export const ERASED: Skipped = { status: "ignored", reason: "its load was erased" };

export interface Failed {
  readonly status: "failed";
  readonly error: Failure;
}

/** The log event for a result. Its fields are picked one by one, so that nothing new reaches a log by accident. */
export function settledEvent(result: LoadResult, bytes: number, startedAt: number): TelemetryEvent {
  const { dataset, source } = result;
  const ms = Math.round(performance.now() - startedAt);
  const common = { event: "source_settled", dataset, source, bytes, ms } as const;
  switch (result.status) {
    case "failed":
      return { ...common, status: result.status, ...result.error };
    case "quarantined": {
      const { code, message } = result.error;
      const [first] = result.problems;
      return { ...common, status: result.status, code, message, line: first?.line, column: first?.column };
    }
    case "ignored":
    case "waiting":
    case "unmatched":
      return { ...common, status: result.status, message: result.reason };
    default:
      return { ...common, status: result.status, load: result.load, counts: result.counts };
  }
}
