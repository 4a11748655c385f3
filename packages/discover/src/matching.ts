/** Matches keys against a dataset's globs and its contract's patterns. Nothing here makes a request. */
import picomatch from "picomatch";
import { type Contract, type DatasetConfig, formatOf, isBatched, matchPath } from "#contract";

export type KeyMatch =
  | { readonly kind: "file"; readonly captures: Readonly<Record<string, string>> }
  | { readonly kind: "batch"; readonly batch: string; readonly table: string }
  | { readonly kind: "unmatched"; readonly reason: string };

export const HIDDEN_NAME = /(?:^|\/)[.~_]/;
export const UNFINISHED_SUFFIX = /\.(?:tmp|partial|part|download|crdownload)$/i;

/** Matches a key of the input, where a hidden or temporary name may be an upload in progress. */
export function matchKey(contract: Contract, key: string): KeyMatch {
  if (HIDDEN_NAME.test(key)) return { kind: "unmatched", reason: "a part of its path starts with ., ~ or _" };
  if (UNFINISHED_SUFFIX.test(key)) return { kind: "unmatched", reason: "its suffix is that of an unfinished upload" };
  return matchName(contract, key);
}

export function matchName(contract: Contract, name: string): KeyMatch {
  if (formatOf(contract, name) === null) {
    const reason =
      formatOf({ format: "csv" }, name) === null
        ? "archives and workbooks are not read: deliver CSV or JSON, plain, .gz or .zst"
        : "its suffix is not .csv, .tsv, .json, .ndjson or .jsonl: set the contract's `format` to load it";
    return { kind: "unmatched", reason };
  }
  if (isBatched(contract)) return matchBatchFile(contract, name);
  const captures = contract.path === null ? {} : matchPath(contract.path, name);
  if (captures) return { kind: "file", captures };
  return { kind: "unmatched", reason: `its name does not fit the contract's path, ${contract.path}` };
}

/** The values that the contract's `path` captures from a key. */
export function capturesOf(contract: Contract, key: string): Readonly<Record<string, string>> {
  const match = matchKey(contract, key);
  return match.kind === "file" ? match.captures : {};
}

/** `order_items_7.csv` also fits `order_{batch}.csv`, so the pattern that captures the shortest batch name wins. */
function matchBatchFile(contract: Contract, name: string): KeyMatch {
  let best: (KeyMatch & { kind: "batch" }) | undefined;
  for (const { name: table, file } of contract.tables) {
    const batch = file === null ? undefined : matchPath(file, name)?.batch;
    if (batch !== undefined && batch.length < (best?.batch.length ?? Infinity)) best = { kind: "batch", batch, table };
  }
  const patterns = contract.tables.flatMap((table) => table.file ?? []);
  return best ?? { kind: "unmatched", reason: `its name fits no table's file: ${patterns.join(", ")}` };
}

/** Tests whether a key belongs to a dataset. Datasets that share an input divide it by their globs. */
export function keyFilter({ include, exclude }: DatasetConfig): (key: string) => boolean {
  const options = { dot: true, flags: "s" };
  const included = include.includes("**/*") ? () => true : picomatch([...include], options);
  const excluded = picomatch([...exclude], options);
  // S3 consoles represent a folder as an empty object whose key ends in a slash.
  return (key) => key !== "" && !key.endsWith("/") && included(key) && !excluded(key);
}
