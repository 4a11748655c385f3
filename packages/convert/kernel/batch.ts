// The state of one batch: the records accepted so far, and the one being read. Rows and audit rows count only after
// `endRecord`, so a deferred record leaves no trace. A function that returns false defers the record.

import { span } from "./bytes";
import { CheckPlan, passesChecks } from "./checks";
import { AuditLog, ColumnFlag, Filter } from "./codes";
import { clearExtra, extra, stageExtra } from "./extra";
import { ColumnPlan, TablePlan } from "./plan";

/** The arena holds a batch's texts that are not in the input as such: unescaped, copied or repaired ones. */
const ARENA_BYTES: usize = 2 << 20;

@unmanaged
class Batch {
  /** The first of a linked list of tables. The root comes first, and each child table comes after its parent. */
  tables: TablePlan = changetype<TablePlan>(0);
  checks: CheckPlan | null = null;
  /** The number of rows that fit in each staging area. */
  capacity: i32 = 0;
  /** The contract's limits. A record that exceeds one is deferred, and the TypeScript reader reports it. */
  maxRecordBytes: usize = 0;
  maxRowsPerRecord: i32 = 0;
  maxDepth: i32 = 0;
  maxKeys: i32 = 0;
  /** Whether it may filter records out. If not, it defers those. */
  filters: bool = false;

  /** The batch's start, as an address in memory and as a position in the file. */
  start: usize = 0;
  firstRecord: i64 = 0;
  firstLine: i64 = 0;
  firstByte: i64 = 0;
  /** The accepted records: their count, how many were repaired and filtered, their end, lines and audit log. */
  records: i32 = 0;
  repaired: i32 = 0;
  filtered: i32 = 0;
  end: usize = 0;
  lines: i32 = 0;
  auditLog: usize = 0;
  auditLogLength: i32 = 0;
  /** If the batch is one record whose checks the host must judge, where its text ends. Otherwise 0. */
  unjudgedEnd: usize = 0;

  /** The state of the record being read. */
  recordStart: usize = 0;
  recordLine: i32 = 0;
  recordRows: i32 = 0;
  /** Whether it lacks something that only a delete may lack, and whether one of its values has marked it as one. */
  mustBeDelete: bool = false;
  isDelete: bool = false;
  /** The first value that filters it out: a `Filter` or 0, the column's id, and the value's text. */
  filter: i32 = 0;
  filterColumn: i32 = 0;
  filterStart: usize = 0;
  filterEnd: usize = 0;
  line: i32 = 0;
  nextAuditRow: i32 = 0;

  arena: usize = 0;
  arenaFree: usize = 0;
}

export const batch = changetype<Batch>(memory.data(offsetof<Batch>()));

export function setUpBatch(): void {
  batch.checks = null;
  batch.filters = false;
  extra.staged = 0;
  batch.arena = heap.alloc(ARENA_BYTES + 64);
  batch.auditLog = heap.alloc(8 * AuditLog.Capacity * AuditLog.Columns + 64);
}

export function beginBatch(start: usize, record: f64, line: f64, byte: f64): void {
  batch.start = batch.end = start;
  batch.firstRecord = i64(record);
  batch.firstLine = i64(line);
  batch.firstByte = i64(byte);
  batch.records = batch.repaired = batch.filtered = batch.filter = 0;
  batch.lines = batch.line = batch.auditLogLength = batch.nextAuditRow = 0;
  clearExtra();
  batch.unjudgedEnd = 0;
  batch.arenaFree = batch.arena;
  for (let table: TablePlan | null = batch.tables; table; table = table.nextTable) table.rows = table.next = 0;
}

/** Whether a text may still grow to this address, before it is reserved. */
export function isInArena(end: usize): bool {
  return end < batch.arena + ARENA_BYTES;
}

/** Reserves room in the arena for a text and a zero byte after it. Returns its address, or 0 if there is no room. */
export function reserve(length: usize): usize {
  const start = batch.arenaFree;
  if (!isInArena(start + length)) return 0;
  batch.arenaFree += length + 1;
  store<u8>(start + length, 0);
  return start;
}

export function beginRecord(start: usize): bool {
  batch.recordStart = start;
  batch.recordLine = batch.line;
  batch.recordRows = 0;
  batch.mustBeDelete = batch.isDelete = false;
  return beginRow(batch.tables);
}

function beginRow(table: TablePlan): bool {
  if (table.next === batch.capacity || ++batch.recordRows > batch.maxRowsPerRecord) return false;
  store<i64>(table.recordNumbers + 8 * table.next++, batch.firstRecord + batch.records);
  table.serial++;
  table.filled = 0;
  table.pathBlocked = false;
  return true;
}

export function beginElement(table: TablePlan, position: i32): bool {
  const row = table.next;
  if (!beginRow(table)) return false;
  store<i64>(table.positions + 8 * row, position);
  store<i32>(table.parentRows + 4 * row, table.parent!.next - 1);
  return true;
}

/** Sets a column in its table's latest row. Fails if another of the column's source fields has already set it. */
export function fill(column: ColumnPlan, value: i64, isNull: bool): bool {
  const table = column.table;
  if (column.filledSerial === table.serial) return false;
  column.filledSerial = table.serial;
  table.filled++;
  const row = table.next - 1;
  store<i64>(column.staged + 8 * row, value);
  store<bool>(column.staged + 8 * batch.capacity + row, isNull);
  return true;
}

/** Sets a column whose value is missing. The marker of a delete may come later, so `endRecord` has the last word. */
export function fillNull(column: ColumnPlan): bool {
  if (!(column.flags & ColumnFlag.Nullable)) {
    if (!(column.flags & ColumnFlag.NullableInDelete)) return false;
    batch.mustBeDelete = true;
  }
  return fill(column, 0, true);
}

