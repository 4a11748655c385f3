/** Reports the Delta tables that are wrong, and repairs them. */
import type { Dataset } from "#dataset";
import {
  examineTables,
  FinishedErasures,
  listWrittenTables,
  Publisher,
  repairTables,
  type TableFinding,
} from "#publish";
import { type Failure, failureOf, LoadError } from "#runner";
import type { VerifyOptions, VerifyResult } from "./result.ts";

const PATIENCE_MS = 30_000;

export async function* verifyTables(dataset: Dataset, options: VerifyOptions): AsyncGenerator<VerifyResult> {
  const { repair, since, signal, emit = () => {}, patienceMs = PATIENCE_MS, onWait } = options;
  const examine = (): Promise<TableFinding[]> =>
    examineTables(dataset, {
      since,
      signal,
      // A repair need not wait for a publisher. If it cannot publish, the tables stay behind, and that is reported.
      onLag: (wait) =>
        repair
          ? new Publisher(dataset).publish({ signal, emit }).catch(() => {})
          : (onWait?.(dataset.name, patienceMs), wait(patienceMs)),
    });
  const subjectOf = ({ table }: TableFinding): Pick<VerifyResult, "dataset" | "version" | "load" | "table"> => ({
    dataset: dataset.name,
    version: dataset.contract.version,
    load: null,
    table: table.name,
  });
  const describe = (finding: TableFinding, error = finding.error): VerifyResult => ({
    ...subjectOf(finding),
    status: finding.problems.length > 0 ? "damaged" : "failed",
    problems: finding.problems,
    ...(error && { error }),
  });

  const found = await examine();
  if (!repair || found.every(({ problems }) => problems.length === 0)) {
    return yield* found.map((finding) => describe(finding));
  }
  let failure: Failure | undefined;
  try {
    await repairTables(dataset, found, { signal, emit });
  } catch (error) {
    signal?.throwIfAborted();
    failure = failureOf(error);
  }
  const remaining = new Map((await examine()).map((finding) => [finding.table.root, finding]));
  for (const finding of found) {
    if (remaining.has(finding.table.root) || finding.problems.length === 0) continue;
    yield { ...subjectOf(finding), status: "repaired", problems: [], mended: finding.problems };
  }
  for (const finding of remaining.values()) yield describe(finding, failure);
}

/** A table's live files can be right while its earlier versions still hold erased rows. Only `prune` deletes those. */
export async function* verifyErasures(dataset: Dataset, { signal }: VerifyOptions): AsyncGenerator<VerifyResult> {
  const erasures = (await dataset.ledger.readDecisions({ signal })).inForce("erase");
  if (erasures.length === 0) return;
  const finished = await FinishedErasures.read(dataset, { signal });
  for (const { name: table, delta } of await listWrittenTables(dataset, { signal })) {
    const state = await delta.read().catch((error: unknown) => {
      // A foreign or damaged log is reported with its table.
      if (error instanceof LoadError) return undefined;
      throw error;
    });
    const since = erasures.filter(({ decided_at }) => state && state.createdTime < Date.parse(decided_at));
    if (!state || (await finished.findUnfinished(since, state.createdTime, { signal })).length === 0) continue;
    const message =
      'An erasure has not finished, so its earlier versions may hold erased rows. Run "headrace prune --delete".';
    const error = { kind: "refused", code: "erasure_unfinished", message } as const;
    yield {
      dataset: dataset.name,
      version: dataset.contract.version,
      load: null,
      table,
      status: "failed",
      problems: [],
      error,
    };
  }
}
