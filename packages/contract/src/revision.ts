import { type Contract, isBatched } from "./contract.ts";
import { capturesOf } from "./path-pattern.ts";
import { dataColumns, formatType, type OutputColumn } from "./output-columns.ts";

/**
 * Why `newer` needs a new version; empty when a revision will do. The loads of one version are read as one set of
 * tables, so whatever was true of the older files' columns must hold for the newer ones too.
 */
export function revisionConflicts(older: Contract, newer: Contract): string[] {
  const conflicts: string[] = [];
  if (older.dataset !== newer.dataset) conflicts.push(`the dataset ${older.dataset} is renamed to ${newer.dataset}`);
  if (identity(older) !== identity(newer)) {
    conflicts.push(
      `a load changes from ${identity(older)} to ${identity(newer)}, so a file sent again would load twice`,
    );
  }
  if (older.orderBy?.name !== newer.orderBy?.name || older.orderBy?.fromPath !== newer.orderBy?.fromPath) {
    conflicts.push("order_by changes, and earlier deliveries have no place in the new order");
  }
  if (older.unknownFields === "keep" && newer.unknownFields !== "keep") {
    conflicts.push("the column _extra is removed, as unknown_fields is no longer keep");
  }
  for (const { name } of newer.tables) {
    if (!older.tables.some((table) => table.name === name)) conflicts.push(`the table ${name} is added`);
  }
  for (const before of older.tables) {
    const { name } = before;
    const after = newer.tables.find((table) => table.name === name);
    if (after === undefined) conflicts.push(`the table ${name} is removed or renamed`);
    else if (before.nested?.parent !== after.nested?.parent) conflicts.push(`the table ${name} has another parent`);
    else conflicts.push(...columnConflicts(name, dataColumns(before, older.tables), dataColumns(after, newer.tables)));
  }
  return conflicts;
}

function columnConflicts(table: string, older: readonly OutputColumn[], newer: readonly OutputColumn[]): string[] {
  const added = new Map(newer.map((column) => [column.name, column]));
  const conflicts: string[] = [];
  for (const before of older) {
    const after = added.get(before.name);
    added.delete(before.name);
    const subject = `the column ${table}.${before.name}`;
    if (after === undefined) conflicts.push(`${subject} is removed or renamed`);
    else if (describeType(after) !== describeType(before))
      conflicts.push(`${subject} changes from ${describeType(before)} to ${describeType(after)}`);
    else if (before.optional && !after.optional) conflicts.push(`${subject} becomes required`);
  }
  for (const { name, optional } of added.values()) {
    if (!optional) conflicts.push(`the new column ${table}.${name} is not optional, and earlier loads lack it`);
  }
  return conflicts;
}

/** A position is stored as an int32, but a declared int32 of the same name would mean something else. */
function describeType({ role, type }: OutputColumn): string {
  return role === "position" ? "a position" : formatType(type);
}

/** What goes into a load's hash, by which bytes that came before are known. */
function identity({ path, tables }: Contract): string {
  if (isBatched({ tables })) return "a batch of files";
  const captures = path === null ? [] : capturesOf(path).sort();
  return captures.length === 0 ? "a file" : `a file with ${captures.map((name) => `{${name}}`).join(", ")}`;
}
