/** Everything that listings say about the sources of a dataset's configured version. No object is read. */
import type { Dataset } from "#dataset";
import {
  type DecisionIndex,
  keyHash,
  listOriginals,
  type SourceHistory,
  type SourceStatus,
  SourceStateIndex,
  sourceHistories,
} from "#ledger";
import { type Abortable, StoreError } from "#store";

export interface ListedSource {
  readonly dataset: Dataset;
  readonly decisions: DecisionIndex;
  readonly history: SourceHistory;
  readonly status: SourceStatus;
  /** When it was loaded or last refused. For a duplicate, which was not converted anew, when it arrived. */
  readonly at: number;
  /** The names of records hold no keys, so this is known only while the file is in the input. */
  readonly key: string | undefined;
  /** In lower case: its key, or else the end of its name as the archive has it. */
  readonly searchable: string;
}

export async function listSources(dataset: Dataset, options: Abortable): Promise<ListedSource[]> {
  const { ledger, contract } = dataset;
  const [states, { keys, archived }] = await Promise.all([
    SourceStateIndex.read(ledger, contract.version, { signal: options.signal }),
    listNames(dataset, options),
  ]);
  const { decisions, records } = states;
  const keyHashes = new Set([...records.keys().map((key) => key.keyHash), ...records.refusalsByKey.keys()]);
  const histories = [...keyHashes].flatMap((each) => sourceHistories(records, each));
  return histories.map((history) => {
    const key = keys.get(history.keyHash);
    const searchable = (key ?? archived.get(history.sourceId) ?? "").toLowerCase();
    return { dataset, decisions, history, status: states.statusOf(history), at: timeOf(history), key, searchable };
  });
}

function timeOf({ receipt, refusals }: SourceHistory): number {
  if (!receipt) return refusals.at(-1)!.failedAt;
  return receipt.outcome === "loaded" ? receipt.loadedAt : Math.max(receipt.loadedAt, receipt.arrival);
}

/** The input's keys by their hash, and the archive's names by their source's id. */
async function listNames(
  { name, input, archive }: Dataset,
  options: Abortable,
): Promise<Record<"keys" | "archived", Map<string, string>>> {
  const [keys, archived] = [new Map<string, string>(), new Map<string, string>()];
  try {
    for await (const key of input.list("", options)) keys.set(keyHash(key), key);
    for await (const { sourceId, object } of archive ? listOriginals(archive, name, options) : []) {
      archived.set(sourceId, object.key.slice(object.key.lastIndexOf(sourceId) + sourceId.length));
    }
  } catch (error) {
    // Loads can be shown without these names, and `status` reports an input that cannot be listed.
    if (!(error instanceof StoreError)) throw error;
  }
  return { keys, archived };
}
