// Converts one source as a load would, and reads back what a person wants to know about it.
import type { Conversion, Counts } from "#convert";
import { loadHash } from "#ledger";
import { type FileChecksum, type LoadOutcome, withoutValues } from "#load";
import { type Advice, advise } from "./advice/index.ts";
import type { Subject } from "./advice/trials.ts";
import type { Excerpt } from "./excerpt.ts";
import { readErrorExcerpt } from "./problem-file.ts";
import { type Preview, readPreview } from "./scratch-parquet.ts";

const MAX_FIELDS_SHOWN = 100;

/** It holds the file's values, so never log it. */
export interface CheckFindings extends Advice {
  /** They count the good records even when too many others are bad. Null if the file could not be read to its end. */
  readonly counts: Counts | null;
  readonly previews: readonly Preview[];
  readonly unknownFields: readonly string[];
  /** The line at which the whole file was refused. */
  readonly excerpt: Excerpt | null;
}

/** Without `rows`, it gives no findings. With them, it previews that many rows of each table. */
export async function checkSource(
  subject: Subject,
  rows: number | undefined,
  checksums: readonly (FileChecksum | undefined)[] = [],
): Promise<{ outcome: LoadOutcome; findings: CheckFindings | null }> {
  const { runner, spec, signal } = subject;
  const inspect = (conversion: Conversion): Promise<CheckFindings> => readFindings(subject, conversion, rows!);
  const digests = checksums.map((checksum) => checksum?.algorithms);
  return runner.convert({ ...spec, digests }, { signal }, async (conversion) => {
    const mismatch = conversion.digests
      ?.map((actual, index) => actual && checksums[index]?.judge(actual).error)
      .find(Boolean);
    if (mismatch)
      return { outcome: { status: "quarantined", error: mismatch, problems: [], counts: null }, findings: null };
    if (conversion.status === "accepted") {
      const load = loadHash(spec.files, conversion.hashes, spec.captures);
      const outcome = { status: "valid", load, counts: conversion.counts } as const;
      return { outcome, findings: rows === undefined ? null : await inspect(conversion) };
    }
    const { error, problems, counts } = conversion;
    const outcome = { status: "quarantined", error, problems: withoutValues(problems), counts } as const;
    if (rows === undefined) return { outcome, findings: null };
    const hasBadRecords =
      error.code === "too_many_bad_records" || (error.code === "too_few_records" && problems.length > 0);
    if (!hasBadRecords) return { outcome, findings: await inspect(conversion) };
    // Converting again with no budget gives previews of the good records, and an audit of all the bad ones.
    return { outcome, findings: await runner.convert({ ...spec, maxBad: "unlimited" }, { signal }, inspect) };
  });
}

async function readFindings(subject: Subject, conversion: Conversion, rows: number): Promise<CheckFindings> {
  const { spec, signal } = subject;
  const { contract } = spec.contractFile;
  const advice = await advise(subject, conversion);
  if (conversion.status === "refused") {
    const { counts, error, sides } = conversion;
    const excerpt = await readErrorExcerpt(spec.files, error, contract, { signal });
    return { counts, previews: [], unknownFields: [], ...advice, excerpt: excerpt && { ...excerpt, sides } };
  }
  const { counts, tables, unknownFields } = conversion;
  const previews = [];
  for (const { name } of contract.tables) previews.push(await readPreview(name, tables[name]!, rows));
  return { counts, previews, unknownFields: unknownFields.slice(0, MAX_FIELDS_SHOWN), ...advice, excerpt: null };
}
