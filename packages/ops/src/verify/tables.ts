/** Reports the Delta tables that are wrong, and repairs them. */
import type { Dataset } from "#dataset";
import { examineTables, Publisher, repairTables, type TableFinding } from "#publish";
import { type Failure, failureOf } from "#runner";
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
