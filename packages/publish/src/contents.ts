/**
 * Which loads a data file holds. No column says so, since `source_file_sha256` does not name a load. Instead each load's
 * rows lie together, and a tag lists those runs in the file's order. Loads go by their ids in the publications.
 */
import type { DataFile } from "./delta/index.ts";

export type Run = readonly [loadId: number, rows: number];

/** A Parquet file that is an object in the output, or a file in scratch. */
export interface Part {
  readonly location: { readonly key: string } | { readonly path: string };
  readonly runs: readonly Run[];
  readonly size: number;
  readonly sha256: string;
  readonly partitionValues: DataFile["partitionValues"];
}

const LOADS_TAG = "headrace.loads";
const SHA256_TAG = "headrace.sha256";

/** Each id is written as its difference from the one before, which is usually 1. */
export function tagsOf({ runs, sha256 }: Part): DataFile["tags"] {
  const loads = runs.map(([id, rows], index) => `${id - (runs[index - 1]?.[0] ?? 0)}:${rows}`).join();
  return { [LOADS_TAG]: loads, [SHA256_TAG]: sha256 };
}

/** `key` is the file's key in the output. */
export function partOf({ tags, size, partitionValues }: DataFile, key: string): Part {
  let id = 0;
  const runs = tags[LOADS_TAG]!.split(",").map((run): Run => {
    const [step, rows] = run.split(":");
    return [(id += Number(step)), Number(rows)];
  });
  return { location: { key }, runs, size, sha256: tags[SHA256_TAG]!, partitionValues };
}

export function countRows(runs: readonly Run[]): number {
  return runs.reduce((sum, [, rows]) => sum + rows, 0);
}
