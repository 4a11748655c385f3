/**
 * Files of fixed rejects. Each record of one is marked with the load and the record that it came from. Such a file
 * belongs to that load whatever its own name, takes its captures, and has its keys checked against its rows.
 */
import { basename, dirname } from "node:path";
import { type Contract, type ContractFile } from "#contract";
import type { FixViolations } from "#convert";
import type { RejectsOwner } from "#convert/sampling";
import { capturesOf, jobFor } from "#discover";
import {
  findOwnerOfRejects,
  findSuperseded,
  keyHash,
  loadHash,
  type Manifest,
  type ReceiptEntry,
  type Source,
} from "#ledger";
import { type ConversionSpec, LoadError, openStoredFile, type StoredFile, type StoredRows } from "#runner";
import { openStore, unlessGone } from "#store";
import type { Attempt } from "./context.ts";
import { findArchivedSource, inputFiles } from "./copies.ts";
import { liveFixes, publishedRows, readCurrentManifest, readVersionRecords, rowsOf } from "./loaded-rows.ts";

/** What a fix needs beyond an ordinary conversion. */
export interface FixPlan extends Pick<ConversionSpec, "captures"> {
  readonly owner: RejectsOwner;
  /** The owner's hash in the job's version. */
  readonly load: string;
  readonly against: readonly StoredRows[] | undefined;
}

/** Thrown when a fix has no load to be checked against. */
export class OwnerUnavailable extends LoadError {
  /** The dataset has never seen that load, so the file may be meant for another. */
  readonly isUnknown: boolean;

  constructor(load: string, isUnknown: boolean) {
    const why = isUnknown ? "this dataset does not have" : "has not loaded, and whose file cannot be read";
    super({
      kind: "refused",
      code: "bad_rejects",
      message: `These are fixed rejects of ${load.slice(0, 12)}, which ${why}.`,
    });
    this.isUnknown = isUnknown;
  }
}

/** The load that a file's marks name. Null for any other file, or one that has gone. */
export async function readOwner(attempt: Attempt, contract: Contract, file: StoredFile): Promise<RejectsOwner | null> {
  const { peekRejectsOwner } = await import("#convert/sampling");
  return (await unlessGone(() => peekRejectsOwner(openStoredFile(file, attempt), contract))) ?? null;
}

/** Finds the load that a fix belongs to, and passes the plan to `use`. Any scratch files in it last until `use` ends. */
export async function withFixPlan<T>(
  attempt: Attempt,
  contractFile: ContractFile,
  owner: RejectsOwner,
  use: (plan: FixPlan) => Promise<T>,
): Promise<T> {
  const { dataset, job, decisions } = attempt;
  const { contract } = contractFile;
  const found = await findOwnerOfRejects(dataset.ledger, owner.load, job.version, attempt);
  if (!found) throw new OwnerUnavailable(owner.load, true);
  const { source, hashes } = found;
  const captures = found.captures ?? capturesOf(contract, source.files[0]!.key);
  const load = loadHash(source.files, hashes, captures);
  const plan = { owner, load, captures };

  const isErased = decisions.isErased(owner.load) || decisions.isErased(load);
  // In a merge, no key holds across records.
  const hasKeys = !contract.merge && contract.tables.some(({ key, references }) => key.length + references.length > 0);
  if (isErased || !hasKeys) return use({ ...plan, against: undefined });
  const { host, fixes } = await readFamily(attempt, source, load);
  const [ofHost, ...ofFixes] = findSuperseded(fixes);
  const siblings = (
    await Promise.all(fixes.map((fix, index) => publishedRows(attempt, contract, fix, ofFixes[index])))
  ).flat();
  if (host) return use({ ...plan, against: [...(await publishedRows(attempt, contract, host, ofHost)), ...siblings] });

  // The owner has not loaded in this version, so its good records are converted for the check, and thrown away.
  const archived = await findArchivedSource(dataset, jobFor(job, source), attempt);
  const unavailable = new OwnerUnavailable(owner.load, false);
  if (!archived && !(await dataset.input.stat(source.files[0]!, attempt))) throw unavailable;
  const files = archived?.copies ?? inputFiles(dataset, source);
  const spec = { contractFile, files, captures, compression: dataset.compression, maxBad: "unlimited" } as const;
  return attempt.runner.convert(spec, { signal: attempt.signal }, async (conversion) => {
    if (conversion.status === "refused") throw unavailable;
    const pathOf = (table: string): string => conversion.tables[table]!.path;
    const scratch = await openStore(dirname(pathOf(contract.tables[0]!.name)));
    const rows = await rowsOf(contract, scratch, (table) => basename(pathOf(table)), ofHost);
    return use({ ...plan, against: [...rows, ...siblings] });
  });
}

/** The part of a conversion's spec that makes it a fix. */
export function fixSpec(
  file: StoredFile,
  { owner, captures, against }: FixPlan,
  violations?: FixViolations,
): Pick<ConversionSpec, "files" | "captures" | "fix"> {
  return {
    files: [{ ...file, table: owner.table ?? undefined }],
    captures,
    fix: { load: owner.load, against, violations },
  };
}

/** The manifests of the newest load that holds the owner's records, and of its other fixes, oldest first. */
async function readFamily(
  attempt: Attempt,
  source: Source,
  load: string,
): Promise<{ host?: Manifest; fixes: Manifest[] }> {
  const { job, decisions } = attempt;
  const records = await readVersionRecords(attempt, job.version);
  const history = records.key(keyHash(source.key));
  const grown = history.descendantsOf([load]);
  const holders = history.deliveries.filter((entry) => entry.load === load || grown.has(entry.load));
  const host = holders.findLast((entry) => !decisions.withdrawalOf(entry)) ?? holders.at(-1);
  const own = records.bySource(job.source.id);
  const fixes = liveFixes(records, [host?.load ?? load], decisions).filter((fix) => fix.load !== own?.load);
  const readManifest = (entry: ReceiptEntry): Promise<Manifest> => readCurrentManifest(attempt, entry);
  return { ...(host && { host: await readManifest(host) }), fixes: await Promise.all(fixes.map(readManifest)) };
}
