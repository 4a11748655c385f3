/**
 * Steps 3 to 5 of loading. Everything that is ever published of a load comes from its first claim, whoever made it. So
 * a worker that resumes after a freeze, or runs another release or revision, cannot change a published load. Safety
 * needs no lock and no clock.
 */
import { type Bundle, type DecisionIndex, hasAuditExpired, type LoadRef, type Manifest, type Source } from "#ledger";
import type { VersionRef } from "#store";
import { NOTHING_LOADED } from "./candidate.ts";
import type { Attempt } from "./context.ts";

/** A load in its final state: published, or erased. */
export interface Commit {
  readonly manifest: Manifest;
  readonly erased?: true;
  /** The job's source with the checksums that it was verified against. */
  readonly source?: Source;
  /** Whether the first release has loaded the source in another version, if that has been looked up. */
  readonly isExempt?: boolean;
  /** This source's own claim, to delete once it has its receipt. Another source's claim is left for that source. */
  readonly claim: VersionRef | undefined;
}

/** Publishes a load that was first converted some time ago. If its audit has expired since, it must not come back. */
export async function republish(attempt: Attempt, bundle: Bundle): Promise<void> {
  const { expiries, loads } = attempt.dataset.ledger;
  const { manifest } = bundle;
  const withoutAudit = manifest.audit !== null && hasAuditExpired(manifest, await expiries.read(attempt));
  await loads.publish(bundle, { signal: attempt.signal, withoutAudit });
}

/** Publishes this worker's bundle, unless another was committed first. */
export async function commitBundle(attempt: Attempt, bundle: Bundle, { isRebuild = false } = {}): Promise<Commit> {
  const { claims, loads } = attempt.dataset.ledger;
  const { manifest } = bundle;
  for (;;) {
    const claim = (await loads.isPublished(manifest, attempt)) ? undefined : await claims.create(bundle, attempt);
    if (claim) {
      // Check again: since the first check, another worker may have claimed, published and deleted its claim.
      if (await loads.isPublished(manifest, attempt)) {
        return { manifest: await loads.readManifest(manifest, attempt), claim };
      }
      if (isRebuild) await republish(attempt, bundle);
      else await loads.publish(bundle, { signal: attempt.signal, withoutAudit: false });
      return { manifest, claim };
    }
    const commit = await finishExistingClaim(attempt, manifest);
    if (commit) return commit;
  }
}

/** Finishes a load that any worker has claimed already. Undefined if it is neither claimed nor published. */
export async function finishExistingClaim(attempt: Attempt, ref: LoadRef): Promise<Commit | undefined> {
  const { claims, loads } = attempt.dataset.ledger;
  for (;;) {
    // Read the claim before `_SUCCESS`. In the other order, a load that finishes in between would show neither.
    const found = await claims.read(ref, attempt);
    const claim = found?.source.id === attempt.job.source.id ? found.object : undefined;
    if (await loads.isPublished(ref, attempt)) return { manifest: await loads.readManifest(ref, attempt), claim };
    if (!found) return undefined;
    const isPublished = await attempt.runner.scratch.use(async (folder) => {
      const bundle = await claims.download(found, folder, attempt);
      if (bundle) await republish(attempt, bundle);
      return bundle !== undefined;
    });
    if (isPublished) return { manifest: found.manifest, claim };
  }
}

/**
 * An erased load is never published again, even if it has been claimed, and neither are its fixed rejects. Undefined if
 * the load is not erased. The decisions are read afresh unless they are given.
 */
export async function finishIfErased(
  attempt: Attempt,
  manifest: Manifest,
  known?: DecisionIndex,
): Promise<Commit | undefined> {
  const decisions = known ?? (await attempt.dataset.ledger.readDecisions(attempt));
  const { load, fixes } = manifest;
  const names = [load, attempt.job.source.id, ...(fixes ? [fixes.load, fixes.marked_load] : [])];
  if (!names.some((name) => decisions.isErased(name))) return undefined;
  return { manifest: { ...manifest, ...NOTHING_LOADED }, erased: true, claim: await readOwnClaim(attempt, manifest) };
}

export async function readOwnClaim(attempt: Attempt, ref: LoadRef): Promise<VersionRef | undefined> {
  const claim = await attempt.dataset.ledger.claims.read(ref, attempt);
  return claim?.source.id === attempt.job.source.id ? claim.object : undefined;
}
