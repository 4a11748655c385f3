/** `headrace rejects`: gives back the bad records of a load or a quarantined file, to be fixed and delivered again. */
import { basename, dirname } from "node:path";
import { type Contract, isTextFormat, REASONS_FIELD, UsageError } from "#contract";
import type { FileLayout, FileProblem } from "#convert";
import { type AuditReader, type Reject, writeRejects } from "#convert/rejects";
import { hasRecordsOf } from "#convert/sampling";
import { type Dataset, urlOf } from "#dataset";
import { jobFor } from "#discover";
import { hasAuditExpired, type QuarantineEntry, type ReceiptEntry } from "#ledger";
import { convertForAudit, findArchivedSource, inputFiles } from "#load";
import { LoadError, Runner } from "#runner";
import { type Abortable, openStore } from "#store";
import { findCandidates, type NamedSource, requireOne } from "../names.ts";
import { openAudit } from "./audit-file.ts";

export interface RejectsOptions extends Abortable {
  /** Gives only the records of this table's file. */
  readonly table?: string | undefined;
  /** Gives only the records of this member of a zip, and of the members that are written like it. */
  readonly member?: string | undefined;
}

/** One of the files that some rejects make, and the options that select it. */
export interface RejectsFile extends Omit<RejectsOptions, "signal"> {
  /** The format that it is written in, which is CSV for a source that is not text. */
  readonly format: string;
}

/** One or more bad records. Both views are streams, which read the audit a row group at a time. */
export interface Rejects {
  /** How to deliver the fixed records, so that none is lost and none counts twice. */
  readonly advice: string;
  /** For a zip, one for each way in which its members with bad records are written. */
  readonly files: readonly RejectsFile[];
  records(): AsyncGenerator<Reject>;
  /** A file in the format that they came in, in chunks that split no character. It needs a choice among several `files`. */
  file(options?: { readonly encoding?: string }): AsyncGenerator<Uint8Array>;
}

/** Receives the contract that judged a source, its load, and its audit. There is no audit if no record is bad. */
type UseAudit<T> = (contract: Contract, load: string, audit: AuditReader | undefined) => Promise<T>;

/**
 * Passes the bad records that `name` stands for to `use`, or null if there are none. They can be read only until `use`
 * ends. Throws a LoadError that says why, if they are no longer available.
 */
export async function withRejects<T>(
  datasets: readonly Dataset[],
  name: string,
  options: RejectsOptions,
  use: (rejects: Rejects | null) => Promise<T>,
): Promise<T> {
  const [candidates] = await findCandidates(datasets, [name], options);
  const hint = "A dead letter of another kind, such as a timeout, has no bad records.";
  const named = requireOne(narrowToRejects(candidates!), name, "load or quarantined file", hint);
  const { receipt, refusals } = named.history;
  const useAudit: UseAudit<T> = async (contract, load, audit) => {
    const found = await findRejects(contract, load, audit, options);
    return use(found && { ...found, advice: adviceFor(named, audit?.fixedLoad !== undefined) });
  };
  if (receipt) return withLoadAudit(named.dataset, receipt, useAudit, options);
  return withFreshAudit(named.dataset, refusals.at(-1)!, useAudit, options);
}

/** Leaves out a key's earlier stages of a file that has grown, and its files of fixed rejects that had no bad record. */
function narrowToRejects(candidates: readonly NamedSource[]): readonly NamedSource[] {
  const links = new Set(candidates.map(({ history }) => history.key.links));
  const outgrown = new Set([...links].flat().flatMap((link) => (link.kind === "grew" ? link.earlier : [])));
  const hasNothingToFix = ({ history: { receipt, key } }: NamedSource): boolean =>
    receipt !== undefined && (key.ownerOf(receipt.load) ? receipt.quarantined === 0 : outgrown.has(receipt.load));
  const others = candidates.filter((candidate) => !hasNothingToFix(candidate));
  return others.length > 0 ? others : candidates;
}

/** A quarantined file is only in the input, so its good records are lost if another file takes its name. */
function adviceFor({ history, id }: NamedSource, isFix: boolean): string {
  const fix = `Fix these, keep ${REASONS_FIELD} as it is, and deliver them to the input under any name`;
  if (history.receipt) return `${fix}. They are added to the records that have loaded.`;
  const replay = `headrace dlq replay ${id} --max-bad N`;
  if (isFix) return `${fix} but that of the quarantined file. Its other records load only with: ${replay}`;
  return (
    `${fix} but that of the quarantined file, whose good records would be lost if it were overwritten. ` +
    `Those load, and the fixed ones count, only after: ${replay}`
  );
}

