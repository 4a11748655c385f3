/**
 * Checks a dataset's tables against its current loads, and repairs them. Publishers, prunes and erasures may go on
 * meanwhile, so a table that is behind is given time to move, and a problem counts only if a second look finds it too.
 */
import { setTimeout } from "node:timers/promises";
import type { Dataset } from "#dataset";
import { type Failure, failureOf } from "#runner";
import type { Abortable } from "#store";
import { type DeltaTable, ForeignCommitError, inspectLog, repairCheckpoints, TableToRebuild } from "./delta/index.ts";
import { passCacheOf } from "./pass-cache.ts";
import { Publisher, type PublishOptions, type TableView } from "./publisher.ts";
import { isLogError, listTables, readLenientView, type StoredTable } from "./stored-tables.ts";
import { TableCheck, type TableProblem } from "./table-check.ts";
import { isBehind, type Target } from "./targets.ts";
import { withWorkspace } from "./workspace.ts";

export interface TableFinding {
  readonly table: StoredTable;
  readonly problems: readonly TableProblem[];
  /** What is wrong with its log, or why it could not be checked. */
  readonly error?: Failure;
}

export interface ExamineOptions extends Abortable {
  /** Reads only the commits, data files and manifests from this time on, in milliseconds since 1970. */
  readonly since?: number | undefined;
  /** Called if some tables are behind, and a publisher may be about to move them. `wait` gives one time to do so. */
  readonly onLag: (wait: (ms: number) => Promise<void>) => Promise<unknown>;
}

const POLL_MS = 500;
/** A dataset that is older than this, and has never been published, has no publisher to wait for. */
const NEW_DATASET_MS = 10 * 60_000;

/** Gives a finding for each table that is wrong or could not be checked. */
export async function examineTables(dataset: Dataset, options: ExamineOptions): Promise<TableFinding[]> {
  const lastPass = await passCacheOf(dataset.ledger).read(options);
  let view = await readLenientView(dataset, options);
  if (!view) return [];
  const behind = view.targets.filter(isBehind);
  // A table that has gone back was damaged, or its log cannot be read. Either way it is no lag.
  const hasGoneBack = ({ root, state }: Target): boolean =>
    !!lastPass?.tables.some((seen) => seen.root === root && seen.state.version > (state?.version ?? -1));
  const { last, current } = view.publication;
  const isAbandoned =
    last.number === 0 && Date.now() - Date.parse(current.history.current!.registeredAt) > NEW_DATASET_MS;
  if (behind.length > 0 && !behind.some(hasGoneBack) && !isAbandoned) {
    await options.onLag((ms) => waitForCommits(behind, ms, options));
    view = (await readLenientView(dataset, options))!;
  }
  const isStuck = (target: Target): boolean =>
    isBehind(target) &&
    behind.some(({ root, state }) => root === target.root && state?.publication === target.state?.publication);

  const first = await examine(dataset, view, await listTables(dataset, options), isStuck, options);
  if (first.length === 0) return [];
  const suspects = first.map(({ table }) => table);
  const second = await examine(dataset, (await readLenientView(dataset, options))!, suspects, isStuck, options);
  return second.flatMap((finding) => {
    const earlier = first.find(({ table }) => table === finding.table)!;
    const wasFound = ({ code, url }: TableProblem): boolean =>
      earlier.error !== undefined || earlier.problems.some((other) => other.code === code && other.url === url);
    const problems = finding.problems.filter(wasFound);
    return problems.length > 0 || finding.error ? { ...finding, problems } : [];
  });
}

/** Publishes, and in doing so builds each damaged table again from the loads, in one commit. */
export async function repairTables(
  dataset: Dataset,
  findings: readonly TableFinding[],
  options: PublishOptions,
): Promise<void> {
  const { store } = dataset.ledger;
  const { signal } = options;
  const isDamage = ({ code, what }: TableProblem): boolean =>
    what === "delta_table" ? code === "wrong_rows" : what !== "checkpoint";
  const damaged = new Map<string, DeltaTable>();
  for (const { table, problems } of findings) {
    if (problems.some(({ what }) => what === "checkpoint")) await repairCheckpoints(table.delta);
    if (problems.some(isDamage)) damaged.set(table.root, new TableToRebuild(store, table.root, { signal }));
  }
  const openTable = (root: string): DeltaTable | undefined => damaged.get(root);
  await new Publisher(dataset, { openTable }).publish(options);
  for (const table of damaged.values()) await repairCheckpoints(table);
}

/** Ends when each table has moved to another publication, or when one's log cannot be read, which stops every publisher. */
async function waitForCommits(targets: readonly Target[], ms: number, { signal }: Abortable): Promise<void> {
  const deadline = performance.now() + ms;
  try {
    for (const { delta, state } of targets) {
      while (performance.now() < deadline && (await delta.read(state))?.publication === state?.publication) {
        await setTimeout(POLL_MS, undefined, { signal });
      }
    }
  } catch (error) {
    if (!isLogError(error)) throw error;
  }
}

function examine(
  dataset: Dataset,
  view: TableView,
  tables: readonly StoredTable[],
  isStuck: (target: Target) => boolean,
  { since, signal }: ExamineOptions,
): Promise<TableFinding[]> {
  return withWorkspace(dataset, { signal }, async (workspace) => {
    const check = new TableCheck(workspace, view, since);
    const findings: TableFinding[] = [];
    for (const table of tables) {
      const { delta, root } = table;
      const { store, prefix } = delta.log;
      const target = view.targets.find((each) => each.root === root);
      const problems: TableProblem[] = [];
      try {
        for (const key of (await inspectLog(delta, since)).misleading) {
          problems.push({ code: "damaged", what: "checkpoint", url: store.url(key) });
        }
        if (target && isStuck(target)) {
          problems.push({ code: target.state ? "out_of_date" : "missing", what: "delta_table", url: delta.url });
        }
        for (const problem of target?.state ? await check.findProblems(target) : []) problems.push(problem);
        if (problems.length > 0) findings.push({ table, problems });
      } catch (error) {
        signal?.throwIfAborted();
        const code = error instanceof ForeignCommitError ? "foreign_commit" : "damaged";
        if (isLogError(error)) problems.push({ code, what: "log", url: store.url(prefix.slice(0, -1)) });
        findings.push({ table, problems, error: failureOf(error) });
      }
    }
    return findings;
  });
}
