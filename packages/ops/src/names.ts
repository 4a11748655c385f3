/** For commands that change or return one thing: narrows what a name stands for down to one, or says why it cannot. */
import { hasLooseBatches, readsAsZip, UsageError } from "#contract";
import type { Dataset } from "#dataset";
import {
  compareDeliveries,
  findSources,
  jobId,
  type Name,
  nameMatches,
  parseName,
  type ReceiptEntry,
  receiptsOf,
  type SourceHistory,
  sourceOf,
} from "#ledger";
import type { Abortable } from "#store";

/** One thing that a name could stand for. */
interface Choice {
  readonly dataset: Dataset;
  /** Its whole hash or id. */
  readonly id: string;
}

export interface NamedSource extends Choice {
  readonly history: SourceHistory;
}

export interface NamedLoad {
  readonly dataset: Dataset;
  /** The original load, which its receipts name, even if one of its reloads was named. */
  readonly load: string;
  /** Its receipts in every version, newest commit first. */
  readonly deliveries: readonly ReceiptEntry[];
}

/** A quarantined file, which has no load. Its `id` is that of its dead letter. */
export interface NamedRefusal extends Choice {
  readonly load: null;
  readonly deliveries: readonly [];
  readonly sourceId: string;
  /** The name that it was given by. */
  readonly text: string;
}

const MAX_CHOICES_SHOWN = 5;
const SHOW_HINT = `"headrace show KEY" gives the loads of a file.`;

/** Throws a UsageError unless there is exactly one candidate. `noun` says what they are, and `hint` where to find one. */
export function requireOne<T extends Choice>(candidates: readonly T[], text: string, noun: string, hint: string): T {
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
 * For each name, the loads that it stands for, and the sources that were refused and never loaded. A source that
 * several versions know is taken in the newest of them, unless its id names a version. A name that is a key is not also
 * read as a hash.
 */
export async function findCandidates(
  datasets: readonly Dataset[],
  texts: readonly string[],
  { signal }: Abortable = {},
): Promise<NamedSource[][]> {
  const candidates = texts.map((): (NamedSource & { isKey: boolean })[] => []);
  for (const dataset of datasets) {
    const names = texts.map((text) => parseName(text, dataset));
    const histories = await findSources(dataset.ledger, names, { signal });
    const decisions = await dataset.ledger.readDecisions({ signal });
    for (const [index, name] of names.entries()) {
      const matches = histories.filter(
        (history) => nameMatches(name, history, decisions) && history.version === (name.version ?? history.version),
      );
      const recorded = new Set(matches.map(({ sourceId }) => sourceId));
      if ((await listSourceIds(dataset, name, { signal })).some((id) => !recorded.has(id))) {
        throw new UsageError(
          `${texts[index]} has a delivery that has not been loaded or quarantined yet. To name an earlier one, give its hash or id.`,
        );
      }
      const sources = firstOfEach(matches, ({ sourceId }) => sourceId).map((history) => {
        const id = history.receipt?.load ?? jobId(history.sourceId, history.version);
        return { dataset, id, history, isKey: name.keyHashes.includes(history.keyHash) };
      });
      candidates[index]!.push(...firstOfEach(sources, ({ id }) => id));
    }
  }
  return candidates.map((all) => (all.some(({ isKey }) => isKey) ? all.filter(({ isKey }) => isKey) : all));
}

/** The ids of the single files that the input holds now under a name's key. A hash needs no access to the input. */
export async function listSourceIds(dataset: Dataset, { key, hash }: Name, options?: Abortable): Promise<string[]> {
  if (key === undefined || hash !== undefined) return [];
  if (hasLooseBatches(dataset.contract) && !readsAsZip(dataset.contract, key)) return [];
  const files = await Array.fromAsync(dataset.input.listVersions(key, options));
  return files.filter((file) => file.key === key).map((file) => sourceOf(dataset.name, key, [file]).id);
}

/** Each name must stand for exactly one load. The key of a file that has grown stands for its newest stage. */
export async function findLoads(
  datasets: readonly Dataset[],
  texts: readonly string[],
  options?: Abortable,
): Promise<NamedLoad[]> {
  return (await findLoadsAndRefusals(datasets, texts, { ...options, stages: "newest" })).map((named) => {
    if (named.load !== null) return named;
    throw new UsageError(`No load is named "${named.text}". That file was quarantined. ${SHOW_HINT}`);
  });
}

/**
 * If the candidates are the stages of one growing file, and perhaps its fixed rejects, this gives those stages, oldest
 * first.
 */
function stagesAmong(candidates: readonly NamedSource[]): NamedSource[] | undefined {
  const key = candidates[0]?.history.key;
  const newest = key?.deliveries.at(-1)?.load;
  if (!key || !newest) return undefined;
  const loads = key.ancestorsOf(newest).add(newest);
  const belongs = ({ history, id }: NamedSource): boolean =>
    history.keyHash === key.keyHash && loads.has(key.ownerOf(id) ?? id);
  if (!candidates.every((candidate) => candidate.dataset === candidates[0]!.dataset && belongs(candidate)))
    return undefined;
  const stages = candidates.filter(({ id }) => loads.has(id));
  return stages.length > 0
    ? stages.sort((a, b) => compareDeliveries(a.history.receipt!, b.history.receipt!))
    : undefined;
}

/**
 * Each name must stand for exactly one load, or one quarantined file that no version has loaded. The key of a file that
 * has grown stands for all its stages.
 */
export async function findLoadsAndRefusals(
  datasets: readonly Dataset[],
  texts: readonly string[],
  options?: Abortable & { readonly stages?: "newest" },
): Promise<(NamedLoad | NamedRefusal)[]> {
  const named = (await findCandidates(datasets, texts, options)).flatMap((candidates, index) => {
    const text = texts[index]!;
    const stages = stagesAmong(candidates)?.slice(options?.stages === "newest" ? -1 : 0);
    return (stages ?? [requireOne(candidates, text, "load", SHOW_HINT)]).map((candidate) => ({ ...candidate, text }));
  });
  const found: (NamedLoad | NamedRefusal)[] = [];
  for (const [dataset, own] of Map.groupBy(named, ({ dataset }) => dataset)) {
    const index = await dataset.ledger.index.read({ signal: options?.signal });
    const hashes = new Set<string>();
    for (const { id, text, history } of firstOfEach(own, ({ id }) => id)) {
      const { sourceId } = history;
      const receipt = history.receipt ?? receiptsOf(index, sourceId)[0];
      if (receipt) hashes.add(receipt.load);
      else found.push({ dataset, load: null, deliveries: [], id, sourceId, text });
    }
    // A key or an id finds only one source, but its load's duplicates count too.
    for (const load of hashes) found.push({ dataset, load, deliveries: receiptsOf(index, load) });
  }
  return found;
}

function firstOfEach<T>(items: readonly T[], keyOf: (item: T) => string): T[] {
  return Array.from(Map.groupBy(items, keyOf).values(), ([first]) => first!);
}
