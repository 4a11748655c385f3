import type { Dataset } from "#dataset";
import type { CurrentLoads, DatasetHistory, IndexSnapshot } from "#ledger";
import type { Abortable } from "#store";
import { CurrentState } from "./current-state.ts";
import { DeltaTable, type TableState } from "./delta/index.ts";
import { passCacheOf } from "./pass-cache.ts";
import { holdsCurrentLoads } from "./publication.ts";
import { PublicationLog } from "./publication-log.ts";
import { isBehind, readTargets } from "./targets.ts";

/** What the caller has read of the ledger. */
interface LedgerState {
  readonly index: IndexSnapshot;
  readonly history: DatasetHistory;
  readonly loads: CurrentLoads;
}

/**
 * The keys of a table's data files, or undefined if it is behind the current loads. It takes a few requests at any
 * history, since it reads no load's records.
 */
export async function readPublishedFiles(
  dataset: Dataset,
  table: string,
  { index, history, loads }: LedgerState,
  { signal }: Abortable,
): Promise<string[] | undefined> {
  const { ledger } = dataset;
  const root = ledger.layout.deltaTable(table);
  const delta = new DeltaTable(ledger.store, root, { signal });
  const keysOf = (state: TableState): string[] => state.files.map(({ path }) => delta.key(path));

  const pass = await passCacheOf(ledger).read({ signal });
  const known = Object.fromEntries(pass?.tables.map((each) => [each.root, each.state]) ?? []);
  const state = known[root];
  const isSameLedger = pass?.stamp !== undefined && pass.stamp === ledger.stampOf(index, history);
  if (state && isSameLedger && (await delta.read(state)) === state) return keysOf(state);

  // Much that changes the stamp changes no row, such as a file that was quarantined.
  const last = await new PublicationLog(ledger).readLast({ signal });
  const current = new CurrentState(history, loads, new Map());
  if (!holdsCurrentLoads(last, current)) return undefined;
  const targets = await readTargets(dataset, { current, header: last.entry!, number: last.number, last }, known, {
    signal,
  });
  const target = targets.find((each) => each.root === root)!;
  return isBehind(target) ? undefined : keysOf(target.state!);
}
