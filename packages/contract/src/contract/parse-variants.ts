// Builds a table's variants, and checks that no row can be in two of them.
import type { Setting } from "../yaml/setting.ts";
import { suggestChoices } from "../yaml/suggestions.ts";
import type { Column } from "./column.ts";
import type { Contract, Table, Variant, VariantCondition } from "./contract.ts";
import { fieldPath } from "./field-schemas.ts";
import { footerGroups, mayHaveControlTotal } from "./footer-groups.ts";
import { checkRecordField } from "./parse-column.ts";
import { parseCondition } from "./parse-condition.ts";

/** `tables` are all the contract's, since a variant may move the array of one that comes after its own. */
export function parseVariants(root: Setting, table: Table, tables: readonly Table[]): Variant[] {
  const variants: Variant[] = [];
  for (const setting of root.at("tables", table.name, "variants").items()) {
    const conditions = setting.at("when");
    const when = conditions.entries().map(([name, values]) => parseCondition(values, name, table, { root, tables }));
    if (when.length === 0) conditions.fail("needs a column and its value, as in { schema_version: 2 }");
    const other = variants.findIndex((earlier) => mayBothHold(earlier.when, when));
    if (other >= 0)
      conditions.fail(`a row could also be in variants.${other}. Give the two different values of some one column`);
    variants.push({ when, ...parsePlaces(setting.at("from"), table, tables) });
  }
  return variants;
}

/** Checks that the variants suit the rest of the contract. */
export function checkVariants(root: Setting, { tables, formats, csv, unknownFields }: Contract): void {
  const conditions = tables.flatMap(({ variants }) => variants.flatMap(({ when }) => when));
  for (const { name: table, variants, nested } of tables) {
    for (const [index, { when, columns }] of variants.entries()) {
      const variant = root.at("tables", table, "variants", index);
      if (formats.includes("fixed")) variant.fail("cannot work with format: fixed, where a column has its one at");
      const unread = when.find(({ field }) => field !== null);
      if (unread && unknownFields === "refuse")
        variant.at("when", unread.column).fail("unknown_fields: refuse would refuse this field. Add a column for it");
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

function mayBothHold(first: readonly VariantCondition[], second: readonly VariantCondition[]): boolean {
  const excludes = (a: VariantCondition, b: VariantCondition): boolean =>
    a.table === b.table && a.column === b.column && !a.values.some((value) => b.values.includes(value));
  return !first.some((a) => second.some((b) => excludes(a, b)));
}

function parsePlaces(from: Setting, table: Table, all: readonly Table[]): Omit<Variant, "when"> {
  const children = all.filter(({ nested }) => nested?.parent === table.name);
  const columns: Column[] = [];
  const tables: Table[] = [];
  for (const [name, setting] of from.entries()) {
    const path = setting.parse(fieldPath);
    const [column, child] = [table.columns.find((one) => one.name === name), children.find((one) => one.name === name)];
    if (!table.nested) checkRecordField(setting, path);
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
