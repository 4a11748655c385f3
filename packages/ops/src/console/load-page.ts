/** A page of loads. It reads a record only if the index does not have its key yet. */
import pLimit from "p-limit";
import {
  jobId,
  LoadVisibility,
  readRefusalDetails,
  type SourceHistory,
  SourceStateIndex,
  type SourceStatus,
  sourceHistories,
} from "#ledger";
import { readVisibilityFields, type VisibilityFields } from "../show/visibility.ts";
import type { LedgerView } from "../status/ledger-view.ts";
import { isoTime } from "../time.ts";
import type { Page, Paging } from "./pages.ts";
import { countSources, type ListedSource, newestSources, type SourceList } from "./source-list.ts";

export interface LoadQuery extends Paging {
  readonly dataset?: string | undefined;
  /** Any name that `show` takes, or a part of a key. A search finds refused files too. */
  readonly q?: string | undefined;
}

export interface LoadRow extends Partial<VisibilityFields> {
  readonly dataset: string;
  readonly version: number;
  readonly id: string;
  readonly key: string;
  readonly status: SourceStatus;
  /** When it was loaded or last refused. For a duplicate, when it arrived. */
  readonly at: string;
  /** These five are null for a refused file. */
  readonly load: string | null;
  readonly read: number | null;
  readonly loaded: number | null;
  readonly quarantined: number | null;
  readonly bytes: number | null;
}

export async function readLoadPage(lists: readonly SourceList[], { offset, limit }: Paging): Promise<Page<LoadRow>> {
  const sources = newestSources(lists, offset, limit);
  const [histories, keys] = [historiesOf(sources), indexedKeysOf(sources)];
  const items = await pLimit(16).map(sources, async (source): Promise<LoadRow> => {
    const { name, ledger } = source.view.dataset;
    const history = histories.get(source)!;
    const { receipt, sourceId, version } = history;
    const cache = ViewCache.of(source.view);
    return {
      dataset: name,
      version,
      id: jobId(sourceId, version),
      key: keys.get(source) ?? (await readKey(source)),
      status: (await cache.readStates(version)).statusOf(history),
      at: isoTime(source.at),
      ...(await readFigures(source, history)),
      ...(receipt && (await readVisibilityFields(ledger, await cache.readVisibility(), receipt))),
    };
  });
  return { total: countSources(lists), offset, limit, items };
}

/** Caches a view's source states and load visibility, since working out either goes through all of a version's loads. */
class ViewCache {
  static readonly #all = new WeakMap<LedgerView, ViewCache>();
  readonly #view: LedgerView;
  readonly #states = new Map<number, Promise<SourceStateIndex>>();
  #visibility: Promise<LoadVisibility> | undefined;

  private constructor(view: LedgerView) {
    this.#view = view;
    this.#states.set(view.states.version, Promise.resolve(view.states));
  }

  static of(view: LedgerView): ViewCache {
    return ViewCache.#all.get(view) ?? ViewCache.#all.set(view, new ViewCache(view)).get(view)!;
  }

  readStates(version: number): Promise<SourceStateIndex> {
    const { dataset, index } = this.#view;
    if (!this.#states.has(version))
      this.#states.set(version, SourceStateIndex.read(dataset.ledger, version, { index }));
    return this.#states.get(version)!;
  }

  readVisibility(): Promise<LoadVisibility> {
    return (this.#visibility ??= LoadVisibility.read(this.#view.dataset.ledger, this.#view.index));
  }
}

/** A load that has been reloaded shows the hash and the counts of the reload. */
async function readFigures(
  { view: { dataset, states }, records }: ListedSource,
  { receipt }: SourceHistory,
): Promise<Pick<LoadRow, "load" | "read" | "loaded" | "quarantined" | "bytes">> {
  if (!receipt) return { load: null, read: null, loaded: null, quarantined: null, bytes: null };
  const reload = states.decisions.replacementFor(receipt);
  const { read, loaded, quarantined } =
    reload?.counts ?? records.counts(receipt) ?? (await dataset.ledger.receipts.read(receipt)).manifest.counts;
  return { load: (reload ?? receipt).load, read, loaded, quarantined, bytes: receipt.bytes };
}

/** A key may have thousands of deliveries, so its history is worked out once for the page. */
function historiesOf(sources: readonly ListedSource[]): Map<ListedSource, SourceHistory> {
  const known = new Map<string, SourceHistory>();
  return new Map(
    sources.map((source) => {
      const { records, sourceId, row, refusal } = source;
      const id = jobId(sourceId, records.version);
      if (!known.has(id)) {
        const keyHash = refusal ? refusal.keyHash : records.entry(row).keyHash;
        for (const each of sourceHistories(records, keyHash)) known.set(jobId(each.sourceId, each.version), each);
      }
      return [source, known.get(id)!];
    }),
  );
}

/** Decodes each block's keys once and does not keep them, or paging would bring every key of the store into memory. */
function indexedKeysOf(sources: readonly ListedSource[]): Map<ListedSource, string | undefined> {
  const located = sources.flatMap((source) => {
    if (source.refusal) return [];
    const [block, offset] = source.records.receipts.locate(source.row);
    return { source, block, offset };
  });
  const keys = new Map<ListedSource, string | undefined>();
  for (const [block, own] of Map.groupBy(located, ({ block }) => block)) {
    const details = block.json("details", false);
    for (const { source, offset } of own) keys.set(source, details?.[offset]?.key);
  }
  return keys;
}

async function readKey({ view: { dataset }, records, row, refusal }: ListedSource): Promise<string> {
  const { ledger } = dataset;
  const record = refusal ? readRefusalDetails(ledger, refusal) : ledger.receipts.read(records.entry(row));
  return (await record).source.key;
}
