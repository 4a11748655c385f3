/** For commands that change or return one thing: narrows what a name stands for down to one, or says why it cannot. */
import { UsageError } from "#contract";
import type { Dataset } from "#dataset";
import {
  findSources,
  jobId,
  listReceiptsWhere,
  nameMatches,
  parseName,
  type ReceiptEntry,
  type SourceHistory,
} from "#ledger";
import type { Abortable } from "#store";

/** One thing that a name could stand for. */
interface Candidate {
  readonly dataset: Dataset;
  /** Its whole hash or id. */
  readonly id: string;
}

export interface NamedSource extends Candidate {
  readonly history: SourceHistory;
}

export interface NamedLoad {
  readonly dataset: Dataset;
  /** The original load, which its receipts name, even if one of its reloads was named. */
  readonly load: string;
  /** Its receipts in every version, newest commit first. */
  readonly deliveries: readonly ReceiptEntry[];
}

const MAX_CHOICES_SHOWN = 5;

/** Throws a UsageError unless there is exactly one candidate. `noun` says what they are, and `hint` where to find one. */
export function requireOne<T extends Candidate>(candidates: readonly T[], text: string, noun: string, hint: string): T {
  const [first, ...others] = candidates;
  if (!first) {
    throw new UsageError(`No ${noun} is named "${text}". Give its key, or 4 or more digits of its hash or id. ${hint}`);
  }
  if (others.length === 0) return first;
  const choices = candidates.slice(0, MAX_CHOICES_SHOWN).map(({ id }) => id);
  const more = candidates.length > choices.length ? ", and others" : "";
  const orDataset = others.some(({ dataset }) => dataset !== first.dataset) ? ", or choose with --dataset" : "";
  throw new UsageError(
    `More than one ${noun} is named "${text}": ${choices.join(", ")}${more}. Give one of these${orDataset}.`,
  );
}

/**
 * For each name, the loads that it stands for and, with `quarantined`, the sources that were refused and never loaded.
 * A source that several versions know is taken in the newest of them, unless its id names a version.
 */
export async function findCandidates(
  datasets: readonly Dataset[],
  texts: readonly string[],
  { signal, quarantined = false }: Abortable & { readonly quarantined?: boolean } = {},
): Promise<NamedSource[][]> {
  const candidates = texts.map((): NamedSource[] => []);
  for (const dataset of datasets) {
    const names = texts.map((text) => parseName(text, dataset));
    const histories = await findSources(dataset.ledger, names, { signal });
    const decisions = await dataset.ledger.readDecisions({ signal });
    for (const [index, name] of names.entries()) {
      const matches = histories
        .filter((history) => nameMatches(name, history, decisions) && (quarantined || history.receipt))
        .filter(({ version }) => version === (name.version ?? version));
      const sources = firstOfEach(matches, ({ sourceId }) => sourceId).map((history) => {
        return { dataset, id: history.receipt?.load ?? jobId(history.sourceId, history.version), history };
      });
      candidates[index]!.push(...firstOfEach(sources, ({ id }) => id));
    }
  }
  return candidates;
}

/** Each name must stand for exactly one load. */
export async function findLoads(
  datasets: readonly Dataset[],
  texts: readonly string[],
  options?: Abortable,
): Promise<NamedLoad[]> {
  const named = (await findCandidates(datasets, texts, options)).map((candidates, index) =>
    requireOne(candidates, texts[index]!, "load", `"headrace show KEY" gives the loads of a file.`),
  );
  const loads: NamedLoad[] = [];
  for (const [dataset, own] of Map.groupBy(named, ({ dataset }) => dataset)) {
    // A key or an id finds only one source, but its load's duplicates count too.
    const hashes = new Set(own.map(({ id }) => id));
    const receipts = await listReceiptsWhere(dataset.ledger, ({ load }) => hashes.has(load), options);
    for (const load of hashes)
      loads.push({ dataset, load, deliveries: receipts.filter((entry) => entry.load === load) });
  }
  return loads;
}

function firstOfEach<T>(items: readonly T[], keyOf: (item: T) => string): T[] {
  return Array.from(Map.groupBy(items, keyOf).values(), ([first]) => first!);
}
