/** Whether a dataset's tables are behind its current loads. It writes nothing, and costs one request and one a table. */
import { type DatasetHistory, type IndexSnapshot, type Ledger, readCurrentLoads } from "#ledger";
import { LoadError } from "#runner";
import { type Abortable, StoreError } from "#store";
import { DeltaTable } from "./delta/index.ts";
import { digestOfLoads, type PassInput, type Progress, ProgressRecord, type TableSummary } from "./progress.ts";

export interface Lag {
  /** Since when the tables have been behind, in milliseconds since 1970. Null if they are not. */
  readonly since: number | null;
  readonly failure: Progress["failure"];
  /** As the last pass left them. */
  readonly tables: readonly TableSummary[];
}

/** `history` must have been read from `index`. */
export async function readLag(
  ledger: Ledger,
  index: IndexSnapshot,
  history: DatasetHistory,
  options: Abortable,
): Promise<Lag> {
  const { pass, failure } = await new ProgressRecord(ledger).read(options);
  const tables = pass?.tables ?? [];
  let since = (await isBehind(ledger, index, history, pass, options))
    ? await findFirstChange(ledger, history, pass?.startedAt, options)
    : null;
  try {
    const found = await Promise.all(tables.map((table) => checkLog(ledger, table, options)));
    if (found.includes("missing")) since = pass!.startedAt;
    return { since, failure, tables };
  } catch (error) {
    if (error instanceof LoadError) return { since, failure: error.failure, tables };
    // A role that may not read commits, which hold cell values, learns of a foreign one when a publisher meets it.
    if (error instanceof StoreError && error.kind === "denied") return { since, failure, tables };
    throw error;
  }
}

async function isBehind(
  ledger: Ledger,
  index: IndexSnapshot,
  history: DatasetHistory,
  pass: PassInput | undefined,
  options: Abortable,
): Promise<boolean> {
  if (!history.current) return false;
  if (pass?.stamp !== undefined && pass.stamp === ledger.stampOf(index, history)) return false;
  const loads = await readCurrentLoads(ledger, history.current, history.decisions, options);
  return pass ? pass.digest !== digestOfLoads(history, loads) : loads.rows.length > 0;
}

/** The time of the first receipt, decision or revision after the last pass began. */
async function findFirstChange(
  ledger: Ledger,
  { versions, decisions, current }: DatasetHistory,
  passStartedAt: number | undefined,
  options: Abortable,
): Promise<number> {
  let first = Infinity;
  const consider = (time: number): void => {
    if (time > (passStartedAt ?? 0) && time < first) first = time;
  };
  for (const { records } of versions) {
    const loadedAt = records.receipts.number("loadedAt");
    for (const row of records.receipts.rows()) consider(loadedAt(row));
  }
  if (passStartedAt === undefined) return first === Infinity ? Date.parse(current!.registeredAt) : first;
  for (const { kind, decided_at } of decisions.log)
    if (kind !== "pause" && kind !== "dismiss") consider(Date.parse(decided_at));
  const { version, revision } = current!.contract;
  consider(Date.parse((await ledger.contracts.read(version, revision, options)).registeredAt));
  // A record that was still being written as the pass began has an earlier time.
  return first === Infinity ? passStartedAt : first;
}

/** Throws if the table's newest commit is foreign or damaged. Publishing stops at such a commit, so it stays newest. */
async function checkLog({ store }: Ledger, table: TableSummary, options: Abortable): Promise<"found" | "missing"> {
  const { log } = new DeltaTable(store, table.root, options);
  const newest = (await log.list(table.version)).findLast(({ kind }) => kind === "commit");
  if (newest && newest.version > table.version) await log.readCommit(newest.version);
  return newest ? "found" : "missing";
}
