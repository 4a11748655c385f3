/** The views of one dataset: its tables, `loads` and `audit`. Each covers only the current loads. */
import { publishedColumns } from "#contract";
import { LOADS_COLUMNS, quoted, sqlType, type TableColumn } from "#publish";
import { AUDIT_COLUMNS } from "./audit.ts";
import type { DatasetSnapshot } from "./snapshot.ts";

export interface SqlView {
  readonly dataset: string;
  readonly name: string;
  readonly columns: readonly TableColumn[];
  /** True for `loads` and `audit`, which have the same columns in every dataset. */
  readonly isBuiltIn: boolean;
  /** The key of its Delta table. `audit` has none. */
  readonly root: string | undefined;
}

export function viewsOf({ dataset: { name: dataset, ledger }, contract }: DatasetSnapshot): SqlView[] {
  const builtIn = (name: string, columns: readonly TableColumn[], root?: string): SqlView => {
    // A built-in view gives way to a table of the same name. No table's name can start with `_`.
    const isTaken = contract.tables.some((table) => table.name === name);
    return { dataset, name: isTaken ? `_${name}` : name, columns, isBuiltIn: true, root };
  };
  return [
    ...contract.tables.map((table) => ({
      dataset,
      name: table.name,
      columns: publishedColumns(contract, table),
      isBuiltIn: false,
      root: ledger.layout.deltaTable(table.name),
    })),
    builtIn("loads", LOADS_COLUMNS, ledger.layout.loadsTable),
    builtIn("audit", AUDIT_COLUMNS),
  ];
}

/** The union of `selects`, with exactly the view's columns. */
export function unionOf({ columns }: SqlView, selects: readonly string[]): string {
  const nulls = columns.map(({ name, type }) => `NULL::${sqlType(type)} AS ${quoted(name)}`);
  const all = [`SELECT ${nulls.join(", ")} WHERE false`, ...selects].map((select) => `(${select})`);
  return `SELECT ${columns.map(({ name }) => quoted(name)).join(", ")} FROM (${all.join(" UNION ALL BY NAME ")})`;
}
