// What a merge demands of each record.
import type { Column } from "./column.ts";
import type { Contract, Table } from "./contract.ts";

type Merging = Pick<Contract, "merge">;

export function hasDeletes({ merge }: Merging): boolean {
  return merge !== null && merge.deleteWhen.length > 0;
}

/** Whether the column is in a merge's key or is its `order_by`, so that no record may lack it. */
export function isNeededByMerge({ merge }: Merging, { nested, key }: Table, { name }: Column): boolean {
  return merge !== null && nested === null && (key.includes(name) || merge.orderBy?.name === name);
}

export function mayBeMissingInDelete(contract: Merging, table: Table, column: Column): boolean {
  return hasDeletes(contract) && !isNeededByMerge(contract, table, column);
}
