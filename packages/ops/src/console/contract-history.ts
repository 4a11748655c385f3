import { diffLines } from "diff";
import type { ContractFile } from "#contract";
import type { Dataset } from "#dataset";
import { type Comparison, compareContracts } from "../check/compare.ts";

export interface DiffLine {
  readonly change: "added" | "removed" | null;
  readonly text: string;
}

export interface Revision {
  readonly version: number;
  readonly revision: number;
  /** Null for the config's contract, until something has been loaded or enqueued under it. */
  readonly registered_at: string | null;
  /** Whether it is the config's contract. */
  readonly configured: boolean;
  readonly text: string;
  /** How it differs from the one before it. Null for the first. */
  readonly difference: (Comparison & { readonly lines: readonly DiffLine[] }) | null;
}

/** Every registered contract of a dataset, and the config's if it is not among them, newest first. */
export async function readRevisions({ ledger: { contracts }, settings }: Dataset): Promise<Revision[]> {
  const all: { file: ContractFile; registered_at: string | null }[] = [];
  for (const version of (await contracts.listVersions()).reverse()) {
    const revisions = await contracts.listRevisions(version);
    const files = await Promise.all(revisions.map((revision) => contracts.read(version, revision)));
    all.push(...files.map((file) => ({ file, registered_at: file.registeredAt })));
  }
  const configured = settings.contractFile;
  if (!all.some(({ file }) => file.sha256 === configured.sha256)) all.push({ file: configured, registered_at: null });

  const revisions = all.map(({ file, registered_at }, index) => {
    const before = all[index - 1]?.file;
    const { version, revision } = file.contract;
    const difference = before ? { ...compareContracts(before, file), lines: diffContracts(before, file) } : null;
    const isConfigured = file.sha256 === configured.sha256;
    return { version, revision, registered_at, configured: isConfigured, text: file.text, difference };
  });
  return revisions.reverse();
}

function diffContracts(older: ContractFile, newer: ContractFile): DiffLine[] {
  const parts = diffLines(older.text, newer.text, { stripTrailingCr: true, ignoreNewlineAtEof: true });
  return parts.flatMap(({ added, removed, value }) => {
    const change = added ? "added" : removed ? "removed" : null;
    const lines = value.replace(/\n$/, "").split("\n");
    return lines.map((text): DiffLine => ({ change, text }));
  });
}
