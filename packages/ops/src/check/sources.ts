/** Groups the named files into the sources that they would be if they were in an input. */
import { sep } from "node:path";
import { type Contract, formatOfFix, isS3Location, type Location } from "#contract";
import { peekRejectsOwner, type RejectsOwner } from "#convert/sampling";
import { Batch, type KeyMatch, matchName } from "#discover";
import type { Skipped } from "#load";
import { type ConversionSpec, openStoredFile, type StoredFile } from "#runner";
import { findNamedFiles } from "../named-files.ts";

export type Source = { readonly url: string } & (
  | (Pick<ConversionSpec, "files" | "captures"> & { readonly fix?: { readonly load: string } })
  | { readonly skipped: Skipped }
);

/** Throws a UsageError for a path or a URL that names no file. */
export async function findSources(
  paths: readonly string[],
  contract: Contract,
  signal: AbortSignal,
  locations: readonly Location[] = [],
): Promise<Source[]> {
  const sources: Source[] = [];
  const batches = new Map<string, { batch: Batch; files: Map<string, StoredFile> }>();
  for (const { url, location, s3, object } of await findNamedFiles(paths, locations, signal)) {
    const { name, match } = matchShortestSuffix(
      contract,
      isS3Location(url) ? object.key.split("/") : url.split(sep).slice(1),
    );
    const file = { location, s3, object, name };
    const owner = formatOfFix(contract, name) && (await peekRejectsOwner(openStoredFile(file, { signal }), contract));
    if (owner) sources.push(fixSource(contract, url, file, match, owner));
    else if (match.kind === "unmatched") sources.push({ url, skipped: { status: "unmatched", reason: match.reason } });
    else if (match.kind === "file") sources.push({ url, files: [file], captures: match.captures });
    else {
      const group = batches.get(match.batch) ?? { batch: new Batch(match.batch), files: new Map() };
      batches.set(match.batch, group);
      // No more files will come than those that were named, which is what a marker would say.
      group.batch.marker = object;
      group.batch.add(match.table, { ...object, key: url });
      group.files.set(url, { ...file, table: match.table });
    }
  }

  for (const { batch, files } of batches.values()) {
    const urls = batch.files(contract).map(({ key }) => key);
    const reason = batch.whyIncomplete(contract);
    if (reason) sources.push({ url: urls[0]!, skipped: { status: "waiting", reason } });
    else sources.push({ url: urls[0]!, files: urls.map((url) => files.get(url)!), captures: {} });
  }
  return sources;
}

/**
 * A file of fixed rejects is a source by itself, under any name. A check cannot see its load, so it compares keys only
 * within the file, and must take any captures from the file's own name.
 */
function fixSource(contract: Contract, url: string, file: StoredFile, match: KeyMatch, owner: RejectsOwner): Source {
  const needsCaptures = contract.tables.some(({ columns }) => columns.some(({ fromPath }) => fromPath !== null));
  if (needsCaptures && match.kind !== "file") {
    const reason = `these fixed rejects load under any name, but to be checked they need one that fits ${contract.path}`;
    return { url, skipped: { status: "unmatched", reason } };
  }
  const files = [owner.table === null ? file : { ...file, table: owner.table }];
  return { url, files, captures: match.kind === "file" ? match.captures : {}, fix: { load: owner.load } };
}

/** A named file need be in no input, so its key is taken to be the shortest end of its path that fits the contract. */
function matchShortestSuffix(contract: Contract, parts: readonly string[]): { name: string; match: KeyMatch } {
  for (let length = 1; ; length++) {
    const name = parts.slice(-length).join("/");
    const match = matchName(contract, name);
    if (match.kind !== "unmatched" || length >= parts.length) return { name, match };
  }
}
