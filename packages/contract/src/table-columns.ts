import type { Table } from "./contract.ts";
import { dataColumns, formatType } from "./output-columns.ts";

/** The data columns with their types as text. `outputColumns` gives the same as data. */
export function columnsOf(table: Table, tables: readonly Table[]): { name: string; type: string }[] {
  return dataColumns(table, tables).map(({ name, type }) => ({ name, type: formatType(type) }));
}
