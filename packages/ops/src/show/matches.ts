/** Finds the deliveries that a name stands for, in the ledger and in the input, and puts them in order. */
import { Readable } from "node:stream";
import { isBatched } from "#contract";
import type { Dataset } from "#dataset";
import { type DiscoveredSource, discover } from "#discover";
import {
  compareDeliveries,
  type DeliveryPosition,
  findSources,
  jobId,
  KeyHistory,
  keyHash,
  type LookupOptions,
  type Name,
  nameMatches,
  parseName,
  positionOf,
  type SourceHistory,
  sourceOf,
} from "#ledger";
import type { Abortable } from "#store";

const NO_RECORDS = new KeyHistory({ keyHash: "", receipts: [], links: [] });

export interface Match {
  readonly dataset: Dataset;
  readonly history: SourceHistory;
  /** Set for a source that is in the input, and that the ledger has no record of. */
  readonly found?: DiscoveredSource;
}

export async function findMatches(dataset: Dataset, text: string, options: LookupOptions): Promise<Match[]> {
  const name = parseName(text, dataset);
  const histories = await findSources(dataset.ledger, [name], options);
  const matches: Match[] = histories.map((history) => ({ dataset, history }));
  const recorded = new Set(histories.map(({ sourceId, version }) => jobId(sourceId, version)));
  if (!(await mayHaveUnrecorded(dataset, name, recorded, options))) return matches;

  for await (const found of discover(dataset, { signal: options.signal })) {
    const { id, source, version } = found.job;
    const history = {
      version,
      sourceId: source.id,
      keyHash: keyHash(source.key),
      receipt: undefined,
      refusals: [],
      key: NO_RECORDS,
    };
    if (!recorded.has(id) && nameMatches(name, history)) matches.push({ dataset, history, found });
  }
  return matches;
}

/** Whether the input may hold a delivery of this name with no record yet. Only then is it worth listing all of it. */
async function mayHaveUnrecorded(
  { input, contract }: Dataset,
  { key }: Name,
  recorded: ReadonlySet<string>,
  { signal }: Abortable,
): Promise<boolean> {
  if (key === undefined) return false;
  if (isBatched(contract) || !recorded.values().some((id) => id.endsWith(`-v${contract.version}`))) return true;
  for await (const file of input.listVersions(key, { signal })) {
    const { id } = sourceOf(contract.dataset, key, [file]);
    if (file.key === key && !recorded.has(jobId(id, contract.version))) return true;
  }
  return false;
}

/** A source has one place in the order, taken from a receipt if it has one. Its versions follow one another there. */
export async function inDeliveryOrder(matches: readonly Match[], options: Abortable): Promise<Match[]> {
  const byKey = Map.groupBy(matches, ({ history }) => history.keyHash);
  async function readPosition(own: readonly Match[]): Promise<DeliveryPosition> {
    const { dataset, history, found } = own.find((match) => match.history.receipt) ?? own[0]!;
    const { receipt, refusals } = history;
    if (receipt) return receipt;
    const { source } = found?.job ?? (await dataset.ledger.quarantine.read(refusals[0]!, options));
    const receipts = byKey.get(history.keyHash)!.flatMap((match) => match.history.receipt ?? []);
    return positionOf(dataset.name, source, receipts, refusals[0]?.failedAt ?? Infinity);
  }
  const sources = Map.groupBy(matches, ({ history }) => history.sourceId).values();
  const found = await Readable.from(sources).map(readPosition, { concurrency: 32 }).toArray();
  const positions = new Map(found.map((position) => [position.sourceId, position]));
  return matches.toSorted(
    ({ history: a }, { history: b }) =>
      compareDeliveries(positions.get(a.sourceId)!, positions.get(b.sourceId)!) || a.version - b.version,
  );
}
