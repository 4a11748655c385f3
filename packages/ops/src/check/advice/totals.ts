// Finds the bad rows of a CSV file that hold the sum of other rows, whatever their label says.
import { Decimal } from "decimal.js";
import { type Column, RECORD_COLUMN } from "#contract";
import type { WrittenTable } from "#convert";
import { openTable } from "../scratch-parquet.ts";
import { HAS_TOTAL, isLabelledTotal, type Row } from "./csv-rows.ts";
import { isNumeric } from "./numbers.ts";
import { valueReader } from "./proposal.ts";

export interface Total {
  /** The indexes of the cells that hold the sum of the whole file. */
  readonly summed: readonly number[];
  /** Set if the row holds no sum at all, and so is a total only by its label. */
  readonly mismatch?: { readonly column: string; readonly stated: string; readonly sum: string } | undefined;
}

/** Records of one column, added up. */
interface Sum {
  readonly value: Decimal;
  readonly rows: number;
}

/** Summing more than this would hold up the advice. */
const MAX_ROWS_SUMMED = 2_000_000;
/** Among many bad records, a few equal the sum of those above them by chance. */
const MIN_SHARE_OF_SUBTOTALS = 1 / 4;
const NOTHING: Sum = { value: new Decimal(0), rows: 0 };

/** `rows` are the bad rows of one file, in order. Those that are not totals count towards the sums. */
export async function findTotals(rows: readonly Row[], written: WrittenTable): Promise<Map<Row, Total>> {
  const suspects = new Set(rows.filter(mayBeTotal));
  const totals = new Map<Row, Total>(rows.filter(isLabelledTotal).map((row) => [row, { summed: [] }]));
  if (suspects.size === 0 || written.rows > MAX_ROWS_SUMMED) return totals;
  const columns = await readNumericColumns(rows, written);

  // A subtotal is the sum of the records since an earlier total, or since the start.
  const subtotals = new Set<Row>();
  let running = columns.map(() => NOTHING);
  const starts = [running];
  for (const [index, row] of rows.entries()) {
    running = running.map((sum, at) => add(sum, columns[at]!.runs[index]!));
    const isSum = (start: readonly Sum[]): boolean =>
      columns.some(({ column, stated }, at) => holds(row, column, stated[index], add(running[at]!, start[at]!, -1)));
    if (suspects.has(row) && [starts[0]!, ...starts.slice(-50)].some(isSum)) subtotals.add(row);
    if (subtotals.has(row) || totals.has(row)) starts.push(running);
    else running = running.map((sum, at) => add(sum, { value: columns[at]!.stated[index] ?? NOTHING.value, rows: 1 }));
  }
  const whole = running.map((sum, at) => add(sum, columns[at]!.runs.at(-1)!));

  const isNoChance = subtotals.size >= suspects.size * MIN_SHARE_OF_SUBTOTALS;
  for (const [index, row] of rows.entries()) {
    if (!suspects.has(row)) continue;
    const isCounted = !subtotals.has(row) && !totals.has(row);
    const summed = columns.filter(({ column, stated }, at) => {
      const own = { value: stated[index] ?? NOTHING.value, rows: 1 };
      return holds(row, column, stated[index], isCounted ? add(whole[at]!, own, -1) : whole[at]!);
    });
    if (summed.length > 0 || (subtotals.has(row) && (isNoChance || totals.has(row))))
      totals.set(row, { summed: summed.map(({ cell }) => cell) });
    else if (totals.has(row)) {
      const at = columns.findLastIndex(({ stated }) => stated[index]);
      const { column, cell } = columns[at] ?? {};
      const sum = column?.type === "decimal" ? whole[at]!.value.toFixed(column.scale) : String(whole[at]?.value);
      totals.set(row, { summed: [], mismatch: column && { column: column.name, stated: row.cells[cell!]!, sum } });
    }
  }
  return totals;
}

/** A total has no id or date of its own, so it lacks a value or has a label in the place of one. */
function mayBeTotal({ problems, label, cells, columns }: Row): boolean {
  const isLabel = (column: string | null): boolean => column === label.column?.name && !/\d/.test(label.text);
  return (
    cells.length < columns.length ||
    problems.some(({ code, column }) => code === "missing_value" || isLabel(column)) ||
    (cells.includes("") && HAS_TOTAL.test(label.text))
  );
}

/** Unless a row says that it is a total, it must do more than repeat one other, or follow 1 and 2 with 3. */
function holds({ label }: Row, { type }: Column, stated: Decimal | undefined, { value, rows }: Sum): boolean {
  if (stated === undefined || stated.isZero()) return false;
  const isSmall = type.startsWith("int") && stated.abs().lt(10);
  const digits = type === "double" ? 12 : Decimal.precision;
  const minRows = HAS_TOTAL.test(label.text) ? 1 : isSmall ? 3 : 2;
  return rows >= minRows && stated.toSD(digits).eq(value.toSD(digits));
}

function add(a: Sum, b: Sum, sign = 1): Sum {
  return { value: a.value.plus(b.value.times(sign)), rows: a.rows + sign * b.rows };
}

interface NumericColumn {
  readonly column: Column;
  readonly cell: number;
  /** The number that each bad row has. */
  readonly stated: readonly (Decimal | undefined)[];
  /** The sum of the records that loaded just above each bad row, and then of those below the last. */
  readonly runs: readonly Sum[];
}

/** Reads the columns in which a row that may be a total has a number. */
async function readNumericColumns(rows: readonly Row[], written: WrittenTable): Promise<NumericColumn[]> {
  const { scan, format } = await openTable(written);
  const runOf = new Uint16Array(written.rows);
  const lengths = Array.from({ length: rows.length + 1 }, () => 0);
  let run = 0;
  await scan(RECORD_COLUMN, (record, index) => {
    while (run < rows.length && rows[run]!.record < Number(record)) run++;
    lengths[(runOf[index] = run)]!++;
  });
  const found: NumericColumn[] = [];
  for (const [cell, column] of rows[0]!.columns.entries()) {
    if (!column || !isNumeric(column)) continue;
    const read = valueReader(column);
    const stated = rows
      .map(({ cells }) => read(cells[cell] ?? ""))
      .map((text) => (text ? new Decimal(text) : undefined));
    if (!rows.some((row, index) => stated[index] && mayBeTotal(row))) continue;
    const sums = lengths.map((): bigint | number => (column.type === "double" ? 0 : 0n));
    await scan(column.name, (value, index) => {
      const sum = sums[runOf[index]!]!;
      sums[runOf[index]!] = typeof sum === "number" ? sum + Number(value) : sum + BigInt(value ?? 0);
    });
    const runs = sums.map((sum, at) => ({ value: new Decimal(format(column.name, sum)!), rows: lengths[at]! }));
    found.push({ column, cell, stated, runs });
  }
  return found;
}
