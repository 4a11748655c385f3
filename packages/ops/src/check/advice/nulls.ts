// Proposes `nulls`, for nothing but marks of absence.
import type { Column } from "#contract";
import { isNullMarker } from "#draft";
import { isNumeric } from "./numbers.ts";
import { type ColumnProposal, union } from "./proposal.ts";

/** What people and databases write for no value, besides the short marks that a draft knows. */
const ABSENT =
  /^[([<]?(?:null|none|blank|empty|missing|unknown|undefined|tbd|n\.?\/?[ad]\.?|no data|not (?:available|applicable|set)|-+|0{2,4}[-/.]00[-/.]0{2,4}(?: 00:00:00)?)[)\]>]?$/i;
/** Accounts write these for zero. */
const MAY_BE_ZERO = /^(?:[-–—]+|nil|none)$/i;

export function isAbsent(text: string): boolean {
  return text.trim() === "" || isNullMarker(text.trim()) || ABSENT.test(text.trim());
}

export function nullsFor(column: Column, values: readonly string[]): ColumnProposal[] {
  const marks = values.filter(isAbsent).map((text) => text.trim());
  if (marks.length === 0) return [];
  const zero = isNumeric(column) ? marks.find((mark) => MAY_BE_ZERO.test(mark)) : undefined;
  const caution = zero && `Accounts write ${zero} for zero. Take this only if it means that the value is not known.`;
  return [
    { keys: { optional: column.optional ? undefined : true, nulls: union(column.nulls ?? [""], marks) }, caution },
  ];
}
