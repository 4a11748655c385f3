import { type Dataset, urlOf } from "#dataset";
import type { Claim, Source, SourceStateIndex } from "#ledger";
import { type DiscoveredSource, jobFor } from "./job.ts";

/** Gives each source that one discovery meets its job and its state. */
export class SourceClassifier {
  readonly dataset: Dataset;
  readonly #states: SourceStateIndex;
  /** By job id, the claims whose sources have not been met yet. */
  readonly #unmetClaims: Map<string, Claim>;

  constructor(dataset: Dataset, states: SourceStateIndex) {
    this.dataset = dataset;
    this.#states = states;
    this.#unmetClaims = new Map(states.claims);
  }

  /** Classifies a source that the ledger has a record of. Returns undefined for a new one. */
  known(source: Source): DiscoveredSource | undefined {
    const state = this.#states.stateOf(source.id, this.dataset.settings.archive !== null);
    if (state === "new") return undefined;
    const pending = this.pending(source);
    const claim = this.#unmetClaims.get(pending.job.id);
    this.#unmetClaims.delete(pending.job.id);
    return claim ? this.#finishing(claim) : { ...pending, state };
  }

  pending(source: Source): DiscoveredSource & { state: "pending" } {
    return { state: "pending", url: urlOf(this.dataset, source), job: jobFor(this.dataset.contract, source) };
  }

  skipped(source: Source, state: "waiting" | "unmatched", reason: string): DiscoveredSource {
    return { ...this.pending(source), state, reason };
  }

  /** The jobs for claims whose sources have left the input, or that belong to other versions. */
  unmetClaims(): DiscoveredSource[] {
    return Array.from(this.#unmetClaims.values(), (claim) => this.#finishing(claim));
  }

  #finishing({ source, manifest }: Claim): DiscoveredSource {
    return { ...this.pending(source), job: { ...jobFor(manifest, source), claim: manifest.load } };
  }
}
