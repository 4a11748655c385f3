// Stages the CSV cells that do more, or less, than feed one column with their text.

import { batch, reserve } from "./batch";
import { byteAt, isBlank } from "./bytes";
import { ColumnFlag, Origin } from "./codes";
import { extra, putKey, putNull, putString } from "./extra";
import { readValue } from "./json";
import { readLeaf } from "./json-leaf";
import { skipSpace } from "./json-syntax";
import { ColumnPlan, ShapePlan } from "./plan";
import { stageValue } from "./values";

/** Stages a cell that holds JSON, or that feeds either no column or several. */
export function stageCell(shape: ShapePlan, start: usize, end: usize, origin: Origin): bool {
  for (let ref = shape.columns; ref; ref = ref!.nextRef) {
    const column = ref.column;
    if (start === end || !(column.flags & ColumnFlag.Json)) {
      if (!stageValue(column, start, end, origin)) return false;
    } else if (mayBePaddedNull(column, start, end) || !stageJson(null, column, start, end)) return false;
  }
  const inside = shape.inside;
  const key = shape.extraKey;
  if (!key) return !inside || start === end || stageJson(inside, null, start, end);
  const member = extra.free;
  putKey(extra.recordStart, key.start, key.end);
  const value = extra.free;
  if (!inside) putString(start, end);
  else if (start !== end && !stageJson(inside, null, start, end)) return false;
  if (extra.free === value) extra.free = member;
  return true;
}

/** Stages a dump's null. The cell's columns are left unfilled, which makes them missing. */
export function stageNullCell(shape: ShapePlan): void {
  const key = shape.extraKey;
  if (!key || shape.inside) return;
  putKey(extra.recordStart, key.start, key.end);
  putNull();
}

/** Trimming the spaces around a null text is a repair that must be audited, unlike skipping those around JSON. */
function mayBePaddedNull(column: ColumnPlan, start: usize, end: usize): bool {
  return column.nulls !== null && (isBlank(byteAt(start)) || isBlank(byteAt(end - 1)));
}

/** Reads a cell's JSON into `shape` or, if that is null, into `column`. */
function stageJson(shape: ShapePlan | null, column: ColumnPlan | null, start: usize, end: usize): bool {
  const length = end - start;
  let text = start;
  if (byteAt(end) !== 0) {
    text = reserve(length);
    if (text === 0) return false;
    memory.copy(text, start, length);
  }
  // The line ends in the cell have already been counted.
  const line = batch.line;
  const after = skipSpace(
    shape ? readValue(shape, batch.tables, skipSpace(text), 1) : readLeaf(column!, skipSpace(text), 1),
  );
  batch.line = line;
  return after === text + length;
}
