/** Loads one source, in the seven steps of docs/guarantees.md. It is idempotent, and may be interrupted at any point. */
import { keyHash, type Manifest, type Receipt, type ReceiptEntry, readKeyReceipts } from "#ledger";
import { LoadError } from "#runner";
import { checkStillDue, validateJob } from "./admit.ts";
import { archiveSource } from "./archive.ts";
import { withCandidate } from "./candidate.ts";
import { type Commit, commitBundle, finishExistingClaim, finishIfErased, readOwnClaim } from "./commit.ts";
import type { Attempt } from "./context.ts";
import { findArchivedSource } from "./copies.ts";
import { quarantine } from "./quarantine.ts";
import { buildReceipt } from "./receipt.ts";
import type { LoadOutcome, Quarantined, Skipped } from "./result.ts";

export async function loadSource(attempt: Attempt): Promise<LoadOutcome> {
  validateJob(attempt);
  const { dataset, job } = attempt;
  try {
    // A claim may have been left by a backfill, whose source is in the archive.
    return await runSteps({ ...attempt, ...(job.claim ? await findArchivedSource(dataset, job, attempt) : {}) });
  } catch (error) {
    if (!(error instanceof LoadError && error.failure.code === "gone")) throw error;
    // The source may have been archived by an earlier version, or by another worker since step 1.
    const archived = await findArchivedSource(dataset, job, attempt);
    if (archived || (await readReceipts(attempt)).own) return runSteps({ ...attempt, ...archived });
    throw error;
  }
}

async function runSteps(attempt: Attempt): Promise<LoadOutcome> {
  const { dataset, job } = attempt;
  const { claims, loads, receipts } = dataset.ledger;

  // 1. A source with a receipt is finished, unless its load has been deleted.
  const { own, ofKey } = await readReceipts(attempt);
  const existing = own && (await receipts.read(own, attempt));
  const finished = existing && (await checkStillFinished(attempt, existing));

  // 2 to 5. Convert, commit and publish, or finish what was committed before.
  const commit = finished ?? (await resumeClaim(attempt)) ?? (await convertAndCommit(attempt, ofKey, existing));
  if ("status" in commit) return commit;

  // 6. Write the receipt, and only then delete the claim. Until then, the claim is the only record of this source.
  const receipt = existing ?? (await buildReceipt(attempt, commit, ofKey));
  if (!existing) await receipts.create(receipt, attempt);
  if (commit.claim) await claims.delete(commit.claim, attempt);

  // 7. Archive. A job of an earlier version leaves its source in the input, for the config's version to load.
  const isInInput = !attempt.earlierReceipt;
  if (isInInput && job.version >= dataset.contract.version) await archiveSource(attempt, receipt, commit.erased);

  if (commit.erased) return { status: "ignored", reason: "its load was erased" };
  const { manifest } = commit;
  const status = finished ? "unchanged" : existing || receipt.outcome === "loaded" ? "loaded" : "duplicate";
  return { status, load: manifest.load, output: loads.url(manifest), counts: manifest.counts };
}

/** The receipts under the source's key, oldest first, and its own among them. */
async function readReceipts(attempt: Attempt): Promise<{ ofKey: ReceiptEntry[]; own: ReceiptEntry | undefined }> {
  const { version, source } = attempt.job;
  const ofKey = await readKeyReceipts(attempt.dataset.ledger, version, keyHash(source.key), attempt);
  return { ofKey, own: ofKey.find(({ sourceId }) => sourceId === source.id) };
}

async function checkStillFinished(attempt: Attempt, receipt: Receipt): Promise<Commit | undefined> {
  const erasure = await finishIfErased(attempt, receipt.manifest);
  if (erasure) return erasure;
  const manifest = await readCurrentManifest(attempt, receipt);
  if (!(await attempt.dataset.ledger.loads.isPublished(manifest, attempt))) return undefined;
  return { manifest, claim: await readOwnClaim(attempt, receipt.manifest) };
}

/** Once a load has been reloaded, its replacement is the one that must exist. */
async function readCurrentManifest(attempt: Attempt, { manifest }: Receipt): Promise<Manifest> {
  return (await attempt.dataset.ledger.readDecisions(attempt)).replacementFor(manifest) ?? manifest;
}

/** A claim holds the whole load, so finishing one needs neither the source nor a conversion. */
async function resumeClaim(attempt: Attempt): Promise<Commit | undefined> {
  const { version, claim: load } = attempt.job;
  const claim = load === undefined ? undefined : await attempt.dataset.ledger.claims.read({ version, load }, attempt);
  if (claim?.source.id !== attempt.job.source.id) return undefined;
  return (await finishIfErased(attempt, claim.manifest)) ?? finishExistingClaim(attempt, claim.manifest);
}

/** With an `existing` receipt, this rebuilds a load that has been deleted. */
async function convertAndCommit(
  attempt: Attempt,
  receipts: readonly ReceiptEntry[],
  existing: Receipt | undefined,
): Promise<Commit | Quarantined | Skipped> {
  const skipped = existing ? undefined : await checkStillDue(attempt, receipts);
  if (skipped) return skipped;

  // 2. Stream the source once, into Parquet files in scratch.
  return withCandidate(attempt, existing && (await readCurrentManifest(attempt, existing)), async (candidate) => {
    // 3 to 5. Unless the load is erased or published: claim it, look again, and publish the claim.
    const erasure = candidate.manifest && (await finishIfErased(attempt, candidate.manifest));
    if (erasure) return erasure;
    if ("bundle" in candidate) return commitBundle(attempt, candidate.bundle, { isRebuild: existing !== undefined });
    // This revision refuses the source, but a worker with another revision may have committed it already.
    const commit = candidate.manifest && (await finishExistingClaim(attempt, candidate.manifest));
    return commit ?? quarantine(attempt, candidate.refusal, candidate.manifest?.load ?? null);
  });
}
