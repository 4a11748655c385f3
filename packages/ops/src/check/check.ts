// `headrace check`: converts local or uploaded files as a load would, explains the result, and keeps nothing.
import { createWriteStream } from "node:fs";
import { mkdir } from "node:fs/promises";
import { dirname, join, sep } from "node:path";
import { pipeline } from "node:stream/promises";
import { type Contract, type ContractFile, UsageError } from "#contract";
import type { Counts } from "#convert";
import { Loader, type Result, Scratch, type Trial } from "#load";
import { localFile } from "../local-file.ts";
import { type Cause, CauseGrouper } from "./causes.ts";
import { type Excerpt, readFileExcerpt } from "./excerpt.ts";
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
  readonly result: Result;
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
  const loader = new Loader({ threads: 1 });
  let findings: CheckFindings | null = null;
  const inspect = async (trial: Trial): Promise<void> => {
    findings = await readFindings(trial, contractFile.contract, rows!, signal);
  };
  try {
    for await (const result of loader.check(paths, contractFile, { signal, ...(rows !== undefined && { inspect }) })) {
      yield { result, findings };
      findings = null;
    }
  } finally {
    await loader.close();
  }
}

async function readFindings(
  { paths, conversion }: Trial,
  contract: Contract,
  rows: number,
  signal: AbortSignal,
): Promise<CheckFindings> {
  const grouper = new CauseGrouper(contract);
  if (conversion.status === "refused") {
    const { counts, error, problems, layouts } = conversion;
    for (const problem of problems) grouper.add(problem, layouts);
    // A local file is named by the end of its path.
    const path = paths.find((path) => path.endsWith(join(sep, error.file ?? "")));
    const excerpt = await readFileExcerpt(path ? localFile(path, signal) : undefined, error.line, contract);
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
  const scratch = new Scratch();
  try {
    return await scratch.use(async (folder) => {
      const paths: string[] = [];
      for await (const upload of uploads) paths.push(await saveUpload(upload, folder, signal));
      if (paths.length === 0) throw new UsageError("Choose a file to try.");
      const checked = await Array.fromAsync(check(paths, contractFile, { signal, rows: UPLOAD_PREVIEW_ROWS }));
      return checked.map(({ result, findings }) => ({
        result: { ...result, source: result.source.replace(folder + sep, "") },
        findings,
      }));
    });
  } finally {
    await scratch.close();
  }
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
