/**
 * `headrace retract`: withdraws a load, restores it, or erases it or a quarantined file. The decision names both the
 * load's hash and its sources, so it holds in every version of the contract, and for the load's duplicates.
 */
import { UsageError } from "#contract";
import { type Dataset, urlOf } from "#dataset";
import {
  listReceiptsWhere,
  type ReceiptEntry,
  type Refusal,
  readRefusals,
  type Source,
  type Withdrawal,
} from "#ledger";
import type { Abortable } from "#store";
import { findLoadsAndRefusals, type NamedLoad, type NamedRefusal } from "../names.ts";
import { type Deletion, deleteAll, describeDeletion, planDeletions, sweepScratch } from "../prune/deletions.ts";
import { findUncovered, type UncoveredDelivery } from "./uncovered.ts";

export { findLoads, findLoadsAndRefusals } from "../names.ts";

/** The object that `retract --json` prints for each load or quarantined file. */
export interface Retraction {
  readonly dataset: string;
  /** Null for a quarantined file that could not be read to its end, and so has no hash. */
  readonly load: string | null;
  /** For a quarantined file, the id of its dead letter. */
  readonly id?: string;
  /** `unchanged` means that it was in the requested state already. */
  readonly status: "retracted" | "restored" | "erased" | "unchanged";
  /** Every delivery that it covers. */
  readonly sources: readonly string[];
  readonly becomes_current: readonly UncoveredDelivery[];
}

export interface RetractOptions extends Abortable {
  readonly dryRun?: boolean | undefined;
  /** Everything that the command names, since that decides which earlier delivery becomes current. */
  readonly allNamed?: readonly (NamedLoad | NamedRefusal)[] | undefined;
}

/** What an erasure would do. Nothing changes until `erase` is called. */
export interface ErasurePlan {
  readonly retraction: Retraction;
  readonly deletions: readonly Deletion[];
  /** The files that it leaves in the input, from which nothing is deleted unless the dataset has `archive`. */
  readonly inInput: readonly string[];
  readonly erase: (options?: Abortable) => AsyncGenerator<Deletion>;
}

/** What a decision names of a receipt or a quarantine record. */
type Delivery = Pick<Refusal, "load" | "sourceId">;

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
  const isDone = (await dataset.ledger.readDecisions(options)).withdrawalOf({ load, sourceId: "" }) !== null;
  const withdrawal = withdraw(deliveries);
  const uncovered = await findUncovered(dataset, "retract", withdrawal, withdrawOthers(named, options), options);
  if (!isDone && !options.dryRun) await dataset.ledger.decisions.add({ kind: "retract", ...withdrawal }, options);
  return describe(
    named,
    isDone ? "unchanged" : "retracted",
    await readSources(dataset, deliveries, options),
    uncovered,
  );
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
  return describe(named, status, await readSources(dataset, deliveries, options), []);
}

/** `erase` writes its decision before it deletes, so running it again, or `prune`, finishes an interrupted erasure. */
export async function planErasure(named: NamedLoad | NamedRefusal, options: RetractOptions = {}): Promise<ErasurePlan> {
  const { dataset } = named;
  const { ledger, input } = dataset;
  const { receipts, refusals } = await readRelatedRecords(named, options);
  const erasure = withdraw([...receipts, ...refusals]);
  const targets = await planDeletions(dataset, [erasure], NO_EXPIRY, options);
  const deletions = targets.map((target) => describeDeletion(dataset, target, false));

  const all = [...(await readSources(dataset, receipts, options)), ...refusals.map(({ source }) => source)];
  const sources = [...new Map(all.map((source) => [source.id, source])).values()];
  const inInput = new Set<string>();
  for (const file of sources.flatMap(({ files }) => files)) {
    const isDeleted = targets.some(
      ({ what, object }) => what === "source" && object.key === file.key && object.id === file.id,
    );
    if (!isDeleted && (await input.stat(file, options))) inInput.add(input.url(file.key));
  }

  async function* erase(options?: Abortable): AsyncGenerator<Deletion> {
    const decisions = await ledger.readDecisions(options);
    const isRecorded = [...erasure.loads, ...erasure.sources].every((name) => decisions.isErased(name));
    if (!isRecorded) await ledger.decisions.add({ kind: "erase", ...erasure }, options);
    await sweepScratch();
    // The targets are listed again, to include what workers wrote before they could see the decision.
    yield* deleteAll(dataset, await planDeletions(dataset, [erasure], NO_EXPIRY, options), options);
  }
  const uncovered = await findUncovered(dataset, "erase", erasure, withdrawOthers(named, options), options);
  const subject = named.load === null ? { dataset, load: erasure.loads[0] ?? null, id: named.id } : named;
  return { retraction: describe(subject, "erased", sources, uncovered), deletions, inInput: [...inInput], erase };
}

/** Follows the file through its receipts and its quarantine records, until neither leads to another source or hash. */
async function readRelatedRecords(
  named: NamedLoad | NamedRefusal,
  options: Abortable,
): Promise<{ receipts: readonly ReceiptEntry[]; refusals: readonly Refusal[] }> {
  const { dataset } = named;
  const allRefusals = await readRefusals(dataset.ledger, options);
  let refusals = named.load === null ? allRefusals.filter(({ sourceId }) => sourceId === named.sourceId) : [];
  if (named.load === null && refusals.length === 0) {
    throw new UsageError(
      `The quarantine records of ${named.id} are damaged. Restore them, or delete them and run again.`,
    );
  }
  for (;;) {
    const receipts = await readRelatedReceipts(dataset, [...named.deliveries, ...refusals], options);
    const related = allRefusals.filter(relatedTo([...receipts, ...refusals]));
    if (related.length <= refusals.length) return { receipts, refusals };
    refusals = related;
  }
}

/** Adds the file's loads in other versions, which have other hashes if those versions capture other values from its path. */
async function readRelatedReceipts(
  { ledger }: Dataset,
  deliveries: readonly Delivery[],
  options: Abortable,
): Promise<readonly ReceiptEntry[]> {
  for (let receipts: readonly ReceiptEntry[] = []; ; ) {
    const related = await listReceiptsWhere(ledger, relatedTo([...deliveries, ...receipts]), options);
    if (related.length <= receipts.length) return receipts;
    receipts = related;
  }
}

function relatedTo(deliveries: readonly Delivery[]): (other: Delivery) => boolean {
  const { loads, sources } = withdraw(deliveries);
  const names = new Set<string | null>([...loads, ...sources]);
  return ({ load, sourceId }) => names.has(load) || names.has(sourceId);
}

function withdraw(deliveries: readonly Delivery[]): Withdrawal {
  return {
    loads: [...new Set(deliveries.flatMap(({ load }) => load ?? []))],
    sources: [...new Set(deliveries.map(({ sourceId }) => sourceId))],
  };
}

function withdrawOthers(named: NamedLoad | NamedRefusal, { allNamed = [] }: RetractOptions): Withdrawal[] {
  const others = allNamed.filter((other) => other !== named && other.dataset === named.dataset);
  return others.map(({ deliveries }) => withdraw(deliveries));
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
  becomes_current: Retraction["becomes_current"],
): Retraction {
  const urls = sources.map((source) => urlOf(dataset, source));
  return { dataset: dataset.name, load, ...(id && { id }), status, sources: urls, becomes_current };
}
