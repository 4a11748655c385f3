// The functions by which the host reads the results of the last batch.

import { batch } from "./batch";
import { TablePlan } from "./plan";

export function records(): i32 {
  return batch.records;
}

export function repaired(): i32 {
  return batch.repaired;
}

export function filtered(): i32 {
  return batch.filtered;
}

export function bytesRead(): usize {
  return batch.end - batch.start;
}

export function linesRead(): i32 {
  return batch.lines;
}

/** These three place an unjudged record, counting from the batch's start. Its end is 0 if the batch is not one. */
export function unjudgedEnd(): usize {
  return batch.unjudgedEnd === 0 ? 0 : batch.unjudgedEnd - batch.start;
}

export function unjudgedStart(): usize {
  return batch.recordStart - batch.start;
}

export function unjudgedLine(): i32 {
  return batch.recordLine;
}

export function parentRowsOf(table: TablePlan): usize {
  return table.parentRows;
}

export function rowsOf(table: TablePlan): i32 {
  return table.rows;
}

export function auditLog(): usize {
  return batch.auditLog;
}

export function auditLogLength(): i32 {
  return batch.auditLogLength;
}
