/** Pages of loads, dead letters and audit rows. Only the items on the requested page are read from storage. */
import { Readable } from "node:stream";
import { UsageError } from "#contract";
import type { AuditRow } from "#convert/rejects";
import type { Dataset } from "#dataset";
import { jobId, type LoadRef, type Name, nameMatches, parseName } from "#ledger";
import { type DeadLetterRef, type DeadLetterSummary, readListed, summarise } from "../dlq/list.ts";
import { openAudit } from "../rejects/audit-file.ts";
import { isoTime } from "../time.ts";
import type { ListedSource } from "./source-list.ts";

export interface Paging {
  readonly offset: number;
  readonly limit: number;
}

export interface Page<Item> extends Paging {
  readonly total: number;
  readonly items: readonly Item[];
}

export interface LoadQuery extends Paging {
  readonly dataset?: string | undefined;
  /** Any name that `show` takes, or a part of a key. A search finds refused files too. */
  readonly q?: string | undefined;
}

export interface LoadRow extends Pick<ListedSource, "status"> {
  readonly dataset: string;
  readonly id: string;
  readonly key: string;
  readonly at: string;
  /** These four are null for a refused file. */
  readonly load: string | null;
  readonly read: number | null;
  readonly quarantined: number | null;
  readonly bytes: number | null;
}

export interface DeadLetterQuery extends Paging {
  readonly dataset?: string | undefined;
  readonly code?: string | undefined;
}

export interface CauseCount {
  readonly code: string;
  readonly count: number;
  readonly datasets: readonly string[];
  readonly last_failed_at: string;
}

export interface DeadLetterList
  extends Page<DeadLetterSummary & { readonly key: string; readonly corrected: boolean }> {
  /** Every cause in the chosen dataset, whichever code is chosen. The commonest comes first. */
  readonly causes: readonly CauseCount[];
}

export type AuditPage = Page<AuditRow>;

/** `keyCache` holds, by their hash, the keys of files that have left the input. Each costs one read to learn. */
export function readLoadPage(
  sources: readonly ListedSource[],
  query: LoadQuery,
  keyCache: Map<string, string>,
): Promise<Page<LoadRow>> {
  const text = query.q?.trim();
  const matches = text ? searchFor(text) : ({ history }: ListedSource) => history.receipt !== undefined;
  const chosen = sources.filter(
    (source) => (!query.dataset || source.dataset.name === query.dataset) && matches(source),
  );
  return readPage(chosen, query, async (source) => {
    const { dataset, decisions, history, status, at } = source;
    const { receipt, sourceId, version, keyHash } = history;
    const reload = receipt && decisions.replacementFor(receipt);
    const { load = null, read = null, quarantined = null, bytes = null } = { ...receipt, ...reload, ...reload?.counts };
    const key = source.key ?? keyCache.get(keyHash) ?? (await readKey(source));
    if (source.key === undefined) keyCache.set(keyHash, key);
    const id = jobId(sourceId, version);
    return { dataset: dataset.name, id, key, status, at: isoTime(at), load, read, quarantined, bytes };
  });
}

function searchFor(text: string): (source: ListedSource) => boolean {
  const lowerCase = text.toLowerCase();
  const names = new Map<Dataset, Name>();
  return ({ dataset, decisions, history, searchable }) => {
    if (!names.has(dataset)) names.set(dataset, parseName(text, dataset));
    return searchable.includes(lowerCase) || nameMatches(names.get(dataset)!, history, decisions);
  };
}

async function readKey({ dataset: { ledger }, history: { receipt, refusals } }: ListedSource): Promise<string> {
  return (await (receipt ? ledger.receipts.read(receipt) : ledger.quarantine.read(refusals[0]!))).source.key;
}

/** `refs` must be newest first. */
export async function readDeadLetterPage(
  refs: readonly DeadLetterRef[],
  query: DeadLetterQuery,
): Promise<DeadLetterList> {
  const inDataset = refs.filter(({ dataset }) => !query.dataset || dataset.name === query.dataset);
  const byCode = Map.groupBy(inDataset, ({ code }) => code);
  const causes = Array.from(byCode, ([code, letters]) => ({
    code,
    count: letters.length,
    datasets: [...new Set(letters.map(({ dataset }) => dataset.name))].sort(),
    last_failed_at: isoTime(letters[0]!.failedAt),
  }));
  const page = await readPage(query.code ? (byCode.get(query.code) ?? []) : inDataset, query, async (ref) => {
    const letter = await readListed(ref);
    return { ...summarise(letter), key: letter.job.source.key, corrected: letter.corrected };
  });
  return { ...page, causes: causes.sort((a, b) => b.count - a.count || a.code.localeCompare(b.code)) };
}

export async function readAuditPage({ ledger }: Dataset, ref: LoadRef, { offset, limit }: Paging): Promise<AuditPage> {
  if ((await ledger.readDecisions()).isErased(ref.load))
    throw new UsageError("This load was erased, and its audit with it.");
  const audit = await openAudit(ledger.store, ledger.layout.audit(ref));
  if (!audit) throw new UsageError("This load has no audit: it needed none, or it has expired or been deleted.");
  return { total: audit.length, offset, limit, items: await audit.rows(offset, offset + limit) };
}

/** An offset past the end, as can happen after a replay, gives an empty page. */
async function readPage<Listed, Item>(
  all: readonly Listed[],
  { offset, limit }: Paging,
  read: (listed: Listed) => Promise<Item>,
): Promise<Page<Item>> {
  const onPage = all.slice(offset, offset + limit);
  return {
    total: all.length,
    offset,
    limit,
    items: await Readable.from(onPage).map(read, { concurrency: 16 }).toArray(),
  };
}
