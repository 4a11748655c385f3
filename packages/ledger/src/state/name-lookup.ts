/**
 * Finds what an operator's name stands for. Every command and the console take names by this one rule:
 *
 * - A key below the input, or its URL or path, or a batch's name, stands for every delivery under that key.
 * - Four or more hex digits, in either case, stand for every source whose id, or whose load's hash, starts with them.
 *   A reload's hash stands for the load that it replaced. An id may end in its version, as in `3f9a-v2`.
 *
 * The ledger answers, so a load is found whatever has become of its files.
 */
import { isAbsolute, resolve } from "node:path";
import { Readable } from "node:stream";
import { type Contract, isS3Location, matchPath } from "#contract";
import type { Abortable, Store } from "#store";
import type { VersionRecords } from "../indexing/version-records.ts";
import type { Ledger } from "../ledger.ts";
import type { ReceiptEntry } from "../records/receipts.ts";
import { keyHash, type SourceKey } from "../records/source.ts";
import type { IndexOptions } from "./dataset-history.ts";
import type { DecisionIndex } from "./decision-index.ts";
import { readRefusalDetails, type SourceHistory, sourceHistories } from "./source-history.ts";

/** The possible meanings of a name in one dataset. A name such as `2026` can be both a key and a hash. */
export interface Name {
  /** Undefined for a URL or an absolute path outside the input. */
  readonly key: string | undefined;
  /** The hashes of that key, and of each batch that it could be a file of. */
  readonly keyHashes: readonly string[];
  /** The start of a hash or an id, in lower case. */
  readonly hash: string | undefined;
  /** The version that an id ends in. It matters only to commands that work on one version. */
  readonly version: number | undefined;
}

export function parseHash(text: string): Pick<Name, "hash" | "version"> {
  const [, hash, version] = /^([0-9a-f]{4,64})(?:-v?|-v(\d+))?$/.exec(text.toLowerCase()) ?? [];
  return { hash, version: version === undefined ? undefined : Number(version) };
}

export function parseName(text: string, { input, contract }: { input: Store; contract: Contract }): Name {
  const key = keyBelow(input, text);
  if (key === undefined) return { key, keyHashes: [], ...parseHash(text) };
  const batches = contract.tables.flatMap(({ file }) => (file === null ? [] : (matchPath(file, key)?.batch ?? [])));
  return { key, keyHashes: Array.from(new Set([key, ...batches]), keyHash), ...parseHash(text) };
}

function keyBelow(input: Store, text: string): string | undefined {
  const root = `${input.location}/`;
  const spellings = input.kind === "s3" ? [text, `s3://${root.split("/")[2]}/${text}`] : [resolve(text)];
  const url = spellings.find((spelling) => spelling.startsWith(root));
  if (url !== undefined) return url.slice(root.length) || undefined;
  const isRelativeKey = !isS3Location(text) && text.split("/").every((part) => !/^\.{1,2}$/.test(part));
  return text !== "" && isRelativeKey && !isAbsolute(text) ? text : undefined;
}

/** Whether a name stands for a source. One that has not loaded has no `receipt`, and needs no `decisions`. */
export function nameMatches(
  { keyHashes, hash }: Name,
  source: SourceKey & { readonly receipt?: ReceiptEntry | undefined },
  decisions?: DecisionIndex,
): boolean {
  if (keyHashes.includes(source.keyHash)) return true;
  if (hash === undefined) return false;
  const load = source.receipt?.load;
  const hashes = load === undefined ? [] : [load, ...(decisions?.reloadsOf(load) ?? [])];
  return source.sourceId.startsWith(hash) || hashes.some((each) => each.startsWith(hash));
}

export interface LookupOptions extends IndexOptions {
  /**
   * Also reads every receipt, to find a file's hash that the names of records do not give: that of a
   * quarantined file, or of one whose load is named by more than its bytes.
   */
  readonly deep?: boolean | undefined;
}

/** The sources that any of `names` stands for, newest version first. */
export async function findSources(
  ledger: Ledger,
  names: readonly Name[],
  options: LookupOptions = {},
): Promise<SourceHistory[]> {
  const { signal, deep, index = await ledger.index.read({ signal }) } = options;
  const decisions = await ledger.readDecisions({ signal });
  const prefixes = names.flatMap(({ hash }) => hash ?? []);

  function* histories(): Generator<SourceHistory> {
    for (const records of index.versions) {
      const keyHashes =
        deep && prefixes.length > 0
          ? allKeyHashes(records)
          : names.flatMap((name) => keyHashesNamed(name, records, decisions));
      for (const keyHash of new Set(keyHashes)) yield* sourceHistories(records, keyHash);
    }
  }
  async function isNamed(history: SourceHistory): Promise<boolean> {
    if (names.some((name) => nameMatches(name, history, decisions))) return true;
    const hashes = deep ? await readFileHashes(ledger, history, { signal }) : [];
    return hashes.some((hash) => prefixes.some((start) => hash.startsWith(start)));
  }
  return Readable.from(histories()).filter(isNamed, { concurrency: 32 }).toArray();
}

/** The keys under which a version has a source that a name could stand for. */
export function keyHashesNamed({ keyHashes, hash }: Name, records: VersionRecords, decisions: DecisionIndex): string[] {
  if (hash === undefined) return [...keyHashes];
  const { receipts, refusalsByKey } = records;
  const reloads = decisions.inForce("reload").filter(({ replacement }) => replacement.startsWith(hash));
  const rows = [
    ...receipts.hash("sourceId").startingWith(hash),
    ...receipts.hash("load").startingWith(hash),
    ...reloads.flatMap(({ load }) => receipts.hash("load").find(load)),
  ];
  const refusals = [...refusalsByKey.values()].flat().filter(({ sourceId }) => sourceId.startsWith(hash));
  return [
    ...keyHashes,
    ...rows.map((row) => receipts.hash("keyHash").at(row)),
    ...refusals.map(({ keyHash }) => keyHash),
  ];
}

function allKeyHashes({ receipts, refusalsByKey }: VersionRecords): string[] {
  return [...Array.from(receipts.rows(), (row) => receipts.hash("keyHash").at(row)), ...refusalsByKey.keys()];
}

async function readFileHashes(
  ledger: Ledger,
  { receipt, refusals }: SourceHistory,
  options: Abortable,
): Promise<string[]> {
  if (receipt) return (await ledger.receipts.read(receipt, options)).manifest.sources.map(({ sha256 }) => sha256);
  const records = await Promise.all(refusals.map((entry) => readRefusalDetails(ledger, entry, options)));
  return records.flatMap(({ load, hashes }) => (load === null ? [] : [load, ...(hashes ?? [])]));
}
