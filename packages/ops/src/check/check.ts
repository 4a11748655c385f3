// `headrace check`: converts local or uploaded files as a load would, explains the result, and keeps nothing.
import { createWriteStream } from "node:fs";
import { mkdir } from "node:fs/promises";
import { dirname, join, sep } from "node:path";
import { pipeline } from "node:stream/promises";
import { type ContractFile, UsageError } from "#contract";
import type { Conversion, Counts } from "#convert";
import { loadHash } from "#ledger";
import { catchFailure, type LoadOutcome, type LoadResult, withoutValues } from "#load";
import { type ConversionSpec, Runner, withScratch } from "#runner";
import { localFile } from "../local-file.ts";
import { type Cause, CauseGrouper } from "./causes.ts";
import { type Excerpt, readFileExcerpt } from "./excerpt.ts";
import { findLocalSources } from "./local-sources.ts";
import { type Preview, readAuditedProblems, readPreview } from "./scratch-parquet.ts";

/** What a person wants to know about a file besides its result. It holds the file's values, so never log it. */
export interface CheckFindings {
  /** They count the good records even when too many others are bad. Null if the file could not be read to its end. */
  readonly counts: Counts | null;
  readonly previews: readonly Preview[];
  readonly unknownFields: readonly string[];
  /** The commonest cause comes first. */
  readonly causes: readonly Cause[];
  /** True when the file has more problems than the causes count. */
  readonly isPartial: boolean;
  /** The line at which the whole file was refused. */
  readonly excerpt: Excerpt | null;
}

export interface CheckedSource {
  readonly result: LoadResult;
  /** Null when no rows were asked for, or the file was not converted. */
  readonly findings: CheckFindings | null;
}

export interface Upload {
  /** The key that the file would have below the input. */
  readonly key: string;
  readonly bytes: AsyncIterable<Uint8Array>;
}

const UPLOAD_PREVIEW_ROWS = 5;

/** With `rows`, it also reads back what each conversion wrote, and previews that many rows of each table. */
export async function* check(
  paths: readonly string[],
  contractFile: ContractFile,
  { signal, rows }: { readonly signal: AbortSignal; readonly rows?: number | undefined },
): AsyncGenerator<CheckedSource> {
  const runner = new Runner(1);
  try {
    for (const source of await findLocalSources(paths, contractFile.contract, signal)) {
      const checked =
        "skipped" in source
          ? { outcome: source.skipped, findings: null }
          : await catchFailure(checkSource(runner, { ...source, contractFile, compression: "zstd" }, rows, signal), {
              signal,
            });
      const { outcome, findings } = "outcome" in checked ? checked : { outcome: checked, findings: null };
      yield { result: { dataset: contractFile.contract.dataset, source: source.url, ...outcome }, findings };
    }
  } finally {
    await runner.close();
  }
}

async function checkSource(
  runner: Runner,
  spec: ConversionSpec,
  rows: number | undefined,
  signal: AbortSignal,
): Promise<{ outcome: LoadOutcome; findings: CheckFindings | null }> {
  const inspect = (conversion: Conversion): Promise<CheckFindings> => readFindings(spec, conversion, rows!, signal);
  return runner.convert(spec, { signal }, async (conversion) => {
    if (conversion.status === "accepted") {
      const load = loadHash(spec.files, conversion.hashes, spec.captures);
      const outcome = { status: "valid", load, counts: conversion.counts } as const;
      return { outcome, findings: rows === undefined ? null : await inspect(conversion) };
    }
    const { error, problems, counts } = conversion;
    const outcome = { status: "quarantined", error, problems: withoutValues(problems), counts } as const;
    if (rows === undefined) return { outcome, findings: null };
    if (error.code !== "too_many_bad_records") return { outcome, findings: await inspect(conversion) };
    // Converting again with no budget gives previews of the good records, and an audit of all the bad ones.
    return { outcome, findings: await runner.convert({ ...spec, maxBad: "unlimited" }, { signal }, inspect) };
  });
}

async function readFindings(
  { files, contractFile: { contract } }: ConversionSpec,
  conversion: Conversion,
  rows: number,
  signal: AbortSignal,
): Promise<CheckFindings> {
  const grouper = new CauseGrouper(contract);
  if (conversion.status === "refused") {
    const { counts, error, problems, layouts } = conversion;
    for (const problem of problems) grouper.add(problem, layouts);
    const file = files.find(({ name }) => name === error.file);
    const excerpt = await readFileExcerpt(
      file && localFile(join(file.location, file.object.key), signal),
      error.line,
      contract,
    );
    const isPartial = problems.length > 0 && problems.length !== counts?.quarantined;
    return { counts, previews: [], unknownFields: [], causes: grouper.causes(), isPartial, excerpt };
  }
  const { counts, tables, unknownFields } = conversion;
  const previews = [];
  for (const { name } of contract.tables) previews.push(await readPreview(name, tables[name]!, rows));
  const isPartial = counts.quarantined > 0 && !(await readAuditedProblems(conversion, grouper, signal));
  return { counts, previews, unknownFields, causes: grouper.causes(), isPartial, excerpt: null };
}

/** Checks files that arrive as streams. They are saved to scratch, which is removed however the check ends. */
export async function checkUploads(
  uploads: AsyncIterable<Upload>,
  contractFile: ContractFile,
  signal: AbortSignal,
): Promise<CheckedSource[]> {
  return withScratch(async (folder) => {
    const paths: string[] = [];
    for await (const upload of uploads) paths.push(await saveUpload(upload, folder, signal));
    if (paths.length === 0) throw new UsageError("Choose a file to try.");
    const checked = await Array.fromAsync(check(paths, contractFile, { signal, rows: UPLOAD_PREVIEW_ROWS }));
    return checked.map(({ result, findings }) => ({
      result: { ...result, source: result.source.replace(folder + sep, "") },
      findings,
    }));
  });
}

async function saveUpload({ key, bytes }: Upload, folder: string, signal: AbortSignal): Promise<string> {
  const segments = key.split("/");
  const isSafe = (segment: string): boolean => !/^\.{0,2}$|[\\\0]/.test(segment) && Buffer.byteLength(segment) <= 255;
  if (key.length > 1024 || !segments.every(isSafe)) {
    throw new UsageError(`"${key}" cannot be a key below the input. Give a name such as 2026-03-14/orders.csv.`);
  }
  const path = join(folder, ...segments);
  try {
    await mkdir(dirname(path), { recursive: true });
    await pipeline(bytes, createWriteStream(path, { flags: "wx" }), { signal });
  } catch (error) {
    const isTaken = ["EEXIST", "ENOTDIR"].includes((error as NodeJS.ErrnoException).code ?? "");
    throw isTaken ? new UsageError(`"${key}" clashes with the key of another of the files.`) : error;
  }
  return path;
}
