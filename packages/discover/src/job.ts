import { jobId, type QuarantinedSource, type Source } from "#ledger";

/** Everything that a worker needs to load one source, as plain JSON. */
export interface Job {
  /** `<source id>-v<version>`: unique across datasets and versions, and the same under every revision. */
  readonly id: string;
  readonly dataset: string;
  readonly version: number;
  /** The revision under which it was enqueued. The newest one judges it when it starts. */
  readonly revision: number;
  readonly source: Source;
  /** The load of a claim that a dead worker left for this source. It can be finished even if the source has gone. */
  readonly claim?: string;
  /** Set if the job is only to see whether the source holds fixed rejects. This is its outcome if it does not. */
  readonly unlessFix?: {
    readonly status: "waiting" | "unmatched";
    readonly reason: string;
    /** The source waits only for a checksum. That may come while the job is queued, so the worker looks again. */
    readonly isForChecksum?: true;
  };
}

/** A source, with its job and its state. */
export type DiscoveredSource = { readonly url: string; readonly job: Job } & (
  | { readonly state: "pending" | "finished" | "ignored" }
  | ({ readonly state: "quarantined" } & Pick<QuarantinedSource, "isCorrected" | "isDue">)
  | { readonly state: "waiting" | "unmatched" | "ignored"; readonly reason: string }
);

/** Whether a source's job is to be run. With `retry`, that includes quarantined sources that nothing has corrected. */
export function isDue(found: DiscoveredSource, retry = false): boolean {
  if (found.state === "quarantined") return found.isDue || (retry && !found.isCorrected);
  return found.state === "pending" || found.job.unlessFix !== undefined;
}

export function jobFor(contract: Pick<Job, "dataset" | "version" | "revision">, source: Source): Job {
  const { dataset, version, revision } = contract;
  return { id: jobId(source.id, version), dataset, version, revision, source };
}
