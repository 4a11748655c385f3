import type { TableProblem } from "#publish";
import type { Failure } from "#runner";
import type { Abortable } from "#store";
import type { Emit } from "#telemetry";
import type { LoadProblem } from "./examine.ts";

export type Problem = LoadProblem | TableProblem;

/** The object that `verify --json` prints for each load, and for an index or a table that is wrong. */
export interface VerifyResult {
  readonly dataset: string;
  readonly version: number;
  /** Null for the index and for a table. */
  readonly load: string | null;
  readonly table?: string;
  /** `failed` means that it could not be checked. */
  readonly status: "ok" | "damaged" | "repaired" | "failed";
  readonly problems: readonly Problem[];
  /** The problems that were repaired. */
  readonly mended?: readonly Problem[];
  /** Why it could not be checked or repaired. */
  readonly error?: Failure;
}

export interface VerifyOptions extends Abortable {
  readonly repair?: boolean | undefined;
  /** Reads only the loads and the tables' files from this time on, in milliseconds since 1970. */
  readonly since?: number | undefined;
  /** How long a table that is behind has to move, before it is reported. */
  readonly patienceMs?: number | undefined;
  readonly onWait?: ((dataset: string, ms: number) => void) | undefined;
  /** Receives the warnings of a publication. */
  readonly emit?: Emit | undefined;
}