async function withLoadAudit<T>(
  { ledger }: Dataset,
  receipt: ReceiptEntry,
  use: UseAudit<T>,
  options: Abortable,
): Promise<T> {
  const decisions = await ledger.readDecisions(options);
  // Records that a reload has loaded are no longer bad, and would count twice if they were delivered again.
  const replacement = decisions.replacementFor(receipt);
  const { load } = replacement ?? receipt;
  if (decisions.withdrawalOf(receipt) === "erased") {
    throw unavailable("erased", `Load ${load} was erased, and its bad records with it.`);
  }
  const manifest = await ledger.readCurrentManifest(receipt, decisions, options);
  const { contract } = await ledger.contracts.read(manifest.version, manifest.revision, options);
  const { quarantined } = manifest.counts;
  const audit = quarantined > 0 ? await openAudit(ledger.store, ledger.layout.audit(manifest), options) : undefined;
  // A mark names the load that the receipts name, which no reload changes.
  if (audit || quarantined === 0) return use(contract, receipt.load, audit);
  const hasExpired = hasAuditExpired(manifest, await ledger.expiries.read(options));
  throw unavailable(
    "audit_gone",
    `The audit of load ${load} held the bad records (${quarantined}), and ` +
      (hasExpired ? "has expired." : 'has been deleted. "headrace verify --repair" rebuilds it.'),
  );
}

/** A quarantine record has only the first hundred problems, so the source is converted again. Nothing is committed. */
async function withFreshAudit<T>(
  dataset: Dataset,
  entry: QuarantineEntry,
  use: UseAudit<T>,
  options: Abortable,
): Promise<T> {
  const { name, ledger, input } = dataset;
  const { source, version, revision, error, load } = await ledger.quarantine.read(entry, options);
  const refusedWhole = ({ code, message }: FileProblem): LoadError =>
    unavailable(
      code,
      `${urlOf(dataset, source)} is refused as a whole (${code}), so it has no bad records to give back. ${message}`,
    );
  if (error.code !== "too_many_bad_records" && error.code !== "too_few_records") throw refusedWhole(error);

  const job = jobFor({ dataset: name, version, revision }, source);
  const archived = await findArchivedSource(dataset, job, options);
  for (const file of archived ? [] : source.files) {
    if (await input.stat(file, options)) continue;
    throw unavailable(
      "gone",
      `${input.url(file.key)} has been overwritten or deleted since it was quarantined, so it cannot be read ` +
        `again. For its first bad records: headrace dlq show ${job.id}`,
    );
  }
  const contractFile = await ledger.contracts.read(version, revision, options);
  const files = archived?.copies ?? inputFiles(dataset, source);
  const runner = new Runner(1);
  const used = convertForAudit({ ...options, dataset, runner }, job, files, async (conversion) => {
    if (conversion.status === "refused") throw refusedWhole(conversion.error);
    const path = conversion.audit?.path;
    return use(
      contractFile.contract,
      load!,
      path ? await openAudit(await openStore(dirname(path)), basename(path)) : undefined,
    );
  });
  return used.finally(() => runner.close());
}

async function findRejects(
  contract: Contract,
  load: string,
  audit: AuditReader | undefined,
  { table, member }: RejectsOptions,
): Promise<Omit<Rejects, "advice"> | null> {
  const names = contract.tables.map(({ name }) => name);
  if (table !== undefined && !names.includes(table)) {
    throw new UsageError(`${contract.dataset} has no table "${table}". Choose from: ${names.join(", ")}.`);
  }
  if (!audit) return null;
  const files = audit.files
    .filter(({ tables }) => table === undefined || tables.includes(table))
    .filter(({ members }) => member === undefined || members?.includes(member));
  const owner = { load: audit.fixedLoad ?? load, isFix: audit.fixedLoad !== undefined };

  async function* records(): AsyncGenerator<Reject> {
    for await (const reject of audit!.rejects()) {
      if (files.length === audit!.files.length || files.some((file) => hasRecordsOf(file, reject))) yield reject;
    }
  }
  if ((await records().next()).done) return null;
  return {
    files: files.map(({ tables, members, layout }) => ({
      table: tables[0],
      member: members?.[0],
      format: layout && isTextFormat(layout.format) ? layout.format : "csv",
    })),
    records,
    file({ encoding = contract.encoding } = {}) {
      if (files.length === 1) return writeRejects(records(), files[0]!.layout!, { ...contract, encoding }, owner);
      throw new UsageError(howToChoose(files));
    },
  };
}

function howToChoose(files: readonly FileLayout[]): string {
  const tables = new Set(files.map((file) => file.tables[0]));
  if (tables.size > 1)
    return `Each file of a batch has its own rejects. Add --table and one of: ${[...tables].join(", ")}.`;
  const choices = files.map(({ members }) => JSON.stringify(members![0])).join(", ");
  return `The zip's members are not all written alike, so their rejects make several files. Add --member and each of these in turn: ${choices}.`;
}

function unavailable(code: string, message: string): LoadError {
  return new LoadError({ kind: "refused", code, message });
}
