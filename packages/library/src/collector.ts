import type { FailedDataset } from "#dataset";
import { LoadError } from "#runner";
import { describeEvent, type Emit } from "#telemetry";
import { type Failure, IncompleteError } from "./api/errors.ts";
import type { FileResult } from "./api/results.ts";
import { publicError } from "./public-error.ts";

/** Collects what one call reports, where a command would print it. Its functions are that call's options. */
export class Collector {
  readonly files: FileResult[] = [];
  readonly warnings: string[] = [];
  readonly #failures: Failure[] = [];

  readonly onWarning = (message: string): void => void this.warnings.push(message);

  readonly onFailure = ({ dataset, error }: FailedDataset): void => {
    const { code, message } = error instanceof LoadError ? error.failure : publicError(error);
    this.#failures.push({ dataset, code, message });
  };

  /** A file that `check` would quarantine is no failure, so that gives `isAnswer`. */
  readonly onResult = (result: FileResult, { isAnswer = false } = {}): void => {
    this.files.push(result);
    if (!("error" in result) || isAnswer) return;
    const { dataset, source, error } = result;
    this.#failures.push({ dataset, source, code: error.code, message: error.message });
  };

  /** Keeps the events that would be logged as a warning or an error, except those that repeat a file's result. */
  readonly emit: Emit = (event) => {
    const [level, headline] = describeEvent(event);
    if (event.event === "source_settled" || (level !== "warn" && level !== "error")) return;
    this.onWarning(
      ["dataset" in event && event.dataset, headline, "message" in event && event.message].filter(Boolean).join(": "),
    );
  };

  /** Returns the call's report, or throws it in an IncompleteError if anything has failed. */
  conclude<T extends Partial<IncompleteError["report"]>>(report: T): T {
    if (this.#failures.length === 0) return report;
    throw new IncompleteError(this.#failures, { files: this.files, tables: [], warnings: this.warnings, ...report });
  }
}
