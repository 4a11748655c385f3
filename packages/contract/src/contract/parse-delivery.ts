// Builds the keys that say how a dataset's files combine: `order_by`, `delete_when` and `replace_by`.
import { listOf, rawScalar } from "../yaml/schema-builders.ts";
import type { Setting } from "../yaml/setting.ts";
import { suggestChoices } from "../yaml/suggestions.ts";
import type { Column } from "./column.ts";
import { type Contract, type DeleteRule, fullMatchRegExp, type Merge, type Table } from "./contract.ts";
import { captureNames } from "./file-names.ts";
import { canonicalLiteral, isInWrongCase, isLiteralOf, parseLiteral } from "./literals.ts";
import type { ContractOptions } from "./schema.ts";

type Delivery = Pick<Contract, "delivery" | "orderBy" | "ordersByArrival" | "merge" | "replaceBy">;

export function parseDelivery(root: Setting, options: ContractOptions, tables: readonly Table[]): Delivery {
  const { delivery = null, order_by: order } = options;
  if (order !== undefined && delivery !== "snapshot" && delivery !== "merge") {
    const why = delivery === "replace" ? "the last file to arrive is the newest" : "every delivery is kept";
    root.at("order_by").fail(`needs delivery: snapshot or merge. Otherwise ${why}, and there is nothing to order`);
  }
  if (options.delete_when !== undefined && delivery !== "merge") {
    root.at("delete_when").fail("needs delivery: merge. To leave such records out instead, use the column's drop");
  }
  const isOrderedSnapshot = delivery === "snapshot" && order !== undefined;
  const captured = tables.flatMap(({ columns }) => columns).filter(({ fromPath }) => fromPath !== null);
  const orderBy = isOrderedSnapshot ? parseOrderBy(root.at("order_by"), order, captured, "with from_path") : null;
  return {
    delivery,
    orderBy,
    ordersByArrival: isOrderedSnapshot && orderBy === null,
    merge: delivery === "merge" ? parseMerge(root, options, tables[0]!) : null,
    replaceBy: parseReplaceBy(root.at("replace_by"), options),
  };
}

/** This runs before the tables are parsed, since their own messages would advise a `file`, which a merge refuses. */
export function checkMergeLayout(root: Setting, { tables }: ContractOptions): void {
  for (const [index, [name, setting]] of root.at("tables").entries().entries()) {
    const { file, parent } = tables[name] ?? {};
    const remedy = "Give it parent and each, or make it a dataset of its own";
    if (file !== undefined) {
      setting.at("file").fail("a merge takes whole records from one file. Make each file a dataset of its own");
    }
    if (index > 0 && parent === undefined) setting.fail(`a merge has one table of records, the first. ${remedy}`);
  }
}

/** Null for `arrival`, unless one of the columns has that name. */
function parseOrderBy(setting: Setting, name: string, columns: readonly Column[], which: string): Column | null {
  const column = columns.find((candidate) => candidate.name === name);
  if (!column && name === "arrival") return null;
  const choices = [...columns.map((candidate) => candidate.name), "arrival"];
  if (!column) setting.fail(`must be arrival, or name a column ${which}. ${suggestChoices(name, choices)}`);
  if (column.optional) setting.fail(`a missing value has no place in the order, so ${name} cannot be optional`);
  if (column.nonFinite) setting.fail(`NaN has no place in the order, so give ${name} non_finite: false`);
  if (column.type === "json" || column.type === "boolean") {
    setting.fail(`a ${column.type} column cannot be sorted. Name a time or a sequence number, or use arrival`);
  }
  return column;
}

