/**
 * `headrace retract`: withdraws a load, restores it, or erases it. The decision names both the load's hash and its
 * sources, so it holds in every version of the contract, and for the load's duplicates.
 */
import { UsageError } from "#contract";
import { type Dataset, urlOf } from "#dataset";
import { listReceiptsWhere, type ReceiptEntry, type Source, type Withdrawal } from "#ledger";
import type { Abortable } from "#store";
import type { NamedLoad } from "../names.ts";
import { type Deletion, deleteAll, describeDeletion, planDeletions } from "../prune/deletions.ts";

export { findLoads } from "../names.ts";

/** The object that `retract --json` prints for each load. */
export interface Retraction {
  readonly dataset: string;
  readonly load: string;
  /** `unchanged` means that it was in the requested state already. */
  readonly status: "retracted" | "restored" | "erased" | "unchanged";
  /** Every delivery that it covers. */
  readonly sources: readonly string[];
}

export interface RetractOptions extends Abortable {
  readonly dryRun?: boolean | undefined;
}

/** What an erasure would do. Nothing changes until `erase` is called. */
export interface ErasurePlan {
  readonly retraction: Retraction;
  readonly deletions: readonly Deletion[];
  /** Files that are still in the input. An erasure leaves them, since only archiving deletes from the input. */
  readonly inInput: readonly string[];
  readonly erase: (options?: Abortable) => AsyncGenerator<Deletion>;
}

const NO_EXPIRY = { originals: 0, audit: 0 };

export async function retract(named: NamedLoad, options: RetractOptions = {}): Promise<Retraction> {
  const { dataset, load, deliveries } = named;
  // If only its sources are named, a later duplicate would bring the load back, so that is not enough.
  const isDone = (await dataset.ledger.readDecisions(options)).withdrawalOf({ load, sourceId: "" }) !== null;
  if (!isDone && !options.dryRun)
    await dataset.ledger.decisions.add({ kind: "retract", ...withdraw(deliveries) }, options);
  return describe(named, isDone ? "unchanged" : "retracted", await readSources(dataset, deliveries, options));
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
  return describe(named, status, await readSources(dataset, deliveries, options));
}

/** `erase` writes its decision before it deletes, so running it again, or `prune`, finishes an interrupted erasure. */
export async function planErasure(named: NamedLoad, options?: Abortable): Promise<ErasurePlan> {
  const { dataset } = named;
  const { ledger, input } = dataset;
  const deliveries = await readRelatedReceipts(named, options);
  const erasure = withdraw(deliveries);
  const targets = await planDeletions(dataset, [erasure], NO_EXPIRY, options);

  const sources = await readSources(dataset, deliveries, options);
  const inInput: string[] = [];
  for (const file of sources.flatMap(({ files }) => files)) {
    if (await input.stat(file, options)) inInput.push(input.url(file.key));
  }

  async function* erase(options?: Abortable): AsyncGenerator<Deletion> {
    const decisions = await ledger.readDecisions(options);
    const isRecorded = [...erasure.loads, ...erasure.sources].every((name) => decisions.isErased(name));
    if (!isRecorded) await ledger.decisions.add({ kind: "erase", ...erasure }, options);
    // The targets are listed again, to include what workers wrote before they could see the decision.
    yield* deleteAll(dataset, await planDeletions(dataset, [erasure], NO_EXPIRY, options), options);
  }
  const deletions = targets.map((target) => describeDeletion(dataset, target, false));
  return { retraction: describe(named, "erased", sources), deletions, inInput, erase };
}

/** Adds the file's loads in other versions, which have other hashes if those versions capture other values from its path. */
async function readRelatedReceipts(
  { dataset, deliveries }: NamedLoad,
  options?: Abortable,
): Promise<readonly ReceiptEntry[]> {
  for (;;) {
    const names = new Set(deliveries.flatMap(({ load, sourceId }) => [load, sourceId]));
    const isRelated = ({ load, sourceId }: ReceiptEntry): boolean => names.has(load) || names.has(sourceId);
    const related = await listReceiptsWhere(dataset.ledger, isRelated, options);
    if (related.length <= deliveries.length) return deliveries;
    deliveries = related;
  }
}

function withdraw(deliveries: readonly ReceiptEntry[]): Withdrawal {
  return {
    loads: [...new Set(deliveries.map(({ load }) => load))],
    sources: [...new Set(deliveries.map(({ sourceId }) => sourceId))],
  };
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

function describe({ dataset, load }: NamedLoad, status: Retraction["status"], sources: readonly Source[]): Retraction {
  return { dataset: dataset.name, load, status, sources: sources.map((source) => urlOf(dataset, source)) };
}
