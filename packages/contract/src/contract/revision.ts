import { type Contract, isBatched, type Merge } from "./contract.ts";
import { captureNames } from "./file-names.ts";
import { dataColumns, formatType, type OutputColumn } from "./output-columns.ts";
import { describeMemberChoice } from "./zip.ts";

/**
 * The options of an `order_by` column that decide which value a file's name gives. Those that decide only whether it
 * gives one, such as `unit`, may change. So may `format`, by gaining entries, since a value must be the same in all.
 */
const ORDER_OPTIONS = [
  "name",
  "fromPath",
  "timezone",
  "yearsFrom",
  "decimalMark",
  "thousands",
  "impliedDecimals",
  "case",
] as const;

/**
 * Lists the breaking changes for which `newer` needs a new version. If there are none, a revision is enough. Readers
 * query all the loads of a version as one set of tables, so the older and the newer schema must be compatible.
 */
export function revisionConflicts(older: Contract, newer: Contract): string[] {
  const conflicts: string[] = [];
  if (older.dataset !== newer.dataset) conflicts.push(`the dataset ${older.dataset} is renamed to ${newer.dataset}`);
  const [from, to] = [describeHashInput(older), describeHashInput(newer)];
  if (from !== to) conflicts.push(`a load changes from ${from} to ${to}, so a file sent again would load twice`);
  conflicts.push(...orderConflicts(older, newer), ...mergeConflicts(older, newer), ...zipConflicts(older, newer));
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
    else if (before.nested?.parent !== after.nested?.parent) conflicts.push(`the table ${name} has a different parent`);
    else conflicts.push(...columnConflicts(name, dataColumns(before, older.tables), dataColumns(after, newer.tables)));
  }
  return conflicts;
}

/**
 * The newest revision's `delivery` applies to every receipt. All receipts hold their times, so `delivery` may change and
 * `order_by: arrival` may come and go. But a receipt holds a column's value only as its own revision read it, so
 * snapshots must keep the same column, read in the same way, or else all have none.
 */
function orderConflicts(older: Contract, newer: Contract): string[] {
  const [before, after] = [older.orderBy, newer.orderBy];
  if (newer.delivery !== "snapshot") return [];
  const changed =
    ORDER_OPTIONS.some((option) => before?.[option] !== after?.[option]) ||
    before?.formats.some((format) => !after?.formats.includes(format));
  if (!changed) return [];
  const change =
    before?.name === after?.name ? `the order_by column ${after!.name} is read differently` : "order_by changes";
  return [`${change}, and earlier deliveries cannot be sorted into the new order`];
}

/** These keys decide which records a load accepts and what each one means, so all of a version's loads must agree. */
function mergeConflicts(older: Contract, newer: Contract): string[] {
  if (!older.merge && !newer.merge) return [];
  if (!older.merge || !newer.merge) return [`delivery: merge is turned ${newer.merge ? "on" : "off"}`];
  const [before, after] = [describeMerge(older.merge, older), describeMerge(newer.merge, newer)];
  return changedKeys(before, after).map(
    (key) => `the merge's ${key} changes, which would give earlier records another meaning`,
  );
}

/** A zip's hash covers the members that are read, so all the revisions that read zips must choose the same ones. */
function zipConflicts(older: Contract, newer: Contract): string[] {
  if (!older.zip || !newer.zip) return [];
  const [before, after] = [describeMemberChoice(older), describeMemberChoice(newer)];
  return changedKeys(before, after).map(
    (key) => `${key} chooses other members of a zip, so a zip sent again would load twice`,
  );
}

function changedKeys(before: Record<string, unknown>, after: Record<string, unknown>): string[] {
  return Object.keys(before).filter((key) => JSON.stringify(before[key]) !== JSON.stringify(after[key]));
}

function describeMerge({ orderBy, deleteWhen }: Merge, { tables }: Contract): Record<string, unknown> {
  const markers = deleteWhen.flatMap(({ column, values }) => values.map((value) => `${column.name}\n${value}`));
  return { key: tables[0]!.key, order_by: orderBy?.name, delete_when: markers.sort() };
}

function columnConflicts(table: string, older: readonly OutputColumn[], newer: readonly OutputColumn[]): string[] {
  const added = new Map(newer.map((column) => [column.name, column]));
  const conflicts: string[] = [];
  for (const before of older) {
    const after = added.get(before.name);
    added.delete(before.name);
    const subject = `the column ${table}.${before.name}`;
    if (after === undefined) conflicts.push(`${subject} is removed or renamed`);
    else {
      const [from, to] = [describeType(before), describeType(after)];
      if (from !== to) conflicts.push(`${subject} changes from ${from} to ${to}`);
      else if (before.optional && !after.optional) conflicts.push(`${subject} becomes required`);
    }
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

/** Describes what goes into a load's hash, which is how Headrace recognises a duplicate. */
function describeHashInput({ path, tables }: Contract): string {
  const what = isBatched({ tables }) ? "a batch of files" : "a file";
  const captures = path === null ? [] : captureNames(path).sort();
  return captures.length === 0 ? what : `${what} with ${captures.map((name) => `{${name}}`).join(", ")}`;
}
