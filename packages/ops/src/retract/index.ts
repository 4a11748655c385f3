/**
 * `headrace retract`: withdraws a load, restores it, or erases it or a quarantined file. The decision names both the
 * load's hash and its sources, so it holds in every version of the contract, and for the load's duplicates.
 */
import { UsageError } from "#contract";
import { type Dataset, urlOf } from "#dataset";
import type { ReceiptEntry, Source, Withdrawal } from "#ledger";
import { filterLoaded } from "#publish";
import type { Abortable } from "#store";
import { findLoadsAndRefusals, type NamedLoad, type NamedRefusal } from "../names.ts";
import {
  type Deletion,
  deleteAll,
  describeDeletion,
  failIfErasureIsLocked,
  planDeletions,
  sweepScratch,
} from "../prune/deletions.ts";
import { eraseTables, type PruneOptions } from "../prune/tables.ts";
import { type Effects, findEffects, NO_EFFECTS } from "./effects.ts";
import { readRelatedRecords, toWithdrawal } from "./related.ts";

export { findLoads, findLoadsAndRefusals } from "../names.ts";

/** The object that `retract --json` prints for each load or quarantined file. */
export interface Retraction extends Effects {
  readonly dataset: string;
  /** Null for a quarantined file that could not be read to its end, and so has no hash. */
  readonly load: string | null;
  /** For a quarantined file, the id of its dead letter. */
  readonly id?: string;
  /** `unchanged` means that it was in the requested state already. */
  readonly status: "retracted" | "restored" | "erased" | "unchanged";
  /** Every delivery that it covers. */
  readonly sources: readonly string[];
}

export interface RetractOptions extends Abortable {
  readonly dryRun?: boolean | undefined;
  /** Everything that the command names, since that decides which earlier delivery becomes current. */
  readonly allNamed?: readonly (NamedLoad | NamedRefusal)[] | undefined;
}

/** What an erasure would do. Nothing changes until its `erasure` is passed to `eraseAll`. */
export interface ErasurePlan {
  readonly dataset: Dataset;
  readonly erasure: Withdrawal;
  readonly retraction: Retraction;
  readonly deletions: readonly Deletion[];
  /** The files that it leaves in the input, from which nothing is deleted unless the dataset has `archive`. */
  readonly inInput: readonly string[];
}

export type EraseOptions = Omit<PruneOptions, "delete">;

const NO_EXPIRY = { originals: 0, audit: 0 };

/** Each name must stand for exactly one load. */
export async function findRetractable(
  datasets: readonly Dataset[],
  texts: readonly string[],
  options?: Abortable,
): Promise<NamedLoad[]> {
  return (await findLoadsAndRefusals(datasets, texts, options)).map((named) => {
    if (named.load !== null) return named;
    throw new UsageError(
      `${named.id} was quarantined, so it has no load to retract. Use --erase to delete what is stored of it, or ` +
        `give up on it with: headrace dlq ignore ${named.id}`,
    );
  });
}

export async function retract(named: NamedLoad, options: RetractOptions = {}): Promise<Retraction> {
  const { dataset, load, deliveries } = named;
  // If only its sources are named, a later duplicate would bring the load back, so that is not enough.
  const isDone = (await dataset.ledger.readDecisions(options)).withdrawalOf({ load }) !== null;
  const withdrawal = toWithdrawal(deliveries);
  const effects = await findEffects(dataset, "retract", withdrawal, withdrawOthers(named, options), options);
  if (!isDone && !options.dryRun) await dataset.ledger.decisions.add({ kind: "retract", ...withdrawal }, options);
  return describe(named, isDone ? "unchanged" : "retracted", await readSources(dataset, deliveries, options), effects);
}

export async function undoRetraction(named: NamedLoad, options: RetractOptions = {}): Promise<Retraction> {
  const { dataset, load, deliveries } = named;
  const decisions = await dataset.ledger.readDecisions(options);
  if (deliveries.some((delivery) => decisions.withdrawalOf(delivery) === "erased")) {
    throw new UsageError(`${load} was erased, and that cannot be undone.`);
  }
  const related = new Set(deliveries.flatMap((delivery) => decisions.about(delivery.sourceId, delivery)));
  const retractions = decisions.inForce("retract").filter((decision) => related.has(decision));
  if (!options.dryRun) await dataset.ledger.decisions.undo(retractions, options);
  const status = retractions.length > 0 ? "restored" : "unchanged";
  return describe(named, status, await readSources(dataset, deliveries, options), NO_EFFECTS);
}

