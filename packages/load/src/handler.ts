/** Loads one source, in the seven steps of docs/guarantees.md. It is idempotent, and may be interrupted at any point. */
import type { FileProblem } from "#convert";
import { type Job, jobFor } from "#discover";
import { type KeyHistory, keyHash, type Manifest, type Receipt, type ReceiptEntry, readKeyHistory } from "#ledger";
import { LoadError } from "#runner";
import { validateJob } from "./admit.ts";
import { archiveSource } from "./archive.ts";
import { type ValidCandidate, withCandidate } from "./candidate.ts";
import { type Commit, commitBundle, finishExistingClaim, finishIfErased, readOwnClaim } from "./commit.ts";
import { linkUncompared } from "./compare.ts";
import { type Attempt, type LoadContext, startAttempt } from "./context.ts";
import { copyCarriedOriginals, findArchivedSource } from "./copies.ts";
import { findFixesToLoadFirst } from "./fix-order.ts";
import { checkUnchanged } from "./misfit.ts";
import { loadNewSource } from "./new-source.ts";
import { leaveFullNote, leaveNote } from "./note.ts";
import { buildReceipt } from "./receipt.ts";
import { ERASED, type LoadOutcome } from "./result.ts";

export async function loadSource(context: LoadContext, job: Job): Promise<LoadOutcome> {
  const { dataset } = context;
  validateJob({ dataset, job });
  const attempt = await startAttempt(context, job);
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

async function runSteps(start: Attempt): Promise<LoadOutcome> {
  const { dataset } = start;
  const { claims, contracts, loads, receipts } = dataset.ledger;

  // 1. A source with a receipt is finished, unless its load has been deleted.
  const { own, history } = await readReceipts(start);
  const existing = own && (await receipts.read(own, start));
  const finished = existing && (await checkStillFinished(start, existing));

  // A job may have waited through a correction of the contract, so the newest revision judges it.
  const isJudged = !finished || history.deliveries.length > 1;
  const job = {
    ...start.job,
    revision: isJudged ? await contracts.readNewestRevision(start.job, start) : start.job.revision,
  };
  const attempt = { ...start, job, newLinks: [], refusals: [] };
  const fixes = existing ? undefined : await findFixesToLoadFirst(attempt);
  for (const source of fixes?.first ?? []) await runSteps({ ...attempt, job: jobFor(job, source) });
  if (fixes?.instead) return runSteps({ ...attempt, job: jobFor(job, fixes.instead) });

  // 2 to 5. Convert, commit and publish, or finish what was committed before.
  const commit =
    finished ??
    (await resumeClaim(attempt)) ??
    (await (existing ? rebuild(attempt, existing) : loadNewSource(attempt, history)));
  if ("status" in commit) {
    await leaveNote(attempt, history);
    return commit;
  }

  // 6. Write the receipt and the note, and only then delete the claim. Until then, discovery finds the source by it.
  const receipt = existing ?? (await buildReceipt(attempt, commit, history));
  if (!existing) await receipts.create(receipt, attempt);
  const conflict = own && (await recheck(attempt, history, own));
  await (existing ? leaveFullNote(attempt, receipt) : leaveNote(attempt, history, receipt));
  if (commit.claim) await claims.delete(commit.claim, attempt);

  // 7. Archive. A job of an earlier version leaves its source in the input, for the config's version to load.
  if (!attempt.earlierReceipt && job.version >= dataset.contract.version) {
    await copyCarriedOriginals(attempt, receipt, history);
    await archiveSource(attempt, receipt, commit.erased);
  }

  if (commit.erased) return ERASED;
  const { manifest } = commit;
  if (conflict) return { status: "quarantined", id: job.id, error: conflict, problems: [], counts: null };
  const status = finished ? "unchanged" : existing || receipt.outcome === "loaded" ? "loaded" : "duplicate";
  return { status, load: manifest.load, output: loads.url(manifest), counts: manifest.counts };
}

/** The receipts and links of the source's key, and its own receipt among them. */
async function readReceipts(attempt: Attempt): Promise<{ history: KeyHistory; own: ReceiptEntry | undefined }> {
  const { version, source } = attempt.job;
  const history = await readKeyHistory(attempt.dataset.ledger, version, keyHash(source.key), attempt);
  return { history, own: history.receipts.find(({ sourceId }) => sourceId === source.id) };
}

async function checkStillFinished(attempt: Attempt, receipt: Receipt): Promise<Commit | undefined> {
  const erasure = await finishIfErased(attempt, receipt.manifest, attempt.decisions);
  if (erasure) return erasure;
  const manifest = await readCurrentManifest(attempt, receipt);
  if (!(await attempt.dataset.ledger.loads.isPublished(manifest, attempt))) return undefined;
  return { manifest, claim: await readOwnClaim(attempt, receipt.manifest) };
}

/** Once a load has been reloaded, its replacement is the one that must exist. */
async function readCurrentManifest(attempt: Attempt, { manifest }: Receipt): Promise<Manifest> {
  const reload = attempt.decisions.replacementFor(manifest);
  return reload ? attempt.dataset.ledger.decisions.readManifest(reload.decision, attempt) : manifest;
}

/** A claim holds the whole load, so finishing one needs neither the source nor a conversion. */
async function resumeClaim(attempt: Attempt): Promise<Commit | undefined> {
  const { version, claim: load } = attempt.job;
  const claim = load === undefined ? undefined : await attempt.dataset.ledger.claims.read({ version, load }, attempt);
  if (claim?.source.id !== attempt.job.source.id) return undefined;
  const commit =
    (await finishIfErased(attempt, claim.manifest)) ?? (await finishExistingClaim(attempt, claim.manifest));
  return commit && { ...commit, source: claim.source };
}

/** Converts and commits a finished source again, because its load has been deleted. */
async function rebuild(attempt: Attempt, receipt: Receipt): Promise<Commit> {
  return withCandidate(attempt, await readCurrentManifest(attempt, receipt), async (candidate) => {
    const { bundle } = candidate as ValidCandidate;
    return (await finishIfErased(attempt, bundle.manifest)) ?? commitBundle(attempt, bundle, { isRebuild: true });
  });
}

/** Two deliveries that loaded at the same time were not compared then. This one may prove to be a conflict. */
async function recheck(attempt: Attempt, history: KeyHistory, own: ReceiptEntry): Promise<FileProblem | undefined> {
  if (history.deliveries.length < 2 || history.ownerOf(own.load)) return undefined;
  if (!(await checkUnchanged(attempt, history, own))) return undefined;
  return checkUnchanged(attempt, await linkUncompared(attempt, history), own);
}
