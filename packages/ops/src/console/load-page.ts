/** A page of loads. It reads a record only if the index does not have its key yet. */
import pLimit from "p-limit";
import { jobId, readRefusalDetails, type SourceHistory, type SourceStatus, sourceHistories } from "#ledger";
import { isoTime } from "../time.ts";
import type { Page, Paging } from "./pages.ts";
import { countSources, type ListedSource, newestSources, type SourceList } from "./source-list.ts";

export interface LoadQuery extends Paging {
  readonly dataset?: string | undefined;
  /** Any name that `show` takes, or a part of a key. A search finds refused files too. */
  readonly q?: string | undefined;
}

export interface LoadRow {
  readonly dataset: string;
  readonly id: string;
  readonly key: string;
  readonly status: SourceStatus;
  /** When it was loaded or last refused. For a duplicate, when it arrived. */
  readonly at: string;
  /** These four are null for a refused file. */
  readonly load: string | null;
  readonly read: number | null;
  readonly quarantined: number | null;
  readonly bytes: number | null;
}

export async function readLoadPage(lists: readonly SourceList[], { offset, limit }: Paging): Promise<Page<LoadRow>> {
  const sources = newestSources(lists, offset, limit);
  const [histories, keys] = [historiesOf(sources), indexedKeysOf(sources)];
  const items = await pLimit(16).map(sources, async (source): Promise<LoadRow> => {
    const { dataset, states } = source.view;
    const history = histories.get(source)!;
    const { receipt, sourceId, version } = history;
    const reload = receipt && states.decisions.replacementFor(receipt);
    const { load = null, read = null, quarantined = null, bytes = null } = { ...receipt, ...reload, ...reload?.counts };
    const key = keys.get(source) ?? (await readKey(source));
    const [id, status, at] = [jobId(sourceId, version), states.statusOf(history), isoTime(source.at)];
    return { dataset: dataset.name, id, key, status, at, load, read, quarantined, bytes };
  });
  return { total: countSources(lists), offset, limit, items };
}

/** A key may have thousands of deliveries, so its history is worked out once for the page. */
function historiesOf(sources: readonly ListedSource[]): Map<ListedSource, SourceHistory> {
  const known = new Map<string, SourceHistory>();
  return new Map(
    sources.map((source) => {
      const { view, sourceId, row, refusal } = source;
      const { records } = view.states;
      if (!known.has(sourceId)) {
        const keyHash = refusal ? refusal.keyHash : records.entry(row).keyHash;
        for (const history of sourceHistories(records, keyHash)) known.set(history.sourceId, history);
      }
      return [source, known.get(sourceId)!];
    }),
  );
}

/** Decodes each block's keys once and does not keep them, or paging would bring every key of the store into memory. */
function indexedKeysOf(sources: readonly ListedSource[]): Map<ListedSource, string | undefined> {
  const located = sources.flatMap((source) => {
    if (source.refusal) return [];
    const [block, offset] = source.view.states.records.receipts.locate(source.row);
    return { source, block, offset };
  });
  const keys = new Map<ListedSource, string | undefined>();
  for (const [block, own] of Map.groupBy(located, ({ block }) => block)) {
    const details = block.json("details", false);
    for (const { source, offset } of own) keys.set(source, details?.[offset]?.key);
  }
  return keys;
}

async function readKey({ view: { dataset, states }, row, refusal }: ListedSource): Promise<string> {
  const { ledger } = dataset;
  const record = refusal ? readRefusalDetails(ledger, refusal) : ledger.receipts.read(states.records.entry(row));
  return (await record).source.key;
}
