/**
 * Reloading: converts a load's source again under a newer revision. The new load is committed like any other, under a
 * hash of its own. One decision then makes it replace the old load, so readers always see exactly one of the two.
 */
import { jobFor, matchKey } from "#discover";
import { bundleOf, type LoadRef, type Manifest, type ReceiptEntry, reloadHash } from "#ledger";
import { LoadError } from "#runner";
import { withCandidate } from "./candidate.ts";
import { commitBundle, finishExistingClaim } from "./commit.ts";
import { type LoadContext, startAttempt } from "./context.ts";
import { withAnyCopy } from "./copies.ts";
import { checkKeysFit } from "./fixed-keys.ts";
import { requireSameBytes, requireSameMembers } from "./manifest-sources.ts";
import { checkMarksFit } from "./numbering.ts";
import { withoutValues } from "./quarantine.ts";
import { requireNotErased } from "./rebuild.ts";
import type { Quarantined } from "./result.ts";

export type ReloadOutcome =
  | { readonly status: "reloaded" | "unchanged"; readonly manifest: Manifest }
  | ({ readonly status: "refused" } & Pick<Quarantined, "error" | "problems" | "counts">);

/** `deliveries` are the receipts of one load in one version. */
export async function reloadLoad(
  context: LoadContext,
  deliveries: readonly ReceiptEntry[],
  revision: number,
): Promise<ReloadOutcome> {
  const { ledger } = context.dataset;
  const original = deliveries[0]!;
  await requireNotErased(context, original);
  const finishedOne = await finishReloads(context, original);
  const current = await ledger.readCurrentManifest(original, await ledger.readDecisions(context), context);
  if (current.revision >= revision) return { status: finishedOne ? "reloaded" : "unchanged", manifest: current };

  const { contract } = await ledger.contracts.read(original.version, revision, context);
  return withAnyCopy(context, deliveries, { ...current, revision }, (attempt) => {
    const { fixes } = current;
    for (const { key } of fixes ? [] : attempt.job.source.files) {
      const match = matchKey(contract, key);
      if (match.kind !== "unmatched") continue;
      const message = `Revision ${revision} does not take ${key}: ${match.reason}.`;
      throw new LoadError({ kind: "refused", code: "unmatched", message });
    }
    return withCandidate<ReloadOutcome>(
      { ...attempt, owner: fixes && { load: fixes.marked_load, table: fixes.table } },
      undefined,
      async (candidate) => {
        if (candidate.manifest) requireSameMembers(candidate.manifest, current);
        const hashes = candidate.manifest?.sources.map(({ sha256 }) => sha256);
        if (hashes) requireSameBytes(hashes, current);
        if ("refusal" in candidate) {
          const { error, problems, counts } = candidate.refusal;
          return { status: "refused", error, problems: withoutValues(problems), counts };
        }
        const error =
          (await checkMarksFit(attempt, original, candidate.manifest)) ??
          (await checkKeysFit(attempt, [original.load], candidate.bundle));
        if (error) return { status: "refused", error, problems: [], counts: null };
        await requireNotErased(context, original);
        const manifest = { ...candidate.manifest, load: reloadHash(original.load, revision), supersedes: current.load };
        const commit = await commitBundle(attempt, bundleOf(attempt.job.source, manifest, candidate.bundle.files));
        await recordReplacement(context, original, commit.manifest);
        return { status: "reloaded", manifest: commit.manifest };
      },
    );
  });
}

/** Finishes the reloads of a load that were interrupted after their commit, oldest first. False if there were none. */
export async function finishReloads(context: LoadContext, original: LoadRef): Promise<boolean> {
  const { claims, contracts } = context.dataset.ledger;
  const { version, load } = original;
  let finishedOne = false;
  for (const revision of await contracts.listRevisions(version, context)) {
    const claim = await claims.read({ version, load: reloadHash(load, revision) }, context);
    if (!claim) continue;
    const commit = await finishExistingClaim(
      await startAttempt(context, jobFor(claim.manifest, claim.source)),
      claim.manifest,
    );
    if (!commit) continue;
    await recordReplacement(context, original, commit.manifest);
    finishedOne = true;
  }
  return finishedOne;
}

/** The claim is deleted last, because until the decision exists it is the only record of the new load. */
async function recordReplacement(context: LoadContext, { version, load }: LoadRef, manifest: Manifest): Promise<void> {
  const { ledger } = context.dataset;
  const current = (await ledger.readDecisions(context)).replacementFor({ version, load });
  if (!current || current.revision < manifest.revision) {
    await ledger.decisions.add({ kind: "reload", version, load, replacement: manifest.load, manifest }, context);
  }
  const claim = await ledger.claims.read(manifest, context);
  if (claim) await ledger.claims.delete(claim.object, context);
}
