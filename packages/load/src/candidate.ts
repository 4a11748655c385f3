/** Step 2 of loading: converts a source, and describes the result in a manifest. Nothing is committed here. */
import { type Contract, formatBudget, isTextFormat, parseBudget } from "#contract";
import {
  type Accepted,
  type Conversion,
  emptyCounts,
  type FixViolations,
  type Refused,
  type WrittenFile,
} from "#convert/conversion";
import { capturesOf } from "#discover";
import {
  type Bundle,
  bundleOf,
  FORMAT,
  formatRecordNumbers,
  isSameLoad,
  loadHash,
  type Manifest,
  type ManifestFile,
  type Source,
} from "#ledger";
import { LoadError, WRITER } from "#runner";
import type { Attempt } from "./context.ts";
import { inputFiles } from "./copies.ts";
import { type FixPlan, fixSpec, readOwner, withFixPlan } from "./fixes.ts";
import { describeSources, requireSameBytes } from "./manifest-sources.ts";
import { waitForQuietPeriod } from "./quiet-period.ts";
import { verifySource } from "./verify-source.ts";

/**
 * A load that one worker could commit, or its refusal of the source. A refusal has a manifest with no tables, or none
 * if the source could not be read to its end and so has no hash.
 */
export type Candidate =
  ValidCandidate | { readonly source: Source; readonly manifest: Manifest | null; readonly refusal: Refused };

export interface ValidCandidate {
  /** The job's source, with the checksums that its files were compared with. */
  readonly source: Source;
  readonly manifest: Manifest;
  readonly bundle: Bundle;
  /** Whether it has the field that `rejects` adds, with or without marks. */
  readonly isRejectsFile: boolean;
}

const NO_VIOLATIONS: FixViolations = { broken: [], displaced: [] };

export const NOTHING_LOADED = {
  complete: false,
  counts: emptyCounts(),
  tables: {},
  audit: null,
  dialect: null,
  unknown_fields: [],
} satisfies Partial<Manifest>;

/**
 * Converts the job's source and passes the candidate to `use`. Its files are removed when `use` ends. A rebuild passes
 * the `original` manifest: the source is then converted under that revision and budget, and must give the same rows.
 */
export async function withCandidate<T>(
  attempt: Attempt,
  original: Manifest | undefined,
  use: (candidate: Candidate) => Promise<T>,
): Promise<T> {
  const { dataset, job, earlierReceipt, runner } = attempt;
  const contractFile = await dataset.ledger.contracts.read(job.version, (original ?? job).revision, attempt);
  const { contract } = contractFile;
  const maxBad = original ? parseBudget(String(original.max_bad)) : (attempt.maxBad ?? contract.maxBad);
  const files = attempt.copies ?? inputFiles(dataset, job.source);
  const hasLoaded = original !== undefined || attempt.copies !== undefined;
  const ordinary = { contractFile, files, compression: dataset.compression, maxBad, hasLoaded };
  if (!attempt.copies) await waitForQuietPeriod(attempt, job.source.files);
  const startedAt = new Date();

  function convertFix(plan: FixPlan, violations?: FixViolations): Promise<T> {
    const { owner, load, captures } = plan;
    return runner.convert({ ...ordinary, ...fixSpec(files[0]!, plan, violations) }, attempt, (conversion) => {
      const {
        originals = [],
        displaced = [],
        violations = NO_VIOLATIONS,
      } = ("fix" in conversion && conversion.fix) || {};
      const numbers = { originals: formatRecordNumbers(originals), displaced: formatRecordNumbers(displaced) };
      return useConversion({ source: job.source, conversion }, captures, {
        load,
        marked_load: owner.load,
        table: owner.table,
        ...numbers,
        violations,
      });
    });
  }

  function useConversion(
    { source, conversion }: { source: Source; conversion: Conversion },
    captures: Manifest["captures"],
    fixes?: Manifest["fixes"],
  ): Promise<T> {
    if (original) requireSameRows(conversion, original);
    // Another version may read other members of a zip, whose CRCs vouch for its copy.
    if (earlierReceipt && conversion.hashes && !conversion.zip)
      requireSameBytes(conversion.hashes, earlierReceipt.manifest);
    if (conversion.status === "refused" && !conversion.hashes)
      return use({ source, manifest: null, refusal: conversion });
    const identity = original ?? {
      format: FORMAT,
      dataset: dataset.name,
      version: job.version,
      revision: job.revision,
      contract_sha256: contractFile.sha256,
      writer: WRITER,
      load: loadHash(job.source.files, conversion.hashes!, captures),
      supersedes: null,
      max_bad: formatBudget(maxBad),
      source_id: job.source.id,
      ...describeSources(dataset, source, conversion),
      captures,
      started_at: startedAt.toISOString(),
      completed_at: new Date().toISOString(),
      ...(fixes && { fixes }),
    };
    if (conversion.status === "refused")
      return use({ source, manifest: { ...identity, ...NOTHING_LOADED }, refusal: conversion });
    const manifest = { ...identity, writer: WRITER, ...contentsOf(conversion, original) };
    const written = [...Object.values(conversion.tables), ...(conversion.audit ? [conversion.audit] : [])];
    return use({
      source,
      manifest,
      bundle: bundleOf(source, manifest, written),
      isRejectsFile: conversion.isRejectsFile,
    });
  }

  if (original?.fixes) {
    const { load, marked_load, table, violations } = original.fixes;
    return convertFix(
      { owner: { load: marked_load, table }, load, captures: original.captures, against: undefined },
      violations,
    );
  }
  if (attempt.owner) return withFixPlan(attempt, contractFile, attempt.owner, convertFix);
  const captures = original?.captures ?? capturesOf(contract, job.source.files[0]!.key);
  const digests = attempt.checksums?.map((checksum) => checksum?.algorithms);
  return runner.convert({ ...ordinary, captures, digests }, attempt, async (conversion) => {
    const mayBeFix = mayHaveMarks(conversion, contract) && !original && job.source.files[0]!.table === undefined;
    const owner = mayBeFix ? await readOwner(attempt, contract, files[0]!) : null;
    if (owner) return withFixPlan(attempt, contractFile, owner, convertFix);
    return useConversion(await verifySource(attempt, conversion), captures);
  });
}

