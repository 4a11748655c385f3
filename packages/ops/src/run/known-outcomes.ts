/**
 * Gives the results of finished and quarantined sources from the index, so that a run pays only for what is new. A
 * finished source still needs its `_SUCCESS`: if that has gone, it goes to the handler, which rebuilds its load.
 */
import type { Dataset } from "#dataset";
import { type DiscoveredSource, isDue } from "#discover";
import {
  IdSet,
  type IndexRow,
  type LoadRef,
  type RefusalReader,
  receiptRow,
  type SourceStateIndex,
  unlessDamaged,
} from "#ledger";
import { ERASED, type LoadOutcome } from "#load";
import type { Abortable } from "#store";

/** Resolves to undefined if the handler must take the source after all. */
export type KnownOutcome = () => Promise<LoadOutcome | undefined>;

const KEYS_PER_PAGE = 1000;

export class KnownOutcomes {
  /** What was read from receipts that the index knew only by name, for its next update. */
  readonly details: IndexRow[] = [];
  readonly #dataset: Dataset;
  readonly #states: SourceStateIndex;
  readonly #options: Abortable;
  #published: IdSet | undefined;
  #refusalReader: Promise<RefusalReader> | undefined;

  constructor(dataset: Dataset, states: SourceStateIndex, { signal }: Abortable) {
    this.#dataset = dataset;
    this.#states = states;
    this.#options = { signal };
  }

  /**
   * Pairs each source with its outcome, if that can be known. On S3 the first finished sources are held back, until it is
   * clear whether one listing of the output costs less than a request for each of them.
   */
  async *attach(
    sources: AsyncIterable<DiscoveredSource>,
    retry: boolean | undefined,
  ): AsyncGenerator<{ found: DiscoveredSource; known?: KnownOutcome }> {
    const { ledger, contract } = this.#dataset;
    const loads = this.#states.records.receipts.size + this.#states.decisions.inForce("reload").length;
    const pages = Math.ceil((loads * (contract.tables.length + 2)) / KEYS_PER_PAGE);
    const held: { found: DiscoveredSource; known: KnownOutcome }[] = [];
    for await (const found of sources) {
      if (isDue(found, retry)) yield { found };
      else if (found.state === "quarantined") yield { found, known: () => this.#readRefusal(found) };
      else if (found.state !== "finished") yield { found };
      else {
        held.push({ found, known: () => this.#readFinished(found) });
        if (ledger.store.kind === "s3" && held.length > pages) this.#published ??= await this.#listPublished();
        if (ledger.store.kind === "folder" || this.#published) yield* held.splice(0);
      }
    }
    yield* held;
  }

  async #readFinished({ job }: DiscoveredSource): Promise<LoadOutcome | undefined> {
    const { records, decisions } = this.#states;
    const { loads, receipts } = this.#dataset.ledger;
    const entry = records.bySource(job.source.id)!;
    if (decisions.withdrawalOf(entry) === "erased") return ERASED;
    const reload = decisions.replacementFor(entry);
    const ref = reload ?? entry;
    if (!(await this.#isPublished(ref))) return undefined;
    let counts = reload?.counts ?? records.counts(entry);
    if (!counts) {
      const receipt = await unlessDamaged(receipts.read(entry, this.#options));
      if (!receipt) return undefined;
      this.details.push(receiptRow(receipt));
      counts = receipt.manifest.counts;
    }
    return { status: "unchanged", load: ref.load, output: loads.url(ref), counts };
  }

  async #readRefusal(found: DiscoveredSource & { state: "quarantined" }): Promise<LoadOutcome | undefined> {
    const { id, source } = found.job;
    const entry = this.#states.quarantined.get(source.id)?.refusals.at(-1);
    this.#refusalReader ??= this.#dataset.ledger.refusalCache.reader(this.#states.quarantined.size, this.#options);
    const record = entry && (await unlessDamaged((await this.#refusalReader)(entry)));
    if (!record) return undefined;
    const { error, problems, counts } = record;
    return { status: "quarantined", id, error, problems, counts, ...(found.isCorrected && { corrected: true }) };
  }

  async #isPublished(ref: LoadRef): Promise<boolean> {
    return this.#published?.has(ref.load) ?? this.#dataset.ledger.loads.isPublished(ref, this.#options);
  }

  async #listPublished(): Promise<IdSet> {
    const published = new IdSet();
    for await (const load of this.#dataset.ledger.loads.listPublished(this.#states.version, this.#options)) {
      published.add(load);
    }
    return published;
  }
}
