/** Steps 2 to 5 for a source that has no receipt: converts it, and then commits it, quarantines it or skips it. */
import { digestsOf, type KeyHistory, type Manifest, type Source } from "#ledger";
import { checkStillDue } from "./admit.ts";
import { type Candidate, withCandidate } from "./candidate.ts";
import { type Commit, commitBundle, finishExistingClaim, finishIfErased } from "./commit.ts";
import { createLinks, IGNORED, linkDamagedCopies, linkGrowth, linkIfRepeated } from "./compare.ts";
import type { Attempt } from "./context.ts";
import { findCarriedFiles, inputFiles } from "./copies.ts";
import { OwnerUnavailable, readOwner } from "./fixes.ts";
import { findMisfit } from "./misfit.ts";
import { contentOf, type Neighbours, readNeighbours } from "./neighbours.ts";
import { quarantine } from "./quarantine.ts";
import type { Quarantined, Skipped } from "./result.ts";
import { prepareVerification } from "./verify-source.ts";

type Outcome = Commit | Quarantined | Skipped;

export async function loadNewSource(attempt: Attempt, history: KeyHistory): Promise<Outcome> {
  const { dataset, job, decisions } = attempt;
  if (decisions.isErased(job.source.id)) return { status: "ignored", reason: "it was erased" };
  const objection = await checkStillDue(attempt, history);
  if (objection && "code" in objection) {
    const isIgnored = await linkIfRepeated(attempt, await readNeighbours(attempt, history));
    return isIgnored ? IGNORED : quarantine(attempt, { error: objection }, null);
  }

  const neighbours = objection ? undefined : await readNeighbours(attempt, history);
  const verification = neighbours && (await prepareVerification(attempt, neighbours));
  const skipped = verification?.reason ? ({ status: "waiting", reason: verification.reason } as const) : objection;

  // Fixed rejects load under any name and with no checksum, so a file that would be skipped is first opened to see
  // whether it holds some.
  const { contract } = await dataset.ledger.contracts.read(job.version, job.revision, attempt);
  const [file] = attempt.copies ?? inputFiles(dataset, job.source);
  const owner = skipped && file!.table === undefined ? await readOwner(attempt, contract, file!) : null;
  async function skip(): Promise<Skipped> {
    if (job.unlessFix) await createLinks(attempt, [{ kind: "ordinary", source: job.source.id }]);
    return skipped!;
  }
  if (skipped && !owner) return skip();

  const others = neighbours ?? (await readNeighbours(attempt, history));
  if (await linkIfRepeated(attempt, others)) return IGNORED;
  const copies = attempt.copies ?? (await findCarriedFiles(attempt, history));
  const { source = job.source, checksums } = verification ?? {};
  try {
    // 2. Stream the source once, into Parquet files in scratch.
    return await withCandidate(
      { ...withSource(attempt, source), copies, owner, checksums },
      undefined,
      async (candidate) => {
        const outcome = await decide(withSource(attempt, candidate.source), others, candidate);
        return "status" in outcome ? outcome : { ...outcome, source: candidate.source };
      },
    );
  } catch (error) {
    if (!(error instanceof OwnerUnavailable)) throw error;
    if (skipped && error.isUnknown) return skip();
    const { message } = error.failure;
    return quarantine(attempt, { error: { code: "bad_rejects", message, summary: message } }, null);
  }
}

function withSource(attempt: Attempt, source: Source): Attempt {
  return { ...attempt, job: { ...attempt.job, source } };
}

async function decide(attempt: Attempt, neighbours: Neighbours, candidate: Candidate): Promise<Outcome> {
  if ("refusal" in candidate && !candidate.manifest) return quarantine(attempt, candidate.refusal, null);
  const manifest = candidate.manifest!;
  const hashes = digestsOf(manifest).map(({ sha256 }) => sha256);
  if (await linkIfRepeated(attempt, neighbours, hashes)) return IGNORED;
  // Bytes that do not fit their checksum are no duplicate and no stage of another file, whatever has loaded.
  if ("refusal" in candidate && candidate.refusal.error.code === "bad_checksum") {
    return quarantine(attempt, candidate.refusal, manifest.load);
  }
  await linkDamagedCopies(attempt, neighbours);
  const history = await linkToKey(attempt, neighbours, manifest);
  const { isExempt } = neighbours;

  // 3 to 5. Unless the load is erased or published: claim it, look again, and publish the claim.
  const erasure = await finishIfErased(attempt, manifest);
  if (erasure) return { ...erasure, isExempt };
  if ("refusal" in candidate) {
    // A worker with another revision may have committed it already.
    const commit = await finishExistingClaim(attempt, manifest);
    return commit ? { ...commit, isExempt } : quarantine(attempt, candidate.refusal, manifest.load);
  }
  const error = await findMisfit(attempt, neighbours, history, candidate);
  if (!error) return { ...(await commitBundle(attempt, candidate.bundle)), isExempt };
  return quarantine(attempt, { error, hashes, sizes: digestsOf(manifest).map(({ size }) => size!) }, manifest.load);
}

/** Writes the source's links. Gives the history of its key with those links. */
async function linkToKey(attempt: Attempt, neighbours: Neighbours, manifest: Manifest): Promise<KeyHistory> {
  const { load, fixes } = manifest;
  if (!fixes) return linkGrowth(attempt, neighbours, contentOf(attempt.job.source, manifest), load);
  return neighbours.histories[0]!.with([], await createLinks(attempt, [{ kind: "fixes", load, earlier: fixes.load }]));
}
