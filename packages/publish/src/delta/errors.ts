const REBUILD = "Run `headrace verify --repair`, which builds the table again from the loads.";

/** Another engine has written to a table, which may therefore no longer hold the rows of the loads. */
export class ForeignCommitError extends Error {
  override readonly name = "ForeignCommitError";
  readonly code = "foreign_commit";

  constructor(tableUrl: string, version: number) {
    super(
      `Version ${version} of the table ${tableUrl} was not written by Headrace, so nothing more is published to it. ` +
        `Other engines may only read it: stop the one that wrote, and copy anything that you want to keep. ${REBUILD}`,
    );
  }
}

/** A commit is missing, or is not as it was written. The message never quotes one, since statistics are cell values. */
export class DamagedLogError extends Error {
  override readonly name = "DamagedLogError";
  readonly code = "damaged_table_log";

  constructor(tableUrl: string, version: number, problem: string) {
    super(`The log of the table ${tableUrl} is damaged: commit ${version} ${problem}. ${REBUILD}`);
  }
}
