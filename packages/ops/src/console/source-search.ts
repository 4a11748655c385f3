/** Finds sources by a part of a key, or by any name that commands take. */
import type { Dataset } from "#dataset";
import {
  keyHash,
  keyHashesNamed,
  listOriginals,
  nameMatches,
  parseName,
  type SourceKey,
  sourceHistories,
} from "#ledger";
import { type Abortable, StoreError } from "#store";
import type { SourceList } from "./source-list.ts";

/** The names in the input and the archive, which a search falls back on while the index lacks some sources' keys. */
export interface StoredNames {
  readonly inputKeys: readonly string[];
  /** By source id, the ends of its files' names in the archive. */
  readonly archived: readonly (readonly [sourceId: string, name: string])[];
}

export const NO_NAMES: StoredNames = { inputKeys: [], archived: [] };

/** Upper case has one form of `ς` and `σ`, and normalising has one form of `ä`, which macOS writes as two code points. */
const foldCase = (text: string): string => text.normalize().toUpperCase();

export function searchSources(list: SourceList, text: string, names: StoredNames): SourceList {
  const { records, rows, refused } = list;
  const { receipts } = records;
  const wanted = foldCase(text);
  const hasText = (key: string): boolean => foldCase(key).includes(wanted);

  const keyHashes = new Set(names.inputKeys.filter(hasText).map(keyHash));
  const sourceIds = new Set([
    ...findNamed(list, text).map(({ sourceId }) => sourceId),
    ...names.archived.filter(([, name]) => hasText(name)).map(([sourceId]) => sourceId),
  ]);
  const isFound = new Uint8Array(receipts.capacity);
  for (const hash of keyHashes) for (const row of receipts.hash("keyHash").find(hash)) isFound[row] = 1;
  for (const id of sourceIds) for (const row of receipts.hash("sourceId").find(id)) isFound[row] = 1;
  for (const [row, { key, files }] of receipts.scan("details")) {
    if (hasText(key) || files?.some(hasText)) isFound[row] = 1;
  }
  return {
    ...list,
    rows: rows.filter((row) => isFound[row]),
    refused: refused.filter(({ keyHash, sourceId, details }) => {
      const keys = details ? [details.source, ...details.source.files].map(({ key }) => key) : [];
      return keyHashes.has(keyHash) || sourceIds.has(sourceId) || keys.some(hasText);
    }),
  };
}

function findNamed({ view, records }: SourceList, text: string): SourceKey[] {
  const { decisions } = view.states;
  const name = parseName(text, view.dataset);
  return [...new Set(keyHashesNamed(name, records, decisions))]
    .flatMap((hash) => sourceHistories(records, hash))
    .filter((history) => nameMatches(name, history, decisions));
}

/** False for a store of the first release, until the index has caught up with the bodies of its records. */
export function hasEveryKey({ records, rows, refused }: SourceList): boolean {
  return rows.every(records.receipts.number("isDescribed")) && refused.every(({ details }) => details);
}

export async function listStoredNames({ name, input, archive }: Dataset, options: Abortable): Promise<StoredNames> {
  const inputKeys: string[] = [];
  const archived: [string, string][] = [];
  try {
    for await (const key of input.list("", options)) inputKeys.push(key);
    for await (const { sourceId, object } of archive ? listOriginals(archive, name, options) : []) {
      archived.push([sourceId, object.key.slice(object.key.lastIndexOf(sourceId) + sourceId.length)]);
    }
  } catch (error) {
    // A search can go on without these names, and `status` reports an input that cannot be listed.
    if (!(error instanceof StoreError)) throw error;
  }
  return { inputKeys, archived };
}
