// `headrace check`: converts named or uploaded files as a load would, explains the result, and keeps nothing.
import { createWriteStream } from "node:fs";
import { mkdir } from "node:fs/promises";
import { dirname, join, sep } from "node:path";
import { pipeline } from "node:stream/promises";
import { type ContractFile, isAtOrBelow, isS3Location, type Location, UsageError } from "#contract";
import { catchFailure, type LoadResult } from "#load";
import { Runner, withScratch } from "#runner";
import { Allowance } from "./advice/trials.ts";
import { type CheckFindings, checkSource } from "./check-source.ts";
import { type ChecksumSettings, checksumUrl, readChecksum } from "./checksums.ts";
import { findSources, type Source } from "./sources.ts";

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

interface CheckOptions {
  readonly signal: AbortSignal;
  readonly rows?: number | undefined;
  /** Without it, each source has its own. */
  readonly allowance?: Allowance;
  /** The contract's dataset, if it has one, which says where checksums are. */
  readonly settings?: ChecksumSettings | undefined;
  /** The config's locations, whose settings apply to the s3:// names in their buckets. */
  readonly locations?: readonly Location[] | undefined;
}

const UPLOAD_PREVIEW_ROWS = 5;

/** With `rows`, it also reads back what each conversion wrote, and previews that many rows of each table. */
export async function* check(
  paths: readonly string[],
  contractFile: ContractFile,
  { signal, rows, allowance, settings, locations }: CheckOptions,
): AsyncGenerator<CheckedSource> {
  // The dataset's own input comes first, since another server may have a bucket of the same name.
  const isInInput = settings && paths.filter(isS3Location).every((url) => isAtOrBelow(url, settings.input));
  const known = isInInput ? [{ url: settings.input, s3: settings.inputS3 }] : locations;
  const sources = await findSources(paths, contractFile.contract, signal, known);
  const files = sources.flatMap((source) => ("files" in source ? source.files : []));
  const checksumUrls = new Set(files.map((file) => checksumUrl(settings, file)));
  const runner = new Runner(1);
  async function checkOne(source: Exclude<Source, { skipped: unknown }>): ReturnType<typeof checkSource> {
    const checksums = await Promise.all(
      source.files.map((file) => readChecksum(source.fix ? undefined : settings, file, { signal })),
    );
    const spec = { ...source, contractFile, compression: "zstd" } as const;
    return checkSource({ runner, signal, allowance: allowance ?? new Allowance(), spec }, rows, checksums);
  }
  try {
    for (const source of sources.filter(({ url }) => !checksumUrls.has(url))) {
      const checked =
        "skipped" in source
          ? { outcome: source.skipped, findings: null }
          : await catchFailure(checkOne(source), { signal });
      const { outcome, findings } = "outcome" in checked ? checked : { outcome: checked, findings: null };
      yield { result: { dataset: contractFile.contract.dataset, source: source.url, ...outcome }, findings };
    }
  } finally {
    await runner.close();
  }
}

/** Checks files that arrive as streams. They are saved to scratch, which is removed however the check ends. */
export async function checkUploads(
  uploads: AsyncIterable<Upload>,
  settings: ChecksumSettings,
  signal: AbortSignal,
): Promise<CheckedSource[]> {
  return withScratch(async (folder) => {
    const paths: string[] = [];
    for await (const upload of uploads) paths.push(await saveUpload(upload, folder, signal));
    if (paths.length === 0) throw new UsageError("Choose a file to try.");
    const options = {
      signal,
      rows: UPLOAD_PREVIEW_ROWS,
      allowance: new Allowance(),
      settings: { ...settings, input: folder },
    };
    const checked = await Array.fromAsync(check(paths, settings.contractFile, options));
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