/** Sets a column whose value is empty or absent. */
export function fillEmpty(column: ColumnPlan): bool {
  return column.emptyFilter === 0
    ? fillNull(column)
    : noteFilter(column, column.emptyFilter, 0, 0) && fill(column, 0, true);
}

/** Sets a row's missing columns to null. Fails if a path was blocked, or if a missing value needs more than that. */
export function fillMissing(table: TablePlan): bool {
  if (table.pathBlocked) return false;
  const wasFiltered = batch.filter !== 0;
  for (let column = table.columns; column; column = column!.nextColumn) {
    if (column.filledSerial === table.serial) continue;
    // The list is in reverse order, so the last filter that it meets is the first of the contract's.
    if (column.emptyFilter !== 0 && !wasFiltered) batch.filter = 0;
    if (!fillEmpty(column)) return false;
  }
  for (let child = table.children; child; child = child!.nextChild) {
    if (child.filledSerial !== table.serial && !child.optional) batch.mustBeDelete = true;
  }
  return true;
}

/** Logs each bit of `repairs` for the value from `start` to `end`, or notes the filter that is among them. */
export function logRepairs(column: ColumnPlan, repairs: i32, start: usize, end: usize): bool {
  if (repairs >= Filter.Drop) return noteFilter(column, repairs & (Filter.Drop | Filter.Only), start, end);
  for (let rest = repairs; rest !== 0; rest &= rest - 1) {
    if (!logAuditRow(8 * column.id + ctz(rest), start, end, 0)) return false;
  }
  return true;
}

function noteFilter(column: ColumnPlan, filter: i32, start: usize, end: usize): bool {
  if (batch.filter === 0) {
    batch.filter = filter;
    batch.filterColumn = column.id;
    batch.filterStart = start;
    batch.filterEnd = end;
  }
  return batch.filters;
}

/** `rawEnd` is the end of the record's text if the row holds that, or else 0. */
function logAuditRow(reason: i32, start: usize, end: usize, rawEnd: usize): bool {
  if (batch.nextAuditRow === AuditLog.Capacity) return false;
  const row = batch.nextAuditRow++;
  const at = batch.auditLog + 8 * row;
  store<i64>(at, batch.firstRecord + batch.records, 8 * AuditLog.Capacity * AuditLog.Record);
  store<i64>(at, batch.firstLine + batch.recordLine, 8 * AuditLog.Capacity * AuditLog.Line);
  store<i64>(at, batch.firstByte + i64(batch.recordStart - batch.start), 8 * AuditLog.Capacity * AuditLog.Byte);
  store<i64>(at, span(start, end), 8 * AuditLog.Capacity * AuditLog.Value);
  store<i32>(at, reason, 8 * AuditLog.Capacity * AuditLog.Reason);
  if (rawEnd !== 0) store<i64>(at, span(batch.recordStart, rawEnd), 8 * AuditLog.Capacity * AuditLog.Raw);
  store<bool>(batch.auditLog + row, rawEnd === 0, 8 * AuditLog.Capacity * AuditLog.RawNulls);
  return true;
}

/** Accepts the record, whose text ends at `end`. The next is sought from `next`, unless this returns false. */
// @inline
export function endRecord(end: usize, next: usize): bool {
  if (end - batch.recordStart > batch.maxRecordBytes || (batch.mustBeDelete && !batch.isDelete)) return false;
  if (!(batch.filter === 0 ? commitRows(end) : filterOut(end))) return false;
  batch.records++;
  batch.end = next;
  batch.lines = batch.line;
  batch.auditLogLength = batch.nextAuditRow;
  return batch.unjudgedEnd === 0;
}

// @inline
function commitRows(end: usize): bool {
  for (let table = batch.tables.nextTable; table; table = table!.nextTable) inherit(table);
  if (batch.checks && !batch.isDelete && !passesChecks(batch.checks)) {
    // It comes again as a batch of its own, which spares the host reading it.
    if (batch.records > 0) return false;
    batch.unjudgedEnd = end;
  }
  if (extra.staged !== 0 && !stageExtra(batch.tables.rows, batch.capacity)) return false;
  for (let table: TablePlan | null = batch.tables; table; table = table.nextTable) table.rows = table.next;
  batch.repaired += i32(batch.nextAuditRow > batch.auditLogLength);
  return true;
}

/** Replaces the record's rows and repairs with one audit row. */
function filterOut(end: usize): bool {
  batch.nextAuditRow = batch.auditLogLength;
  if (!logAuditRow(8 * batch.filterColumn + ctz(batch.filter), batch.filterStart, batch.filterEnd, end)) return false;
  for (let table: TablePlan | null = batch.tables; table; table = table.nextTable) table.next = table.rows;
  extra.free = extra.recordStart;
  batch.filter = 0;
  batch.filtered++;
  return true;
}

/** Copies the inherited columns. It runs at the record's end, because a parent's fields may follow its children. */
function inherit(table: TablePlan): void {
  const nulls = 8 * batch.capacity;
  for (let inherited = table.inherited; inherited; inherited = inherited!.nextInherited) {
    for (let row = table.rows; row < table.next; row++) {
      const parentRow = load<i32>(table.parentRows + 4 * row);
      store<i64>(inherited.to + 8 * row, load<i64>(inherited.from + 8 * parentRow));
      store<u8>(inherited.to + nulls + row, load<u8>(inherited.from + nulls + parentRow));
    }
  }
}
