// Checks files that arrive as streams, each as if it had been put in the dataset's input under its key.
import { createWriteStream } from "node:fs";
import { mkdir } from "node:fs/promises";
import { dirname, join, resolve, sep } from "node:path";
import { pipeline } from "node:stream/promises";
import { type DatasetConfig, UsageError } from "#contract";
import { withScratch } from "#runner";
import { findNamedFiles } from "../named-files.ts";
import { Allowance } from "./advice/trials.ts";
import { type CheckedSource, checkSources } from "./check.ts";
import { companionKeys, findSources } from "./sources.ts";

export interface Upload {
  /** The key that the file would have below the input. */
  readonly key: string;
  readonly bytes: AsyncIterable<Uint8Array>;
}

export interface CheckedUpload extends CheckedSource {
  /** The keys of its ready marker and checksums that were not uploaded. In the input it would wait for them. */
  readonly awaits: readonly string[];
}

const PREVIEW_ROWS = 5;

/** The files are saved to scratch, which is removed however the check ends. */
export async function checkUploads(
  uploads: AsyncIterable<Upload>,
  dataset: DatasetConfig,
  signal: AbortSignal,
): Promise<CheckedUpload[]> {
  return withScratch(async (scratch) => {
    const input = resolve(scratch);
    const paths: string[] = [];
    for await (const upload of uploads) paths.push(await saveUpload(upload, input, signal));
    if (paths.length === 0) throw new UsageError("Choose a file to try.");
    const settings = { ...dataset, input, inputS3: undefined };
    const files = await findNamedFiles(paths, [], signal);
    const sources = await findSources(files, dataset.contractFile.contract, signal, settings);
    const needed = new Map(sources.map((source) => [source.url, companionKeys(source, dataset)]));
    const options = { signal, rows: PREVIEW_ROWS, allowance: new Allowance(), settings };
    const asKeys = (text: string): string => text.replaceAll(input + sep, "");
    return Array.fromAsync(checkSources(sources, dataset.contractFile, options), ({ result, findings }) => ({
      result: {
        ...result,
        source: asKeys(result.source),
        ...("reason" in result && { reason: asKeys(result.reason) }),
      },
      findings,
      awaits: needed.get(result.source)!.filter((key) => !paths.includes(join(input, key))),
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