export async function planErasure(named: NamedLoad | NamedRefusal, options: RetractOptions = {}): Promise<ErasurePlan> {
  const { dataset } = named;
  const { input } = dataset;
  const { receipts, refusals } = await readRelatedRecords(named, options);
  const erasure = toWithdrawal([...receipts, ...refusals]);
  const targets = await planDeletions(dataset, [erasure], NO_EXPIRY, options);
  const deletions = targets.map((target) => describeDeletion(dataset, target, false));
  if (receipts.length > 0)
    deletions.push(...(await Array.fromAsync(eraseTables(dataset, [], { signal: options.signal }))));

  const all = [...(await readSources(dataset, receipts, options)), ...refusals.map(({ source }) => source)];
  const sources = [...new Map(all.map((source) => [source.id, source])).values()];
  const inInput = new Set<string>();
  for (const file of sources.flatMap(({ files }) => files)) {
    const isDeleted = targets.some(
      ({ what, object }) => what === "source" && object.key === file.key && object.id === file.id,
    );
    if (!isDeleted && (await input.stat(file, options))) inInput.add(input.url(file.key));
  }

  const effects = await findEffects(dataset, "erase", erasure, withdrawOthers(named, options), options);
  const subject = named.load === null ? { dataset, load: erasure.loads[0] ?? null, id: named.id } : named;
  const retraction = describe(subject, "erased", sources, effects);
  return { dataset, erasure, retraction, deletions, inInput: [...inInput] };
}

/**
 * Carries out the erasures of some plans together, so that the tables are rewritten once. The decisions come first, so
 * running it again, or `prune`, finishes an interrupted erasure. The tables come last, when no publisher can read the loads.
 */
export function eraseAll(
  dataset: Dataset,
  erasures: readonly Withdrawal[],
  options: EraseOptions = {},
): AsyncGenerator<Deletion> {
  return failIfErasureIsLocked(recordAndErase(dataset, erasures, options));
}

async function* recordAndErase(
  dataset: Dataset,
  erasures: readonly Withdrawal[],
  options: EraseOptions,
): AsyncGenerator<Deletion> {
  const { ledger } = dataset;
  const namesIn = ({ loads, sources }: Withdrawal): string[] => [...loads, ...sources];
  for (const erasure of erasures) {
    const decisions = await ledger.readDecisions(options);
    const isRecorded = namesIn(erasure).every((name) => decisions.isErased(name));
    if (!isRecorded) await ledger.decisions.add({ kind: "erase", ...erasure, tables: true }, options);
  }
  await sweepScratch();
  // The targets are listed again, to include what workers wrote before they could see the decisions.
  yield* deleteAll(dataset, await planDeletions(dataset, erasures, NO_EXPIRY, options), options);

  if ((await filterLoaded(dataset, erasures, options)).length === 0) return;
  await (await import("#notify")).withdrawForErasure(ledger, { signal: options.signal });
  const names = new Set(erasures.flatMap(namesIn));
  const recorded = (await ledger.readDecisions(options)).inForce("erase");
  const own = recorded.filter((decision) => namesIn(decision).every((name) => names.has(name)));
  yield* eraseTables(dataset, own, { ...options, delete: true });
}

function withdrawOthers(named: NamedLoad | NamedRefusal, { allNamed = [] }: RetractOptions): Withdrawal[] {
  const others = allNamed.filter((other) => other !== named && other.dataset === named.dataset);
  return others.map(({ deliveries }) => toWithdrawal(deliveries));
}

async function readSources(
  dataset: Dataset,
  deliveries: readonly ReceiptEntry[],
  options?: Abortable,
): Promise<Source[]> {
  const sources: Source[] = [];
  for (const [entry] of Map.groupBy(deliveries, ({ sourceId }) => sourceId).values()) {
    sources.push((await dataset.ledger.receipts.read(entry!, options)).source);
  }
  return sources;
}

function describe(
  { dataset, load, id }: Pick<Retraction, "load" | "id"> & { readonly dataset: Dataset },
  status: Retraction["status"],
  sources: readonly Source[],
  effects: Effects,
): Retraction {
  const urls = sources.map((source) => urlOf(dataset, source));
  return { dataset: dataset.name, load, ...(id && { id }), status, sources: urls, ...effects };
}
