/** Groups the named files into the sources that they would be if they were in an input. */
import { relative, sep } from "node:path";
import { type Contract, type DatasetConfig, formatOfFix, isS3Location } from "#contract";
import { peekRejectsOwner, type RejectsOwner } from "#convert/sampling";
import { Batch, hasReadableFormat, type KeyMatch, keyFilter, matchKey, matchName } from "#discover";
import type { Skipped } from "#load";
import { type ConversionSpec, openStoredFile, type StoredFile } from "#runner";
import type { NamedFile } from "../named-files.ts";

export type Source = { readonly url: string } & (
  | (Pick<ConversionSpec, "files" | "captures"> & {
      /** Its file's key, or its batch's name. */
      readonly key: string;
      readonly fix?: { readonly load: string };
    })
  | { readonly skipped: Skipped }
);

const EXCLUDED: Skipped = { status: "unmatched", reason: "the dataset's `include` or `exclude` leaves it out" };

/** With `dataset`, the files are all that its input folder holds, and are matched as discovery would match them. */
export async function findSources(
  named: readonly NamedFile[],
  contract: Contract,
  signal: AbortSignal,
  dataset?: DatasetConfig,
): Promise<Source[]> {
  const sources: Source[] = [];
  const batches = new Map<string, { batch: Batch; files: Map<string, StoredFile> }>();
  for (const { url, location, s3, object } of named) {
    const { name, match } = dataset
      ? matchInInput(dataset, relative(dataset.input, url))
      : matchShortestSuffix(contract, isS3Location(url) ? object.key.split("/") : url.split(sep).slice(1));
    if (dataset && !keyFilter(dataset)(name)) {
      sources.push({ url, skipped: EXCLUDED });
      continue;
    }
    const file = { location, s3, object, name };
    const mayBeFix = (dataset ? hasReadableFormat : formatOfFix)(contract, name);
    const owner = mayBeFix && (await peekRejectsOwner(openStoredFile(file, { signal }), contract));
    if (owner) sources.push(fixSource(contract, url, file, match, owner));
    else if (match.kind === "unmatched") sources.push({ url, skipped: { status: "unmatched", reason: match.reason } });
    else if (match.kind === "file") sources.push({ url, key: name, files: [file], captures: match.captures });
    else {
      const group = batches.get(match.batch) ?? { batch: new Batch(match.batch), files: new Map() };
      batches.set(match.batch, group);
      // No more files will come than those that were named, which is what a marker would say, if the dataset has one.
      if (!dataset || dataset.readyMarker) group.batch.marker = object;
      group.batch.add(match.table, { ...object, key: url });
      group.files.set(url, { ...file, table: match.table });
    }
  }

  for (const { batch, files } of batches.values()) {
    const urls = batch.files(contract).map(({ key }) => key);
    const reason = batch.whyIncomplete(contract);
    if (reason) sources.push({ url: urls[0]!, skipped: { status: "waiting", reason } });
    else sources.push({ url: urls[0]!, key: batch.name, files: urls.map((url) => files.get(url)!), captures: {} });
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
  const captures = match.kind === "file" ? match.captures : {};
  return { url, key: file.name, files, captures, fix: { load: owner.load } };
}

function matchInInput(dataset: DatasetConfig, name: string): { name: string; match: KeyMatch } {
  return { name, match: matchKey(dataset.contractFile.contract, name, dataset) };
}

/** A named file need be in no input, so its key is taken to be the shortest end of its path that fits the contract. */
function matchShortestSuffix(contract: Contract, parts: readonly string[]): { name: string; match: KeyMatch } {
  for (let length = 1; ; length++) {
    const name = parts.slice(-length).join("/");
    const match = matchName(contract, name);
    if (match.kind !== "unmatched" || length >= parts.length) return { name, match };
  }
}
