// Decides which members of a zip are loaded. It refuses a zip in which data would be missed, or might load twice.
import {
  type Contract,
  fitsMembers,
  isBatched,
  isHiddenMember,
  isZipName,
  matchZipMember,
  type MemberMatch,
  withoutCompression,
} from "#contract";
import { emptyFile, FileError } from "../errors.ts";
import type { ZipEntry } from "../input/zip-directory.ts";

const MAX_NAMES_SHOWN = 3;

export type MemberRules = Pick<Contract, "zip" | "formats" | "tables" | "allowEmpty">;

export interface ChosenMember extends MemberMatch {
  readonly entry: ZipEntry;
}

/** Both lists are in the order of their names. */
export function chooseMembers(
  contract: MemberRules,
  zipName: string,
  entries: readonly ZipEntry[],
): { chosen: ChosenMember[]; leftOut: string[] } {
  const sorted = entries.toSorted((a, b) => (a.name < b.name ? -1 : Number(a.name > b.name)));
  const visible = sorted.filter(({ name, isLink }) => !isLink && !isHiddenMember(name));
  const nested = visible.find(({ name }) => isZipName(name) && fitsMembers(contract, name));
  if (nested && !isBatched(contract)) {
    const detail = "Ask for its files in the outer zip, or leave it out with zip.members.";
    throw new FileError("bad_members", `The zip holds another zip, ${nested.name}.`, { detail, option: "zip" });
  }
  const chosen = visible.flatMap((entry) => {
    const match = matchZipMember(contract, zipName, entry.name, visible.length === 1);
    return match ? { ...match, entry } : [];
  });
  checkDistinct(chosen);
  if (isBatched(contract)) checkBatch(contract, chosen);
  else if (chosen.length === 0) checkMayBeEmpty(contract, sorted);
  const read = new Set(chosen.map(({ entry }) => entry));
  return { chosen, leftOut: sorted.filter((entry) => !read.has(entry)).map(({ name }) => name) };
}

/** A tool that appends to a zip leaves the older file in it too. `a.csv.gz` is the same file as `a.csv`. */
function checkDistinct(chosen: readonly ChosenMember[]): void {
  const byName = Map.groupBy(chosen, ({ entry }) => withoutCompression(entry.name).replace(/^\.\//, ""));
  const [name] = byName.entries().find(([, same]) => same.length > 1) ?? [];
  if (name === undefined) return;
  const detail = "One may be an older copy, so ask for a zip with only one.";
  throw new FileError("bad_members", `The zip holds ${name} more than once.`, { detail });
}

/** A table may have several members, as parts, only through a wildcard. */
function checkBatch({ tables }: MemberRules, chosen: readonly ChosenMember[]): void {
  const byTable = Map.groupBy(chosen, ({ table }) => table);
  const missing = tables.filter(({ name, file, optional }) => file !== null && !optional && !byTable.has(name));
  if (missing.length > 0)
    throw new FileError("bad_members", `The zip lacks ${missing.map(({ file }) => file).join(" and ")}.`);
  const detail = "A zip holds one batch.";
  for (const { name, file } of tables) {
    const [first, rival] = byTable.get(name) ?? [];
    if (!rival || file!.includes("*")) continue;
    const summary = `Both ${first!.entry.name} and ${rival.entry.name} fit the file of ${name}.`;
    throw new FileError("bad_members", summary, { detail });
  }
  const other = chosen.find(({ batch }) => batch !== chosen[0]!.batch);
  if (!other) return;
  const summary = `${chosen[0]!.entry.name} and ${other.entry.name} differ in their {batch}.`;
  throw new FileError("bad_members", summary, { detail });
}

/** A zip whose files are all left out is not empty, and must not replace a load under `allow_empty`. */
function checkMayBeEmpty({ allowEmpty }: MemberRules, entries: readonly ZipEntry[]): void {
  if (entries.length === 0) {
    if (allowEmpty) return;
    throw emptyFile("zip");
  }
  const names = entries.slice(0, MAX_NAMES_SHOWN).map(({ name }) => name);
  if (entries.length > names.length) names.push(`${entries.length - names.length} more`);
  const detail = "Choose its members with zip.members, and set format if their suffix does not give it.";
  const summary = `The contract reads none of the zip's members: ${names.join(", ")}.`;
  throw new FileError("bad_members", summary, { detail, option: "zip" });
}
