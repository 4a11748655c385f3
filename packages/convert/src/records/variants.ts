import type { VariantCondition } from "#contract";
import type { OutputTable } from "../output/table.ts";
import { type FoundValue, Origin, type Value } from "../values/converter.ts";
import { parseStored, storedValueAt } from "../values/stored.ts";
import type { ColumnReader } from "./column-reader.ts";

/** Looks ahead in the row that is about to be read, for what a column's places hold. It reports nothing. */
export type FindValues = (reader: ColumnReader) => FoundValue[];

interface Condition {
  /** The row's own table, or one that it is nested in. */
  readonly owner: OutputTable;
  readonly column: string;
  readonly values: ReadonlySet<Value | null>;
}

/**
 * Chooses each row's variant before the row is read. The selectors, which are the columns that some `when` tests, are
 * stored first, so the rows that are nested in this one find them there, wherever they come in the record.
 */
export class RowVariants<Row> {
  /** The reader for the columns' own places, and then one for each variant. */
  readonly rows: readonly Row[];
  readonly selectors: readonly ColumnReader[];
  readonly #conditions: readonly Condition[][];
  readonly #captures: Readonly<Record<string, string>>;

  constructor(
    table: OutputTable,
    rows: readonly Row[],
    selectors: readonly ColumnReader[],
    captures: Readonly<Record<string, string>>,
  ) {
    this.rows = rows;
    this.selectors = selectors;
    this.#conditions = table.spec.variants.map(({ when }) => when.map((condition) => bind(condition, table)));
    this.#captures = captures;
  }

  /** Returns an index in `rows` for the table's latest row. A selector that is missing or unreadable matches nothing. */
  choose(find: FindValues): number {
    for (const reader of this.selectors) {
      const { fromPath } = reader.column;
      const found = fromPath === null ? find(reader) : [[this.#captures[fromPath] ?? "", Origin.Cell] as const];
      reader.preview(found.find(([text, origin]) => reader.holdsValue(text, origin)));
    }
    const holds = ({ owner, column, values }: Condition): boolean =>
      values.has(storedValueAt(owner.buffer(column), owner.nextRow - 1));
    return 1 + this.#conditions.findIndex((conditions) => conditions.every(holds));
  }
}

export function isSelector({ column, owner }: ColumnReader, tables: readonly OutputTable[]): boolean {
  const tests = (one: VariantCondition): boolean => one.table === owner.spec.name && one.column === column.name;
  return tables.some(({ spec }) => spec.variants.some(({ when }) => when.some(tests)));
}

function bind(condition: VariantCondition, owner: OutputTable): Condition {
  const { table, column, values } = condition;
  if (owner.spec.name !== table) return bind(condition, owner.parent!);
  return { owner, column, values: new Set(values.map((text) => parseStored(text, owner.buffer(column).type.kind))) };
}
