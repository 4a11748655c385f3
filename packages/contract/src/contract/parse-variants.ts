// Builds a table's variants, and checks that no row can be in two of them.
import type { Setting } from "../yaml/setting.ts";
import { suggestChoices } from "../yaml/suggestions.ts";
import type { Column } from "./column.ts";
import type { Contract, Table, Variant, VariantCondition } from "./contract.ts";
import { fieldPath } from "./field-schemas.ts";
import { footerGroups, mayHaveControlTotal } from "./footer-groups.ts";
import { storedLiteral } from "./literals.ts";
import { REASONS_FIELD } from "./output-columns.ts";
import { type TableOptions, whenValues } from "./schema.ts";

/** `tables` are all the contract's, since a variant may move the array of one that comes after its own. */
export function parseVariants(
  setting: Setting,
  options: TableOptions,
  table: Table,
  tables: readonly Table[],
): Variant[] {
  const variants: Variant[] = [];
  for (const index of (options.variants ?? []).keys()) {
    const conditions = setting.at(index, "when");
    const when = conditions.entries().map(([name, values]) => parseCondition(values, name, table, tables));
    if (when.length === 0) conditions.fail("needs a column and its value, as in { schema_version: 2 }");
    const other = variants.findIndex((earlier) => mayBothHold(earlier.when, when));
    if (other >= 0)
      conditions.fail(`a row could also be in variants.${other}. Give the two different values of some one column`);
    variants.push({ when, ...parsePlaces(setting.at(index, "from"), table, tables) });
  }
  return variants;
}

/** Checks that the variants suit the rest of the contract. */
export function checkVariants(root: Setting, { tables, formats, csv }: Contract): void {
  const conditions = tables.flatMap(({ variants }) => variants.flatMap(({ when }) => when));
  for (const { name: table, variants, nested } of tables) {
    for (const [index, { columns }] of variants.entries()) {
      const variant = root.at("tables", table, "variants", index);
      if (formats.includes("fixed")) variant.fail("cannot work with format: fixed, where a column has its one at");
      for (const column of columns) {
        const { name } = column;
        const place = variant.at("from", name);
        if (conditions.some((one) => one.table === table && one.column === name))
          place.fail("a column that a when tests cannot move. If it has several places, give it aliases");
        if (!nested && footerGroups(csv).includes(name) && !mayHaveControlTotal(column, csv))
          place.fail("a column with a control total in csv.footer needs a cell of its own");
      }
    }
  }
}

function parseCondition(setting: Setting, name: string, table: Table, tables: readonly Table[]): VariantCondition {
  const { nested, columns } = table;
  if (nested?.inherit.includes(name))
    return parseCondition(setting, name, tables.find((parent) => parent.name === nested.parent)!, tables);
  const column = columns.find((column) => column.name === name);
  if (!column) {
    const choices = suggestChoices(name, [...(nested?.inherit ?? []), ...columns.map((column) => column.name)]);
    return setting.fail(`when tests a column that ${table.name} declares${nested ? " or inherits" : ""}. ${choices}`);
  }
  if (column.type === "json") setting.fail("json values cannot be compared");
  const literals = setting.parse(whenValues);
  const values = literals.map((text) => parseValue(setting, column, text));
  return { table: table.name, column: name, literals, values };
}

function parseValue(setting: Setting, column: Column, text: string): string {
  const value = setting.check(() => storedLiteral(column, text));
  if (column.enum?.every((allowed) => storedLiteral(column, allowed) !== value))
    setting.fail(`${text} is not in the column's enum`);
  if (column.case !== null && text !== (column.case === "upper" ? text.toUpperCase() : text.toLowerCase()))
    setting.fail(`"${text}" can never match, because values are changed to ${column.case} case first`);
  if (column.type === "string" && column.nulls?.includes(text))
    setting.fail(`"${text}" can never match, because it is in the column's nulls`);
  return value;
}

function mayBothHold(first: readonly VariantCondition[], second: readonly VariantCondition[]): boolean {
  const excludes = (a: VariantCondition, b: VariantCondition): boolean =>
    a.column === b.column && !a.values.some((value) => b.values.includes(value));
  return !first.some((a) => second.some((b) => excludes(a, b)));
}

function parsePlaces(from: Setting, table: Table, all: readonly Table[]): Omit<Variant, "when"> {
  const children = all.filter(({ nested }) => nested?.parent === table.name);
  const columns: Column[] = [];
  const tables: Table[] = [];
  for (const [name, setting] of from.entries()) {
    const path = setting.parse(fieldPath);
    const [column, child] = [table.columns.find((one) => one.name === name), children.find((one) => one.name === name)];
    if (!table.nested && path.keys.length === 0)
      setting.fail('"." is an element of an array: it needs parent and each');
    if (!table.nested && path.keys[0] === REASONS_FIELD) setting.fail(`the field ${REASONS_FIELD} is reserved`);
    if (column && child) setting.fail(`${name} is both a column and a nested table: rename one of them`);
    if (column?.fieldPaths.length === 0) setting.fail(`${name} is not read from the record, so it cannot move`);
    if (column) columns.push({ ...column, fieldPaths: [path] });
    else if (child) tables.push({ ...child, nested: { ...child.nested!, each: path } });
    else {
      const names = [...table.columns, ...children].map((one) => one.name);
      setting.fail(`${table.name} has no column or nested table ${name}. ${suggestChoices(name, names)}`);
    }
  }
  if (columns.length + tables.length === 0) from.fail("needs a column and its place, as in { total: totals.gross }");
  return { columns, tables };
}
