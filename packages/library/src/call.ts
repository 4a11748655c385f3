/**
 * What the calls in `calls/` share. A call does all that a command does between reading its config and printing. The
 * command line prints what it reports, and the handle that `open` returns collects that.
 */
import type { FailedDataset } from "#dataset";
import type { Emit } from "#telemetry";

export interface CallOptions {
  /** The names of the datasets to work on. Default: all. */
  readonly datasets?: readonly string[] | undefined;
  readonly signal: AbortSignal;
  readonly emit: Emit;
  readonly onWarning: (message: string) => void;
  /** Receives each dataset that fails while the call goes on with the others. */
  readonly onFailure: (failed: FailedDataset) => void;
}
