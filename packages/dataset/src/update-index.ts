import { type IndexSnapshot, type IndexUpdate, SourceStateIndex } from "#ledger";
import { StoreError } from "#store";
import type { Emit } from "#telemetry";
import type { Dataset } from "./dataset.ts";

type Options = Omit<IndexUpdate, "onWriteError"> & { readonly emit: Emit };

/** Folds the inbox into the index. Every answer is right without that, so a write that fails is only logged. */
export function updateIndex(dataset: Dataset, options: Options): Promise<IndexSnapshot> {
  return dataset.ledger.index.update({ ...options, onWriteError: (error) => report(dataset, error, options) });
}

/** Like `updateIndex`, and also caches the records of the dead letters. Gives the states of the configured version. */
export async function updateStates(dataset: Dataset, options: Options): Promise<SourceStateIndex> {
  const { ledger, contract } = dataset;
  const { signal } = options;
  const index = await updateIndex(dataset, options);
  const states = await SourceStateIndex.read(ledger, contract.version, { signal, index });
  try {
    await ledger.refusalCache.update(states.openRefusals, { signal });
  } catch (error) {
    if (!(error instanceof StoreError)) throw error;
    report(dataset, error, options);
  }
  return states;
}

function report({ name }: Dataset, { code, message }: StoreError, { emit }: Options): void {
  emit({ event: "index_not_updated", dataset: name, code, message });
}
