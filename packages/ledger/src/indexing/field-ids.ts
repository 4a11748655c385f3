/** A field's name may be a cell value, so the index and the decisions hold a short hash of it instead. */
import { hash } from "node:crypto";

/** Stands for an empty list, since the index takes empty text for a missing value. */
const NONE = "-";

/** Spellings that differ only in letter case, spaces, `-` and `_` have one id. It is stored, so it must never change. */
export function fieldId(name: string): string {
  const spelling = name.normalize().trim().toLowerCase();
  return hash("sha256", spelling.replace(/[\s_-]+/g, "_")).slice(0, 8);
}

/** One text for the whole list, so that a million equal lists are cheap to decode and to compare. */
export function listFieldIds(names: readonly string[] = []): string {
  return names.map(fieldId).join(" ") || NONE;
}

export function fieldIdsIn(list: string): string[] {
  return list === NONE ? [] : list.split(" ");
}
