import { isDeepStrictEqual } from "node:util";
import type { Contract, ContractFile } from "#contract";
import { revisionConflicts } from "#contract/parse";

export interface Comparison {
  readonly needs: "nothing" | "revision" | "version";
  /** Why a new revision is not enough. */
  readonly reasons: readonly string[];
  /** The line that the newer contract still lacks, such as `revision: 2`. Null when its numbers are already right. */
  readonly set: string | null;
}

/** Says whether the change from one contract to another needs a new revision or a new version. */
export function compareContracts(older: ContractFile, newer: ContractFile): Comparison {
  const [was, now] = [older.contract, newer.contract];
  const unnumbered = (contract: Contract): Contract => ({ ...contract, version: 0, revision: 0 });
  const isRenumbered = was.version !== now.version || was.revision !== now.revision;
  // Under the same numbers, even writing out a default is a change, because it would not match the stored contract.
  const isSame = isRenumbered ? isDeepStrictEqual(unnumbered(was), unnumbered(now)) : older.sha256 === newer.sha256;
  if (isSame) return { needs: "nothing", reasons: [], set: null };
  const reasons = revisionConflicts(was, now);
  const needs = reasons.length > 0 ? "version" : "revision";
  if (now.version > was.version || now.dataset !== was.dataset) return { needs, reasons, set: null };
  if (needs === "version" || now.version < was.version) return { needs, reasons, set: `version: ${was.version + 1}` };
  return { needs, reasons, set: now.revision > was.revision ? null : `revision: ${was.revision + 1}` };
}
