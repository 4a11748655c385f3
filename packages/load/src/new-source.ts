/** Steps 2 to 5 for a source that has no receipt: converts it, and then commits it, quarantines it or skips it. */
import type { FileProblem } from "#convert";
import type { KeyHistory, Manifest, ReceiptEntry } from "#ledger";
import { checkStillDue } from "./admit.ts";
import { type Candidate, withCandidate } from "./candidate.ts";
import { type Commit, commitBundle, finishExistingClaim, finishIfErased } from "./commit.ts";
import { changedFileError, createLinks, findConflict, IGNORED, linkGrowth, linkIfRepeated } from "./compare.ts";
import type { Attempt } from "./context.ts";
import { findCarriedFiles, inputFiles } from "./copies.ts";
import { OwnerUnavailable, readOwner } from "./fixes.ts";
import { type Neighbours, readNeighbours } from "./neighbours.ts";
import { quarantine } from "./quarantine.ts";
import type { Quarantined, Skipped } from "./result.ts";
import { endsMidRecordAside } from "./set-aside.ts";

type Outcome = Commit | Quarantined | Skipped;

export async function loadNewSource(attempt: Attempt, history: KeyHistory): Promise<Outcome> {
  const { dataset, job, decisions } = attempt;
  if (decisions.isErased(job.source.id)) return { status: "ignored", reason: "it was erased" };
  const objection = await checkStillDue(attempt, history);
  if (objection && "code" in objection) return quarantine(attempt, { error: objection }, null);

  // Fixed rejects load under any name, so a file that would be skipped is first opened to see whether it holds some.
  const { contract } = await dataset.ledger.contracts.read(job.version, job.revision, attempt);
  const [file] = attempt.copies ?? inputFiles(dataset, job.source);
  const owner = objection && file!.table === undefined ? await readOwner(attempt, contract, file!) : null;
  if (objection && !owner) {
    if (job.unlessFix) await createLinks(attempt, [{ kind: "ordinary", source: job.source.id }]);
    return objection;
  }

  const neighbours = await readNeighbours(attempt, history);
  if (await linkIfRepeated(attempt, neighbours)) return IGNORED;
  const copies = attempt.copies ?? (await findCarriedFiles(attempt, history));
  try {
    // 2. Stream the source once, into Parquet files in scratch.
    return await withCandidate({ ...attempt, copies, owner }, undefined, (candidate) =>
      decide(attempt, neighbours, candidate),
    );
  } catch (error) {
    if (error instanceof OwnerUnavailable) return { status: "waiting", reason: error.message };
    throw error;
  }
}

async function decide(attempt: Attempt, neighbours: Neighbours, candidate: Candidate): Promise<Outcome> {
  if ("refusal" in candidate && !candidate.manifest) return quarantine(attempt, candidate.refusal, null);
  const manifest = candidate.manifest!;
  const hashes = manifest.sources.map(({ sha256 }) => sha256);
  if (await linkIfRepeated(attempt, neighbours, hashes)) return IGNORED;
  const error = (await linkToKey(attempt, neighbours, manifest)) ?? (await checkNotTail(attempt, neighbours, manifest));

  // 3 to 5. Unless the load is erased or published: claim it, look again, and publish the claim.
  const erasure = await finishIfErased(attempt, manifest);
  if (erasure) return { ...erasure, isExempt: neighbours.isExempt };
  if ("bundle" in candidate && error) {
    const sizes = manifest.sources.map(({ size }) => size!);
    return quarantine(attempt, { error, hashes, sizes }, manifest.load);
  }
  // If this revision refuses the source, a worker with another revision may have committed it already.
  const commit = await ("bundle" in candidate
    ? commitBundle(attempt, candidate.bundle)
    : finishExistingClaim(attempt, manifest));
  if (commit) return { ...commit, isExempt: neighbours.isExempt };
  return quarantine(attempt, (candidate as Extract<Candidate, { refusal: unknown }>).refusal, manifest.load);
}

/** Writes the source's links, and gives the reason why it must not load beside its key's other deliveries, if any. */
async function linkToKey(
  attempt: Attempt,
  neighbours: Neighbours,
  manifest: Manifest,
): Promise<FileProblem | undefined> {
  const { source } = attempt.job;
  const { load, fixes, sources, counts } = manifest;
  if (fixes) {
    await createLinks(attempt, [{ kind: "fixes", load, earlier: fixes.load }]);
    return undefined;
  }
  const content = { source, hashes: sources.map(({ sha256 }) => sha256), size: sources[0]!.size, records: counts.read };
  const history = await linkGrowth(attempt, neighbours, content, load);
  const { position, isExempt } = neighbours;
  const receipt = { ...position, object: "", load, outcome: "loaded", isChecked: !isExempt } as ReceiptEntry;
  const conflict = await findConflict(attempt, history, receipt);
  return conflict && changedFileError(source, conflict);
}

/**
 * A writer that opens its path again after the file was archived makes a new file of the rest. If the format has a
 * header, that file is refused for the lack of one. If not, the only sign is the record that was cut in two.
 */
async function checkNotTail(
  attempt: Attempt,
  { earlier }: Neighbours,
  { counts, dialect }: Manifest,
): Promise<FileProblem | undefined> {
  const { key } = attempt.job.source;
  const isSuspect = earlier.length > 0 && counts.quarantined > 0 && !dialect?.header_line && !attempt.isReplay;
  if (!isSuspect || !(await endsMidRecordAside(attempt.dataset, key, attempt))) return undefined;
  const summary = `${key} may be the rest of the last file of that name, which ended in the middle of a record.`;
  return {
    code: "split_file",
    message: `${summary} If so, deliver the whole file again. If not, replay this one.`,
    summary,
    file: key,
  };
}
