// What a contract's `zip` says about names: which files are zips, and which of their members it reads.
import { type Contract, isBatched } from "./contract.ts";
import { formatBySuffix, formatOf, matchPath, suffixesRead } from "./file-names.ts";

/**
 * A name may start with `./`, and is not hidden for that. Nor is it for a leading `_`, as it would be in an input, since
 * its rows would be missed with nobody told. But Spark leaves copies of its parts in `_temporary`, and markers such as
 * `_SUCCESS`.
 */
const HIDDEN_MEMBER = /(?:^|\/)(?:(?!\.\.?\/)[.~]|__MACOSX\/|_temporary\/|_[^./]*$)/;

type ZipContract = Pick<Contract, "zip" | "formats" | "tables">;

/** A member that a contract reads. In a batch it has its table, and what that table's pattern captured. */
export interface MemberMatch {
  readonly table?: string;
  readonly batch?: string;
}

export function isZipName(name: string): boolean {
  return /\.zip$/i.test(name);
}

export function readsAsZip({ zip }: Pick<Contract, "zip">, name: string): boolean {
  return zip !== null && isZipName(name);
}

/** Whether a batch's files may lie side by side in the input. Without `{batch}`, only a zip can hold them together. */
export function hasLooseBatches(contract: Pick<Contract, "tables">): boolean {
  return contract.tables.some(({ file }) => file?.includes("{batch}"));
}

export function isHiddenMember(name: string): boolean {
  return HIDDEN_MEMBER.test(name);
}

/** Whether `zip.members` lets a name pass. Without that key, every name does. */
export function fitsMembers({ zip }: Pick<Contract, "zip">, name: string): boolean {
  return zip!.members?.some((pattern) => matchMember(pattern, name)) ?? true;
}

/**
 * Returns null for a member that is left out. `isAlone` says that the zip has no other that is not hidden. A member
 * needs a known suffix only if nothing else singles it out, since under `format` a README could be read as data too.
 */
export function matchZipMember(contract: ZipContract, zip: string, name: string, isAlone: boolean): MemberMatch | null {
  if (!fitsMembers(contract, name) || formatOf(contract, name) === null) return null;
  if (!isBatched(contract)) return isAlone || contract.zip!.members || formatBySuffix(name) ? {} : null;
  // The zip stands for the folder in `{batch}/orders.csv`. The pattern that captures the least wins, as in an input.
  const matches = contract.tables.flatMap(({ name: table, file }) => {
    const captures = file === null ? null : matchMember(file, `${zip}/${name}`);
    return captures ? { table, batch: captures["batch"] ?? "", literal: file!.replaceAll("*", "").length } : [];
  });
  return matches.sort((a, b) => a.batch.length - b.batch.length || b.literal - a.literal)[0] ?? null;
}

/** By the setting that decides it, all that `matchZipMember` takes from a contract. */
export function describeMemberChoice(contract: ZipContract): Record<string, unknown> {
  const { members } = contract.zip!;
  const files = contract.tables.flatMap(({ name, file }) => (file === null ? [] : `${name} ${file.toLowerCase()}`));
  // With no pattern, an unknown suffix is read only in a lone member, and a zip with no member to read never loads.
  const readsUnknownSuffix = (members !== null || files.length > 0) && formatOf(contract, "") !== null;
  return {
    "zip.members": members?.map((pattern) => pattern.toLowerCase()).sort(),
    "a table's file": files.sort(),
    format: [suffixesRead(contract), readsUnknownSuffix],
  };
}

/** People zip a folder as often as its files, and a member that is missed for its letter case would go unnoticed. */
function matchMember(pattern: string, name: string): Record<string, string> | null {
  return matchPath(`**/${pattern.toLowerCase()}`, name.toLowerCase());
}
