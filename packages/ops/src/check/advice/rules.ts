// Proposes cures for values that were read, and that break a rule of their column.
import { Decimal } from "decimal.js";
import type { Column } from "#contract";
import { nullsFor } from "./nulls.ts";
import { isNumeric, proposeImpliedDecimals } from "./numbers.ts";
import { type ColumnProposal, type Tiers, union, valueReader } from "./proposal.ts";
import { proposeCentury } from "./times.ts";

const MAX_LISTED_VALUES = 10;

export function notAllowed(column: Column, values: readonly string[], isEnum: boolean): Tiers<ColumnProposal> {
  const cases = column.type === "string" && column.case === null ? ["upper", "lower"] : [];
  const [trim] = trimmed(column, values);
  const recased = cases.map((to) => ({ keys: { ...trim?.keys, case: to } }));
  const read = valueReader(column);
  const found = new Set(values.flatMap((text) => read(text) ?? []));
  // A value that only looks unlike an allowed one is no new category. Nor is one that breaks a pattern.
  const allowed = new Set(column.enum?.map(appearance));
  const others = isEnum ? [...found].filter((value) => !allowed.has(appearance(value))) : [];
  const caution = "A record with any other value is left out from now on, and is no longer reported as bad.";
  const isFew = others.length > 0 && others.length <= MAX_LISTED_VALUES;
  const only = !isFew && isEnum && others.length === found.size ? [{ keys: { only: column.enum! }, caution }] : [];
  const allow = isFew ? [{ keys: { enum: union(column.enum!, others) } }] : [];
  const drop = isFew ? [{ keys: { drop: union(column.drop, others) } }] : [];
  return [trim ? [trim] : [], recased, [...allow, ...nullsFor(column, values), ...drop, ...only]];
}

/** A text without what cannot be seen in it. */
function appearance(text: string): string {
  return text
    .normalize()
    .replace(/\p{Cf}/gu, "")
    .replace(/\s+/g, " ")
    .trim();
}

export function outOfBounds(column: Column, values: readonly string[], bound: "min" | "max"): Tiers<ColumnProposal> {
  const read = valueReader(column);
  const isNumber = isNumeric(column);
  const order = (value: string): Decimal => new Decimal(isNumber ? value : Date.parse(value));
  const isBeyond = (a: string, b: string): boolean => order(a).comparedTo(order(b)) === (bound === "min" ? -1 : 1);
  const readable = values.flatMap((text) => read(text) ?? []);
  if (readable.length === 0) return [];
  const extreme = readable.reduce((furthest, value) => (isBeyond(value, furthest) ? value : furthest));
  const widen = { keys: { [bound]: isNumber && String(Number(extreme)) === extreme ? Number(extreme) : extreme } };
  return isNumber ? [[...proposeImpliedDecimals(column, values), widen]] : [proposeCentury(column, bound), [widen]];
}

export function wrongLength(column: Column, values: readonly string[], isShort: boolean): Tiers<ColumnProposal> {
  const read = valueReader(column);
  const lengths = values.map((text) => Array.from(read(text) ?? text).length);
  const extreme = lengths.reduce((a, b) => (isShort ? Math.min(a, b) : Math.max(a, b)), lengths[0] ?? 0);
  return [
    trimmed(column, values),
    [...nullsFor(column, values), { keys: { [isShort ? "min_length" : "max_length"]: extreme } }],
  ];
}

export function trimmed({ trim }: Column, values: readonly string[]): ColumnProposal[] {
  return trim !== true && values.some((text) => /^[ \t]|[ \t]$/.test(text)) ? [{ keys: { trim: true } }] : [];
}