function parseMerge(root: Setting, options: ContractOptions, table: Table): Merge {
  const setting = root.at("tables", table.name);
  if (table.key.length === 0) {
    setting.fail("delivery: merge keeps one row for each key, so this table needs one, such as key: [id]");
  }
  for (const [index, name] of table.key.entries()) {
    if (table.columns.some((column) => column.name === name && column.optional)) {
      setting.at("key", index).fail(`a merge needs every record's whole key, so give ${name} optional: false`);
    }
  }
  if (options.tables[table.name]!.on_duplicate !== undefined) {
    setting.at("on_duplicate").fail("in a merge a key may repeat, and order_by picks the record. Leave this out");
  }
  const order =
    options.order_by ??
    root
      .at("delivery")
      .fail("merge needs order_by: a column such as updated_at, or arrival if the last record to arrive is the newest");
  const rules = root.at("delete_when").entries();
  if (options.delete_when !== undefined && rules.length === 0) {
    root.at("delete_when").fail("needs a column and its values, such as { op: [D] }");
  }
  return {
    orderBy: parseOrderBy(root.at("order_by"), order, table.columns, `of ${table.name}`),
    deleteWhen: rules.map(([name, rule]) => parseDeleteRule(rule, name, table)),
  };
}

function parseDeleteRule(setting: Setting, name: string, table: Table): DeleteRule {
  const names = table.columns.map((column) => column.name);
  const column =
    table.columns[names.indexOf(name)] ??
    setting.fail(`must be a column of the first table, ${table.name}. ${suggestChoices(name, names)}`);
  if (column.type === "json") setting.fail("json values cannot be compared. Read the marker into a column of its own");
  if (table.key.includes(name)) {
    setting.fail("a delete has the key of the row that it removes, so its marker cannot be part of the key");
  }
  const values = setting.parse(listOf(rawScalar, 1)).map((text, index) => {
    const item = setting.at(index);
    const value = item.check(() => canonicalLiteral(column, text));
    const obstacle = whyNeverLoaded(column, text);
    if (obstacle !== null) item.fail(`"${text}" can never match, because ${obstacle}`);
    return value;
  });
  return { column, values: [...new Set(values)] };
}

/** A marker that the column's own options keep out of every load would leave deleted rows in the table. */
function whyNeverLoaded(column: Column, text: string): string | null {
  const { type, min, max, pattern } = column;
  const value = parseLiteral(column, text);
  const isAmong = (texts: readonly string[]): boolean =>
    texts.some((other) => other === text || (isLiteralOf(type, other) && equalsLiteral(column, other, value)));
  if (isInWrongCase(column, text)) {
    return `values are changed to ${column.case} case first. Write it in that case`;
  }
  if ((column.nulls ?? [""]).includes(text)) return "it means a missing value. Give the column nulls without it";
  if (isAmong(column.drop)) return "the column's drop filters such records out. Take it out of drop";
  if (column.only !== null && !isAmong(column.only)) return "the column's only filters such records out. Add it there";
  if (column.enum !== null && !isAmong(column.enum)) return "it is not in the column's enum. Add it there";
  if (pattern !== null && !fullMatchRegExp(pattern).test(text)) return "the column's pattern refuses it. Widen that";
  const { length } = Array.from(text);
  const isOutOfBounds =
    (min !== null && value < parseLiteral(column, min)) ||
    (max !== null && value > parseLiteral(column, max)) ||
    length < (column.minLength ?? 0) ||
    length > (column.maxLength ?? Infinity);
  return isOutOfBounds ? "it is outside the column's bounds. Widen those" : null;
}

/** An entry of `drop` may look like a literal and yet not fit the column, since it is also matched as raw text. */
function equalsLiteral(column: Column, text: string, value: unknown): boolean {
  try {
    return parseLiteral(column, text) === value;
  } catch {
    return false;
  }
}

function parseReplaceBy(setting: Setting, { delivery, path, replace_by: names }: ContractOptions): readonly string[] {
  if (names === undefined) return [];
  if (delivery !== "replace") setting.fail("says which files replace each other, so it needs delivery: replace");
  const captures = path === undefined ? [] : captureNames(path);
  for (const [index, name] of names.entries()) {
    if (!captures.includes(name)) {
      const advice = captures.length ? suggestChoices(name, captures) : `Add one, such as path: "{${name}}_*.csv"`;
      setting.at(index).fail(`the contract has no path that captures {${name}}. ${advice}`);
    }
    if (names.indexOf(name) !== index) setting.at(index).fail(`${name} comes twice`);
  }
  return names;
}
