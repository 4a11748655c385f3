import { type Dataset, urlOf } from "#dataset";
import { arrivalOf, jobId, type Source, type SourceStateIndex } from "#ledger";
import { type DiscoveredSource, type Job, jobFor } from "./job.ts";
import { hasReadableFormat } from "./matching.ts";

const REPLACED = "a later delivery of its key has replaced it";

/** Gives each source that one discovery finds its job and its state. */
export class SourceClassifier {
  readonly dataset: Dataset;
  readonly states: SourceStateIndex;
  /** The jobs that must run even if their sources have left the input, until those sources are listed. */
  readonly #unlisted = new Map<string, Job>();

  constructor(dataset: Dataset, states: SourceStateIndex) {
    this.dataset = dataset;
    this.states = states;
    for (const { sourceId, conflict, isDue } of states.quarantined.values()) {
      if (conflict && isDue)
        this.#unlisted.set(jobId(sourceId, states.version), jobFor(dataset.contract, conflict.receipt.source));
    }
    for (const [id, { manifest, source }] of states.claims) {
      this.#unlisted.set(id, { ...jobFor(manifest, source), claim: manifest.load });
    }
  }

  /** Classifies a source that the ledger has a record of. Returns undefined for a new one. */
  known(source: Source, awaitsArchive = this.dataset.settings.archive !== null): DiscoveredSource | undefined {
    const state = this.states.stateOf(source.id, awaitsArchive);
    if (state === "new") return undefined;
    const { url, job } = this.pending(source);
    const found = { url, job: this.#unlisted.get(job.id) ?? job };
    this.#unlisted.delete(job.id);
    if (state === "replaced") return { ...found, state: "ignored", reason: REPLACED };
    if (state !== "quarantined") return { ...found, state };
    const { isCorrected, isDue } = this.states.quarantined.get(source.id)!;
    return { ...found, state, isCorrected, isDue };
  }

  /** Classifies a file of a dataset of batches that is known to hold fixed rejects, and so is no part of any batch. */
  knownAlone(source: Source): DiscoveredSource | undefined {
    return this.states.isRecordedAlone(source) ? this.known(source) : undefined;
  }

  pending(source: Source): DiscoveredSource & { state: "pending" } {
    return { state: "pending", url: urlOf(this.dataset, source), job: jobFor(this.dataset.contract, source) };
  }

  skipped(source: Source, state: "waiting" | "unmatched", reason: string): DiscoveredSource {
    return { ...this.pending(source), state, reason };
  }

  /** Like `skipped`, but the source first gets one job, which loads it if it turns out to hold fixed rejects. */
  skippedUnlessFix(source: Source, state: "waiting" | "unmatched", reason: string): DiscoveredSource {
    const found = this.skipped(source, state, reason);
    const mayBeFix =
      this.states.mayBeFix(source.id) && source.files.some(({ key }) => hasReadableFormat(this.dataset.contract, key));
    return mayBeFix ? { ...found, job: { ...found.job, unlessFix: { status: state, reason } } } : found;
  }

  /**
   * The claims and the uncompared loads whose sources have left the input, or that belong to other versions. With
   * `before`, only the earlier deliveries of that source's key, which must be finished first.
   */
  takeUnlisted(before?: Source): DiscoveredSource[] {
    const jobs = [...this.#unlisted.values()].filter(
      ({ source }) => !before || (source.key === before.key && arrivalOf(source) < arrivalOf(before)),
    );
    for (const { id } of jobs) this.#unlisted.delete(id);
    return jobs.map((job) => ({ ...this.pending(job.source), job }));
  }
}
