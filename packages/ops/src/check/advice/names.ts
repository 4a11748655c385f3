// Finds the field that a column's value may have moved to.
import type { Column } from "#contract";
import type { YamlValue } from "#draft";
import { show } from "./proposal.ts";

/** Whether one name has all the words of the other, in any style: `discount`, `Discount` and `discountAmount`. */
export function isNearName(a: string, b: string): boolean {
  const [first, second] = [wordsOf(a), wordsOf(b)];
  if (first.length === 0 || second.length === 0) return false;
  const [one, other] = [new Set(first), new Set(second)];
  return first.join("") === second.join("") || one.isSubsetOf(other) || other.isSubsetOf(one);
}

/** The column's aliases, and then one more. */
export function withAlias({ fieldPaths }: Column, alias: YamlValue): YamlValue[] {
  return [...fieldPaths.slice(1).map(({ text, keys }) => (keys.some((key) => key.includes(".")) ? keys : text)), alias];
}

/** A like name does not prove a like meaning: `amt_eur` is not `amt` in dollars. */
export function sameField(field: string, { name }: Column): string {
  return `Take this only if ${show(field)} means the same as ${name}.`;
}

function wordsOf(name: string): string[] {
  const spaced = name.replace(/(?<=\p{Ll})(?=\p{Lu})/gu, " ").toLowerCase();
  return (spaced.match(/[\p{L}\p{N}]+/gu) ?? []).map((word) => word.replace(/(?<=...)s$/, ""));
}
