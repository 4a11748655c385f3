// The state of one batch: the records accepted so far, and the one being read. Rows and repairs count only after
// `endRecord`, so a deferred record leaves no trace. A function that returns false defers the record.

import { copyBytes } from "./bytes";
import { CheckPlan, passesChecks } from "./checks";
import { ColumnFlag, RepairLog } from "./codes";
import { ColumnPlan, TablePlan } from "./plan";

/** The arena holds a batch's texts that are not in the input as such: unescaped, copied or repaired ones. */
const ARENA_BYTES: usize = 2 << 20;
/** The raw values of a batch's repairs are stored end to end, so that the audit can copy them all at once. */
const RAW_VALUE_BYTES: usize = 2 << 20;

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

  /** The batch's start, as an address in memory and as a position in the file. */
  start: usize = 0;
  firstRecord: i64 = 0;
  firstLine: i64 = 0;
  firstByte: i64 = 0;
  /** The accepted records: their count, how many were repaired, where they end, their lines and their repair log. */
  records: i32 = 0;
  repaired: i32 = 0;
  end: usize = 0;
  lines: i32 = 0;
  repairLog: usize = 0;
  repairLogLength: i32 = 0;

  /** The state of the record being read. */
  recordStart: usize = 0;
  recordLine: i32 = 0;
  recordRows: i32 = 0;
  /** Whether it lacks something that only a delete may lack, and whether one of its values has marked it as one. */
  mustBeDelete: bool = false;
  isDelete: bool = false;
  line: i32 = 0;
  nextRepair: i32 = 0;
  rawValues: usize = 0;
  rawValuesFree: usize = 0;

  arena: usize = 0;
  arenaFree: usize = 0;
}

export const batch = changetype<Batch>(memory.data(offsetof<Batch>()));

export function setUpBatch(): void {
  batch.checks = null;
  batch.arena = heap.alloc(ARENA_BYTES + 64);
  batch.rawValues = heap.alloc(RAW_VALUE_BYTES + 64);
  batch.repairLog = heap.alloc(8 * RepairLog.Capacity * RepairLog.Columns + 64);
}

export function beginBatch(start: usize, record: f64, line: f64, byte: f64): void {
  batch.start = batch.end = start;
  batch.firstRecord = i64(record);
  batch.firstLine = i64(line);
  batch.firstByte = i64(byte);
  batch.records = batch.repaired = batch.lines = batch.line = batch.repairLogLength = batch.nextRepair = 0;
  batch.arenaFree = batch.arena;
  batch.rawValuesFree = batch.rawValues;
  for (let table: TablePlan | null = batch.tables; table; table = table.nextTable) table.rows = table.next = 0;
}

/** Reserves room in the arena for a text and a zero byte after it. Returns its address, or 0 if there is no room. */
export function reserve(length: usize): usize {
  const start = batch.arenaFree;
  if (start + length + 1 > batch.arena + ARENA_BYTES) return 0;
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

/** Sets a row's missing columns to null. Fails if a path was blocked, or if a missing value needs more than that. */
export function fillMissing(table: TablePlan): bool {
  if (table.pathBlocked) return false;
  for (let column = table.columns; column; column = column!.nextColumn) {
    if (column.filledSerial === table.serial) continue;
    if (!fillNull(column)) return false;
  }
  for (let child = table.children; child; child = child!.nextChild) {
    if (child.filledSerial !== table.serial && !child.optional) batch.mustBeDelete = true;
  }
  return true;
}

/** Adds an entry to the repair log for each bit of `repairs`. */
export function logRepairs(column: ColumnPlan, repairs: i32, start: usize, end: usize): bool {
  for (let rest = repairs; rest !== 0; rest &= rest - 1) {
    const copy = batch.rawValuesFree;
    batch.rawValuesFree += end - start;
    if (batch.nextRepair === RepairLog.Capacity || batch.rawValuesFree > batch.rawValues + RAW_VALUE_BYTES)
      return false;
    copyBytes(copy, start, end - start);
    const at = batch.repairLog + 8 * batch.nextRepair++;
    store<i64>(at, batch.firstRecord + batch.records, 8 * RepairLog.Capacity * RepairLog.Record);
    store<i64>(at, batch.firstLine + batch.recordLine, 8 * RepairLog.Capacity * RepairLog.Line);
    store<i64>(at, batch.firstByte + i64(batch.recordStart - batch.start), 8 * RepairLog.Capacity * RepairLog.Byte);
    store<i64>(at, i64(copy) | (i64(batch.rawValuesFree) << 32), 8 * RepairLog.Capacity * RepairLog.Value);
    store<i32>(at, 8 * column.id + ctz(rest), 8 * RepairLog.Capacity * RepairLog.ColumnAndRepair);
  }
  return true;
}

/** Accepts the record, whose text ends at `end`. The search for the next record starts at `next`. */
export function endRecord(end: usize, next: usize): bool {
  if (end - batch.recordStart > batch.maxRecordBytes || (batch.mustBeDelete && !batch.isDelete)) return false;
  for (let table = batch.tables.nextTable; table; table = table!.nextTable) inherit(table);
  if (batch.checks && !batch.isDelete && !passesChecks(batch.checks)) return false;
  for (let table: TablePlan | null = batch.tables; table; table = table.nextTable) table.rows = table.next;
  batch.records++;
  batch.end = next;
  batch.lines = batch.line;
  batch.repaired += i32(batch.nextRepair > batch.repairLogLength);
  batch.repairLogLength = batch.nextRepair;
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
