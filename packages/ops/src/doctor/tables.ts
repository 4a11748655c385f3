/** The checks of what a publisher needs. `run` publishes too, but leaves the tables to a publisher if it cannot. */
import { UsageError } from "#contract";
import type { Dataset } from "#dataset";
import { importDuckDb } from "#publish";
import { type Abortable, StoreError } from "#store";

interface TableCheckOptions extends Abortable {
  /** Whether these are meant to be a publisher's credentials and installation, so that any lack is a failure. */
  readonly isPublisher: boolean;
}

export async function checkTables(dataset: Dataset, options: TableCheckOptions): Promise<string | { skipped: string }> {
  const { store, layout } = dataset.ledger;
  const { signal, isPublisher } = options;
  const roots = [...dataset.contract.tables.map(({ name }) => layout.deltaTable(name)), layout.loadsTable];
  const dataFiles = roots.map((root) => `${root}/part-`);
  const [publications, index] = [layout.records("publications"), layout.records("index")];
  try {
    for (const prefix of [...roots.map((root) => `${root}/_delta_log/`), ...dataFiles, publications, index]) {
      await store.checkPermission("write", prefix, { signal });
    }
  } catch (error) {
    if (isPublisher || !(error instanceof StoreError && error.kind === "denied")) throw error;
    return { skipped: "These credentials may not publish. Check a publisher's with: headrace doctor --role publisher" };
  }
  for (const prefix of [...dataFiles, index]) await store.checkPermission("delete", prefix, { signal });
  // S3 answers 403 instead of 404 for a missing key if the caller could not read a load.
  await store.stat(`${layout.loads}v${dataset.contract.version}/.headrace-probe`, { signal });
  if (isPublisher) await store.probeWrite(layout.records("cache"), { signal });
  return "The loads can be read, and the tables can be written and cleaned up.";
}

export async function checkDuckDb({ isPublisher }: TableCheckOptions): Promise<string | { skipped: string }> {
  if (await importDuckDb()) return "It is installed, so tables can be partitioned, merged and compacted.";
  const lack = "It is not installed, so tables cannot be partitioned, merged or compacted";
  if (isPublisher) throw new UsageError(`${lack}. Use the publisher's image, or install without --omit=optional.`);
  return { skipped: `${lack} here. A publisher needs it.` };
}
