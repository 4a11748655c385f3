import type { Budget } from "#contract";
import type { RejectsOwner } from "#convert/sampling";
import type { Dataset } from "#dataset";
import type { Job } from "#discover";
import { type DecisionIndex, type DeliveryRule, deliveryRuleOf, type IndexRow, type Link, type Receipt } from "#ledger";
import type { ProgressOptions, Runner, StoredFile } from "#runner";
import type { FileChecksum } from "./checksum.ts";

export interface LoadOptions extends ProgressOptions {
  /** Overrides the contract's `max_bad` for this source. */
  readonly maxBad?: Budget | undefined;
  /** An operator has replayed this source, so it loads even if it may be only a part of a batch or of a file. */
  readonly isReplay?: boolean | undefined;
  /** Copies of the source's files, to read instead of the input. */
  readonly copies?: readonly StoredFile[] | undefined;
  /** When those copies are in the archive: the source's receipt in the earlier version that archived them. */
  readonly earlierReceipt?: Receipt | undefined;
}

/** What every step of loading needs. It has the abort signal, so it is also passed as the options of each request. */
export interface LoadContext extends LoadOptions {
  readonly dataset: Dataset;
  readonly runner: Runner;
}

/** One try at one job. */
export interface Attempt extends LoadContext {
  readonly job: Job;
  /** The operators' decisions when the attempt started. */
  readonly decisions: DecisionIndex;
  /** For its note to the index: the links that it has written, and its key's quarantine records that it has met. */
  readonly newLinks: Link[];
  readonly refusals: IndexRow[];
  /** The load that the source's marks name, if it is known to hold fixed rejects. */
  readonly owner?: RejectsOwner | null | undefined;
  /** For each file of a new source, the checksum that it must fit, if any. */
  readonly checksums?: readonly (FileChecksum | undefined)[] | undefined;
}

export async function startAttempt(context: LoadContext, job: Job): Promise<Attempt> {
  return {
    ...context,
    job,
    newLinks: [],
    refusals: [],
    decisions: await context.dataset.ledger.readDecisions(context),
  };
}

export async function readDeliveryRule({ dataset, job, signal }: Attempt): Promise<DeliveryRule> {
  return deliveryRuleOf((await dataset.ledger.contracts.read(job.version, job.revision, { signal })).contract);
}
