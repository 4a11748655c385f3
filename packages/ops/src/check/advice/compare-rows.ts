// Finds the rows that loaded under a contract, and that an edit of it changes or loses.
import { type Contract, dataColumns, formatType, RECORD_COLUMN } from "#contract";
import type { Accepted } from "#convert";
import type { StoredValue } from "#convert/rejects";
import { readColumn } from "../scratch-parquet.ts";
import { type Edit, ownerOf } from "./edit.ts";

/** One value, before and after. */
export interface Reading {
  readonly from: string | null;
  readonly to: string | null;
}

interface Output extends Pick<Accepted, "tables"> {
  readonly contract: Contract;
}

type Columns = readonly (readonly StoredValue[])[];

/** Counts the rows of `before` that `after` lacks, and gives one changed value where it can tell which that is. */
export async function compareRows(
  before: Output,
  after: Output,
  edits: readonly Edit[],
): Promise<{ lost: number; changed: Reading | null }> {
  let [lost, changed] = [0, null as Reading | null];
  // Any other edit may change every column, and the numbers of the records too.
  const isByColumn = edits.every(({ path }) => ownerOf(path) === "column");
  for (const { name: table, nested } of after.contract.tables) {
    const edited = edits.flatMap(({ path }) => (path[1] === table ? path.slice(3) : []));
    if (before.tables[table]!.sha256 === after.tables[table]!.sha256 || (isByColumn && edited.length === 0)) continue;
    const [oldTypes, newTypes] = [typesOf(before, table), typesOf(after, table)];
    const names = isByColumn ? [RECORD_COLUMN, ...edited] : [...newTypes.keys()];
    const read = async ({ tables }: Output, name: string): ReturnType<typeof readColumn> => {
      const { values, format } = await readColumn(tables[table]!, name);
      if (oldTypes.get(name) === newTypes.get(name)) return { values, format };
      return { values: values.map((value) => withoutPadding(format(value))), format: (text) => text as string | null };
    };
    const was = await Array.fromAsync(names, (name) => read(before, name));
    const now = await Array.fromAsync(names, (name) => read(after, name));
    const missing = missingRows(
      was.map(({ values }) => values),
      now.map(({ values }) => values),
    );
    lost += missing.length;
    if (!isByColumn || nested || missing.length === 0) continue;
    const [row, successor] = [missing[0]!, now[0]!.values.indexOf(was[0]!.values[missing[0]!]!)];
    if (successor < 0) continue;
    changed ??= { from: was[1]!.format(was[1]!.values[row]!), to: now[1]!.format(now[1]!.values[successor]!) };
  }
  return { lost, changed };
}

function typesOf({ contract: { tables } }: Output, table: string): Map<string, string> {
  const columns = dataColumns(tables.find(({ name }) => name === table)!, tables);
  return new Map(columns.map(({ name, type }) => [name, formatType(type)]));
}

/** A wider type holds the same value with more zeros. */
function withoutPadding(value: string | null): string | null {
  return value && value.replace(/^(-?\d+)(?:\.0*|(\.\d*[1-9])0*)$/, "$1$2").replace(/T00:00:00Z$/, "");
}

/** The indexes of the rows of `a` that `b` does not match, one for one. */
function missingRows(a: Columns, b: Columns): number[] {
  const [aRows, bRows] = [a[0]?.length ?? 0, b[0]?.length ?? 0];
  // Rows keep the order of the source, so usually `b` is `a` with some rows put in, and no row need be copied.
  let matched = 0;
  for (let row = 0; row < bRows && matched < aRows; row++) {
    if (a.every((values, column) => Object.is(values[matched], b[column]![row]))) matched++;
  }
  if (matched === aRows) return [];
  const counts = new Map<string, number>();
  const add = (columns: Columns, row: number, by: number): number => {
    const key = JSON.stringify(columns.map((values) => (values[row] === null ? null : String(values[row]))));
    return counts.set(key, (counts.get(key) ?? 0) + by).get(key)!;
  };
  for (let row = 0; row < bRows; row++) add(b, row, 1);
  return Array.from({ length: aRows }, (_, row) => row).filter((row) => add(a, row, -1) < 0);
}
