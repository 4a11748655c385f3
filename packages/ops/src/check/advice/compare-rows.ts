// Compares the rows that a source gives under a contract and under an edit of it. Memory holds a checksum for each row.
import { crc32 } from "node:zlib";
import { type Contract, dataColumns, formatType, RECORD_COLUMN } from "#contract";
import type { Accepted, WrittenTable } from "#convert";
import { openTable } from "../scratch-parquet.ts";
import { type Edit, ownerOf } from "./edit.ts";

/** One value, before and after. */
export interface Reading {
  readonly from: string | null;
  readonly to: string | null;
}

export interface Output extends Pick<Accepted, "tables"> {
  readonly contract: Contract;
}

/** Where a row is in an output. */
export interface RowPlace {
  readonly table: string;
  readonly index: number;
}

export interface Difference {
  /** How many rows no longer load as they did. */
  readonly lost: number;
  /** A value of the first of those, where it can tell which has changed. */
  readonly changed: Reading | null;
  /** The first row that is new. */
  readonly gained: RowPlace | null;
}

export const NO_DIFFERENCE: Difference = { lost: 0, changed: null, gained: null };
const MAX_COLUMNS_SHOWN = 6;
/** Of more unmatched rows than this, the example need not be the first. */
const MAX_ROWS_LOCATED = 10_000;

/** The rows before an edit are compared with those of many trials. */
const lastChecksums = new WeakMap<WrittenTable, { readonly key: string; readonly sums: Uint32Array }>();

export async function compareRows(before: Output, after: Output, edits: readonly Edit[]): Promise<Difference> {
  let { lost, changed, gained } = NO_DIFFERENCE;
  // Any other edit may change every column, and the numbers of the records too.
  const isByColumn = edits.every(({ path }) => ownerOf(path) === "column");
  for (const { name: table, nested } of after.contract.tables) {
    const [was, now] = [before.tables[table]!, after.tables[table]!];
    const edited = editedColumns(edits, table);
    if (was.sha256 === now.sha256 || (isByColumn && edited.length === 0)) continue;
    const [oldTypes, newTypes] = [typesOf(before, table), typesOf(after, table)];
    const names = isByColumn ? [RECORD_COLUMN, ...edited] : [...newTypes.keys()].filter((name) => oldTypes.has(name));
    const retyped = names.filter((name) => oldTypes.get(name) !== newTypes.get(name));
    const [oldSums, newSums] = [await checksums(was, names, retyped), await checksums(now, names, retyped)];
    const [missing, added] = [unmatched(oldSums, newSums), unmatched(newSums, oldSums)];
    lost += missing.count;
    if (added.count > 0) gained ??= { table, index: added.first };
    if (missing.count > 0 && !nested) changed ??= await findChange(was, now, missing.first, names);
  }
  return { lost, changed, gained };
}

/** The values of a row's first columns, and of any that were edited. */
export async function readRow(
  output: Output,
  { table, index }: RowPlace,
  edits: readonly Edit[],
): Promise<Map<string, string | null>> {
  const { value } = await openTable(output.tables[table]!);
  const row = new Map<string, string | null>();
  for (const name of new Set([
    ...typesOf(output, table).keys().take(MAX_COLUMNS_SHOWN),
    ...editedColumns(edits, table),
  ]))
    row.set(name, await value(name, index));
  return row;
}

function editedColumns(edits: readonly Edit[], table: string): string[] {
  return edits.flatMap(({ path }) => (path[1] === table ? path.slice(3) : []));
}

function typesOf({ contract: { tables } }: Output, table: string): Map<string, string> {
  const columns = dataColumns(tables.find(({ name }) => name === table)!, tables);
  return new Map(columns.map(({ name, type }) => [name, formatType(type)]));
}

async function checksums(
  written: WrittenTable,
  names: readonly string[],
  retyped: readonly string[],
): Promise<Uint32Array> {
  const [key, last] = [JSON.stringify([names, retyped]), lastChecksums.get(written)];
  if (last?.key === key) return last.sums;
  const { scan, format } = await openTable(written);
  const sums = new Uint32Array(written.rows);
  for (const name of names) {
    const isRetyped = retyped.includes(name);
    await scan(name, (stored, row) => {
      const value = isRetyped ? withoutPadding(format(name, stored)) : stored;
      sums[row] = crc32(value === null ? "-" : `+${value}\0`, sums[row]);
    });
  }
  lastChecksums.set(written, { key, sums });
  return sums;
}

/** Counts the rows of `a` that `b` does not match, one for one. */
function unmatched(a: Uint32Array, b: Uint32Array): { count: number; first: number } {
  const [sortedA, sortedB] = [a.toSorted(), b.toSorted()];
  const left = new Set<number>();
  let [at, count] = [0, 0];
  for (const sum of sortedA) {
    while (at < sortedB.length && sortedB[at]! < sum) at++;
    if (sortedB[at] === sum) at++;
    else if (count++ < MAX_ROWS_LOCATED) left.add(sum);
  }
  return { count, first: a.findIndex((sum) => left.has(sum)) };
}

async function findChange(
  was: WrittenTable,
  now: WrittenTable,
  row: number,
  names: readonly string[],
): Promise<Reading | null> {
  const [before, after] = [await openTable(was), await openTable(now)];
  const record = Number(await before.value(RECORD_COLUMN, row));
  let successor = -1;
  await after.scan(RECORD_COLUMN, (number, index) => {
    if (Number(number) === record) successor = index;
  });
  for (const name of successor < 0 ? [] : names) {
    const [from, to] = [await before.value(name, row), await after.value(name, successor)];
    if (withoutPadding(from) !== withoutPadding(to)) return { from, to };
  }
  return null;
}

/** A wider type holds the same value with more zeros. */
function withoutPadding(value: string | null): string | null {
  return value && value.replace(/^(-?\d+)(?:\.0*|(\.\d*[1-9])0*)$/, "$1$2").replace(/T00:00:00Z$/, "");
}
