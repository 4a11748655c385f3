// Finds what a variant's `when` tests, and reads the values that it asks for.
import type { Setting } from "../yaml/setting.ts";
import { isMisspelling, suggestChoices } from "../yaml/suggestions.ts";
import type { Column } from "./column.ts";
import type { Table, VariantCondition } from "./contract.ts";
import { isInWrongCase, storedLiteral } from "./literals.ts";
import { RESERVED_NAMES } from "./output-columns.ts";
import { toColumn } from "./parse-column.ts";
import { whenValues } from "./schema.ts";

const WHOLE_NUMBER = /^(?:0|-?[1-9]\d{0,17})$/;

interface Context {
  readonly root: Setting;
  readonly tables: readonly Table[];
}

/** `name` is a column of the table or of an outer one, or such a column's field, or else a field of the record. */
export function parseCondition(setting: Setting, name: string, table: Table, context: Context): VariantCondition {
  const owners = lineage(table, context.tables);
  const columns = owners.flatMap((owner) => owner.columns.map((column) => ({ owner, column })));
  const found =
    columns.find(({ column }) => column.name === name) ??
    columns.find(({ column }) => [...column.fieldPaths, column.fromDocument].some((path) => path?.text === name));
  const { owner, column } = found ?? { owner: owners.at(-1)!, column: readField(setting, name, owners, context) };
  if (column.type === "json") setting.fail("json values cannot be compared");
  const literals = setting.parse(whenValues);
  const values = literals.map((text) => parseValue(setting, column, text));
  return { table: owner.name, column: column.name, field: found ? null : column, literals, values };
}

/** The table, and then those that it is nested in. */
function lineage(table: Table, tables: readonly Table[]): Table[] {
  const parent = tables.find(({ name }) => name === table.nested?.parent);
  return parent ? [table, ...lineage(parent, tables)] : [table];
}

/**
 * A field is compared as an integer if all the values that are asked of it are integers, and otherwise as its text. A
 * nested table might mean a field of its own elements, so it can test only one that the record's variants test too.
 */
function readField(setting: Setting, name: string, owners: readonly Table[], { root, tables }: Context): Column {
  const askedBy = (table: Table): string[] => {
    const variants = root.at("tables", table.name, "variants").items();
    const tests = variants.flatMap((variant) =>
      variant
        .at("when")
        .entries()
        .filter(([key]) => key === name),
    );
    return tests.flatMap(([, values]) => values.parse(whenValues));
  };
  const names = owners.flatMap(({ columns }) => columns.map((column) => column.name));
  const isMistake = [...names, ...RESERVED_NAMES].some((other) => isMisspelling(name, other));
  if (isMistake || askedBy(owners.at(-1)!).length === 0)
    setting.fail(`${owners[0]!.name} has no column ${name}. ${suggestChoices(name, names)}`);
  const isInteger = tables.flatMap(askedBy).every((text) => WHOLE_NUMBER.test(text));
  return toColumn(name, { type: isInteger ? "int64" : "string", optional: true, may_be_absent: true, coerce: true });
}

function parseValue(setting: Setting, column: Column, text: string): string {
  const value = setting.check(() => storedLiteral(column, text));
  if (column.enum?.every((allowed) => storedLiteral(column, allowed) !== value))
    setting.fail(`${text} is not in the column's enum`);
  if (isInWrongCase(column, text))
    setting.fail(`"${text}" can never match, because values are changed to ${column.case} case first`);
  if (column.type === "string" && column.nulls?.includes(text))
    setting.fail(`"${text}" can never match, because it is in the column's nulls`);
  return value;
}
