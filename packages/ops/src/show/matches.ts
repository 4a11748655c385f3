/** Finds the deliveries that a name stands for, in the ledger and in the input, and puts them in order. */
import { Readable } from "node:stream";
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
  nameMatches,
  parseName,
  positionOf,
  readRefusalDetails,
  type SourceHistory,
  type SourceStateIndex,
} from "#ledger";
import type { Abortable } from "#store";

const NO_RECORDS = new KeyHistory({ keyHash: "", receipts: [], links: [] });

export interface Match {
  readonly dataset: Dataset;
  readonly history: SourceHistory;
  /** Set for a source that is in the input, and that the ledger has no record of. */
  readonly found?: DiscoveredSource;
}

export async function findMatches(
  dataset: Dataset,
  text: string,
  readStates: () => Promise<SourceStateIndex>,
  options: LookupOptions,
): Promise<Match[]> {
  const name = parseName(text, dataset);
  const histories = await findSources(dataset.ledger, [name], options);
  const matches: Match[] = histories.map((history) => ({ dataset, history }));
  const recorded = new Set(histories.map(({ sourceId, version }) => jobId(sourceId, version)));
  if (name.key === undefined) return matches;

  for await (const found of discover(dataset, {
    signal: options.signal,
    keys: [name.key],
    states: await readStates(),
  })) {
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

/** A source has one place in the order, taken from a receipt if it has one. Its versions follow one another there. */
export async function inDeliveryOrder(matches: readonly Match[], options: Abortable): Promise<Match[]> {
  const byKey = Map.groupBy(matches, ({ history }) => history.keyHash);
  async function readPosition(own: readonly Match[]): Promise<DeliveryPosition> {
    const { dataset, history, found } = own.find((match) => match.history.receipt) ?? own[0]!;
    const { receipt, refusals } = history;
    if (receipt) return receipt;
    const { source } = found?.job ?? (await readRefusalDetails(dataset.ledger, refusals[0]!, options));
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
