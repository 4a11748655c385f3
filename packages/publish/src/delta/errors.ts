import { LoadError } from "#runner";

const REBUILD = "Run `headrace verify --repair`, which builds the table again from the loads.";

/** Another engine has written to a table, which may therefore no longer hold the rows of the loads. */
export class ForeignCommitError extends LoadError {
  constructor(tableUrl: string, version: number) {
    const message =
      `Version ${version} of the table ${tableUrl} was not written by Headrace, so nothing more is published to it. ` +
      `Other engines may only read it: stop the one that wrote, and copy anything that you want to keep. ${REBUILD}`;
    super({ kind: "refused", code: "foreign_commit", message });
  }
}

/** A commit is missing, or is not as it was written. The message never quotes one, since statistics are cell values. */
export class DamagedLogError extends LoadError {
  constructor(tableUrl: string, version: number, problem: string) {
    const message = `The log of the table ${tableUrl} is damaged: commit ${version} ${problem}. ${REBUILD}`;
    super({ kind: "refused", code: "damaged_table_log", message });
  }
}