/**
 * Looking for marks only after a conversion has met their field costs ordinary files nothing. The rejects of a binary
 * format can be refused before that: they may have their source's name, or be in another encoding than the contract's.
 */
function mayHaveMarks({ isRejectsFile, status }: Conversion, contract: Contract): boolean {
  return isRejectsFile || (status === "refused" && !contract.formats.every(isTextFormat));
}

/** A later release may read a value differently, and must not put different rows under a committed load's hash. */
function requireSameRows(conversion: Conversion, original: Manifest): void {
  if (conversion.status === "refused" && conversion.error.code === "bad_compression") requireSameBytes([], original);
  const members = conversion.zip?.members.map(({ sha256 }) => sha256) ?? [];
  if (conversion.hashes) requireSameBytes(members.length > 0 ? members : conversion.hashes, original);
  if (conversion.status !== "refused" && isSameLoad({ ...original, ...contentsOf(conversion, original) }, original))
    return;
  const message =
    `${WRITER} does not get the counts and totals from this source that ${original.writer} did. Rebuild the load with ` +
    `that release, or raise the contract's revision and run: headrace reload ${original.load.slice(0, 12)}`;
  throw new LoadError({ kind: "refused", code: "rebuild_differs", message });
}

function contentsOf(conversion: Accepted, original?: Manifest): Pick<Manifest, keyof typeof NOTHING_LOADED> {
  const { counts, tables, audit, dialect, unknownFields, unjudgedTotals } = conversion;
  const describe = ({ rows, bytes, sha256 }: WrittenFile): ManifestFile => ({ rows, bytes, sha256 });
  return {
    complete: counts.quarantined === 0,
    counts,
    tables: Object.fromEntries(
      Object.entries(tables).map(([name, table]) => [
        name,
        { file: `${name}.parquet`, ...describe(table), totals: table.totals },
      ]),
    ),
    audit: audit && describe(audit),
    dialect: dialect && { delimiter: dialect.delimiter, header_line: dialect.headerLine },
    // These affect no row, and the release that wrote the original may have listed fewer.
    unknown_fields: original?.unknown_fields ?? unknownFields,
    ...(unjudgedTotals.length > 0 && { unjudged_totals: unjudgedTotals }),
  };
}
