/** Matches keys against a dataset's globs and its contract's patterns. Nothing here makes a request. */
import picomatch from "picomatch";
import {
  type Contract,
  type DatasetConfig,
  formatBySuffix,
  formatOf,
  formatOfFix,
  hasLooseBatches,
  isBatched,
  isZipName,
  matchPath,
  readsAsZip,
  withoutCompression,
  withoutTrailingSuffix,
} from "#contract";

export type KeyMatch =
  | { readonly kind: "file"; readonly captures: Readonly<Record<string, string>> }
  | { readonly kind: "batch"; readonly batch: string; readonly table: string }
  | { readonly kind: "unmatched"; readonly reason: string };

const HIDDEN_NAME = /(?:^|\/)[.~_]/;
export const UNFINISHED_SUFFIX =
  /(?:\.(?:tmp|partial|part|filepart|download|crdownload|inprogress|uploading|_COPYING_)|_\$folder\$)$/i;

const GLOB_OPTIONS = { dot: true, flags: "s" };
const compiledGlobs = new Map<string, (key: string) => boolean>();

/** Whether a key is hidden or is that of an upload in progress. No contract reads it, and nobody need be told of it. */
export function isTemporaryKey(key: string): boolean {
  return HIDDEN_NAME.test(key) || UNFINISHED_SUFFIX.test(key);
}

/** Whether a key's suffix lets it load as fixed rejects, whatever the contract's `path` or its tables' `file` say. */
export function hasReadableFormat(contract: Contract, key: string): boolean {
  return !isTemporaryKey(key) && formatOfFix(contract, key) !== null && withoutTrailingSuffix(key) === null;
}

/**
 * Matches a key of the input, where a hidden or temporary name may be an upload in progress. A name such as `a.csv.bak`
 * matches only if a pattern names it. Without `settings`, `include` is assumed to, since discovery has let the key pass.
 */
export function matchKey(contract: Contract, key: string, settings?: Pick<DatasetConfig, "include">): KeyMatch {
  if (HIDDEN_NAME.test(key)) return { kind: "unmatched", reason: "a part of its path starts with ., ~ or _" };
  if (UNFINISHED_SUFFIX.test(key)) return { kind: "unmatched", reason: "its suffix is that of an unfinished upload" };
  const match = matchName(contract, key);
  const plain = settings && match.kind !== "unmatched" ? withoutTrailingSuffix(key) : null;
  if (plain === null || namesTrailingSuffix(contract, settings!.include, key, plain)) return match;
  const suffix = withoutCompression(key).slice(plain.length);
  const reason = `it ends in ${suffix}, like a copy or a checksum: name that suffix in \`path\` or \`include\` to load it`;
  return { kind: "unmatched", reason };
}

/** A pattern that takes the plain name, and that name with any suffix after it, takes `key` only by its wildcard. */
function namesTrailingSuffix(contract: Contract, include: readonly string[], key: string, plain: string): boolean {
  const compression = key.slice(withoutCompression(key).length);
  const lookalikes = [plain + compression, `${plain}.\uFFFD${compression}`];
  const paths = [contract.path, ...contract.tables.map(({ file }) => file)].filter((path) => path !== null);
  const tests = [...paths.map((path) => (name: string) => matchPath(path, name) !== null), ...include.map(compileGlob)];
  return tests.some((fits) => fits(key) && !lookalikes.every((name) => fits(name)));
}

function compileGlob(glob: string): (key: string) => boolean {
  if (!compiledGlobs.has(glob)) compiledGlobs.set(glob, picomatch(glob, GLOB_OPTIONS));
  return compiledGlobs.get(glob)!;
}

export function matchName(contract: Contract, name: string): KeyMatch {
  const isZip = readsAsZip(contract, name);
  if (!isZip && formatOf(contract, name) === null) return { kind: "unmatched", reason: whyUnread(name) };
  if (!isZip && isBatched(contract)) return matchBatchFile(contract, name);
  const { path } = contract;
  // `orders.csv.zip` fits a pattern for `orders.csv`, as it would with `.gz`.
  const captures =
    path === null ? {} : (matchPath(path, name) ?? (isZip && matchPath(path, name.slice(0, -".zip".length))));
  if (captures) return { kind: "file", captures };
  return { kind: "unmatched", reason: `its name does not fit the contract's path, ${contract.path}` };
}

function whyUnread(name: string): string {
  if (isZipName(name)) return "the contract does not read zips: set `zip: true` to load it";
  const format = formatBySuffix(name);
  if (format) return `the contract does not read ${format}: add that to its \`format\` to load it`;
  return formatOf({ formats: ["csv"] }, name) === null
    ? "such archives and workbooks are not read: deliver .zip, .gz, .zst or .bz2, or save the workbook as .xlsx"
    : "its suffix names no format: set the contract's `format` to load it";
}

/** The values that the contract's `path` captures from a key. */
export function capturesOf(contract: Contract, key: string): Readonly<Record<string, string>> {
  const match = matchKey(contract, key);
  return match.kind === "file" ? match.captures : {};
}

/** `order_items_7.csv` also fits `order_{batch}.csv`, so the pattern that captures the shortest batch name wins. */
function matchBatchFile(contract: Contract, name: string): KeyMatch {
  if (!hasLooseBatches(contract))
    return { kind: "unmatched", reason: "it is not a zip, and the tables' files have no {batch}" };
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
  const included = include.includes("**/*") ? () => true : picomatch([...include], GLOB_OPTIONS);
  const excluded = picomatch([...exclude], GLOB_OPTIONS);
  // S3 consoles represent a folder as an empty object whose key ends in a slash.
  return (key) => key !== "" && !key.endsWith("/") && included(key) && !excluded(key);
}
