// What the named groups of `csv.footer` stand for.
import type { Column } from "./column.ts";
import { fullMatchRegExp, type Table } from "./contract.ts";
import type { CsvOptions } from "./csv-options.ts";

/** The footer's group that holds the number of records. It is never a control total. */
export const RECORD_COUNT_GROUP = "records";

/** The names of the groups in the footer's patterns. */
export function footerGroups({ footer }: CsvOptions): string[] {
  // The empty alternative always matches, and a match lists every group.
  return [...new Set(footer.flatMap((source) => Object.keys(fullMatchRegExp(`${source}|`).exec("")!.groups ?? {})))];
}

/** Whether a footer can give a column's control total: it must be numeric, and have a cell of its own. */
export function mayHaveControlTotal({ name, type, fieldPaths }: Column, { embedded }: CsvOptions): boolean {
  const isEmbedded = fieldPaths.some(({ keys }) => embedded.some(({ field }) => field === keys[0]));
  const isNumeric = ["int32", "int64", "decimal", "double"].includes(type);
  return isNumeric && fieldPaths.length > 0 && !isEmbedded && name !== RECORD_COUNT_GROUP;
}

/** The groups of the footer that would go unchecked, as they are neither the record count nor a control total. */
export function uncheckedFooterGroups(csv: CsvOptions, tables: readonly Table[]): string[] {
  const columns = tables.flatMap(({ nested, columns }) => (nested === null ? columns : []));
  const totals = columns.filter((column) => mayHaveControlTotal(column, csv)).map(({ name }) => name);
  return footerGroups(csv).filter((group) => group !== RECORD_COUNT_GROUP && !totals.includes(group));
}
