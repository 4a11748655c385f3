import { type IndexSnapshot, type IndexUpdate, SourceStateIndex } from "#ledger";
import { StoreError } from "#store";
import type { Emit } from "#telemetry";
import type { Dataset } from "./dataset.ts";

type Options = Omit<IndexUpdate, "onWriteError"> & { readonly emit: Emit };

/** Folds the inbox into the index. Every answer is right without that, so a write that fails is only logged. */
export function updateIndex(dataset: Dataset, options: Options): Promise<IndexSnapshot> {
  return dataset.ledger.index.update({ ...options, onWriteError: (error) => report(dataset, error, options) });
}

/** Like `updateIndex`, and then `saveCaches`. Gives the states of the configured version. */
export async function updateStates(dataset: Dataset, options: Options): Promise<SourceStateIndex> {
  const index = await updateIndex(dataset, options);
  const states = await SourceStateIndex.read(dataset.ledger, dataset.contract.version, {
    signal: options.signal,
    index,
  });
  await saveCaches(dataset, options, states);
  return states;
}

/** Stores the decisions that this process has read and, given their `states`, the records of the dead letters. */
export async function saveCaches(dataset: Dataset, options: Options, states?: SourceStateIndex): Promise<void> {
  const { signal } = options;
  try {
    await dataset.ledger.decisions.saveCheckpoint({ signal });
    if (states) await dataset.ledger.refusalCache.update(states.openRefusals, { signal });
  } catch (error) {
    if (!(error instanceof StoreError)) throw error;
    report(dataset, error, options);
  }
}

function report({ name }: Dataset, { code, message }: StoreError, { emit }: Options): void {
  emit({ event: "index_not_updated", dataset: name, code, message });
}
