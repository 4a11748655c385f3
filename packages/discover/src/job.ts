import { jobId, type Source } from "#ledger";

/** Everything that a worker needs to load one source, as plain JSON. */
export interface Job {
  /** `<source id>-v<version>`: unique across datasets and versions, and the same under every revision. */
  readonly id: string;
  readonly dataset: string;
  readonly version: number;
  /** The registered revision that judges the source. */
  readonly revision: number;
  readonly source: Source;
  /** The load of a claim that a dead worker left for this source. It can be finished even if the source has gone. */
  readonly claim?: string;
}

/** A source, with its job and its state. */
export type DiscoveredSource = { readonly url: string; readonly job: Job } & (
  | { readonly state: "pending" | "finished" | "quarantined" | "ignored" }
  | { readonly state: "waiting" | "unmatched"; readonly reason: string }
);

export function jobFor(contract: Pick<Job, "dataset" | "version" | "revision">, source: Source): Job {
  const { dataset, version, revision } = contract;
  return { id: jobId(source.id, version), dataset, version, revision, source };
}
