// Builds a contract's tables, and checks how they relate: by nesting within one file, or by references within a batch.
import { nonEmptyText } from "../yaml/schema-builders.ts";
import type { Setting } from "../yaml/setting.ts";
import { suggestChoices } from "../yaml/suggestions.ts";
import { checkDefaultBounds } from "./column-defaults.ts";
import type { Nesting, Reference, Table } from "./contract.ts";
import { captureNames } from "./file-names.ts";
import { dataColumns, formatType, type OutputType, RESERVED_NAMES } from "./output-columns.ts";
import { parseChecks } from "./parse-checks.ts";
import { checkRecordField, type ColumnContext, parseColumn } from "./parse-column.ts";
import { parsePartitions } from "./parse-partitions.ts";
import { parseVariants } from "./parse-variants.ts";
import { type ContractOptions, identifier, type TableOptions, tableSchema } from "./schema.ts";

/** A table as the YAML declares it, before it is checked against the other tables. */
interface DeclaredTable {
  readonly name: string;
  readonly setting: Setting;
  readonly options: TableOptions;
}

/** Returns the tables in file order, except that each comes after its parent and the tables that it references. */
export function parseTables(root: Setting, { path, zip, defaults = {} }: ContractOptions): Table[] {
  const entries = root.at("tables").entries();
  const declared = entries.map(([name, setting]) => ({ name, setting, options: setting.parse(tableSchema) }));
  for (const { name, setting } of declared) {
    // The schema has checked every name but `__proto__`, a key that zod skips.
    const { error } = identifier.safeParse(name);
    if (error) setting.fail(error.issues[0]!.message);
  }
  if (declared.length === 0) root.at("tables").fail("a contract needs at least one table");
  if (declared.some(({ options }) => options.file !== undefined)) checkBatchTables(root, declared, path, Boolean(zip));
  else checkSingleFileTables(declared);
  checkDefaultBounds(root.at("defaults"), defaults);

  const context = { defaults, captures: path === undefined ? [] : captureNames(path) };
  const names = declared.map(({ name }) => name);
  const tables: Table[] = [];
  const addAfterDependencies = (table: DeclaredTable, dependents: readonly string[]): void => {
    if (tables.some(({ name }) => name === table.name)) return;
    const chain = [...dependents, table.name];
    for (const [name, setting] of dependencies(table)) {
      if (chain.includes(name)) setting.fail(`tables cannot depend on themselves: ${[...chain, name].join(" → ")}`);
      if (!names.includes(name)) setting.fail(`there is no table ${name}. ${suggestChoices(name, names)}`);
      addAfterDependencies(declared[names.indexOf(name)]!, chain);
    }
    tables.push(parseTable(table, tables, context));
  };
  for (const table of declared) addAfterDependencies(table, []);

  for (const { name, columns, nested } of tables) {
    const readsContent = columns.some(({ fieldPaths }) => fieldPaths.length > 0);
    const hasChild = tables.some((table) => table.nested?.parent === name);
    if (!readsContent && !hasChild && !nested?.position) {
      root.at("tables", name, "columns").fail("a table needs at least one column from the file's content");
    }
  }
  return tables.map((table) => {
    const { setting, options } = declared[names.indexOf(table.name)]!;
    const checks = parseChecks(setting.at("checks"), options.checks ?? [], table, tables);
    return { ...table, checks, variants: parseVariants(root, table, tables) };
  });
}

function checkSingleFileTables([first, ...others]: readonly DeclaredTable[]): void {
  const { setting, options } = first!;
  if (options.parent !== undefined) setting.at("parent").fail("the first table holds the records, and has no parent");
  if (options.optional) setting.at("optional").fail("only a table with a parent or a file can be optional");
  const orphan = others.find((table) => table.options.parent === undefined);
  orphan?.setting.fail("every table after the first needs parent and each, unless the tables have a file each");
}

function checkBatchTables(
  root: Setting,
  declared: readonly DeclaredTable[],
  path: string | undefined,
  readsZips: boolean,
): void {
  // A zip holds its batch together, and has a name of its own for `path` to match.
  const isZipOnly = readsZips && declared.every(({ options }) => !options.file?.includes("{"));
  if (path !== undefined && !isZipOnly)
    root.at("path").fail("a contract has either a path or tables with files, not both");
  const tableByFile = new Map<string, string>();
  for (const { name, setting, options } of declared) {
    const { file, parent } = options;
    if ((file === undefined) === (parent === undefined)) setting.fail("needs either a file or a parent, and not both");
    if (file === undefined) continue;
    if (!isZipOnly && captureNames(file).join() !== "batch") {
      const otherwise = readsZips ? ", unless no table's file captures anything" : "";
      setting.at("file").fail(`must capture {batch} and nothing else, as in "{batch}/orders.csv"${otherwise}`);
    }
    if (tableByFile.has(file)) setting.at("file").fail(`this is already the file of ${tableByFile.get(file)}`);
    tableByFile.set(file, name);
  }
  if (declared.every(({ options }) => options.file === undefined || options.optional)) {
    root.at("tables").fail("at least one file of a batch must not be optional");
  }
}

/** The names of a table's parent and of the tables that it references, each with the setting that names it. */
function dependencies({ setting, options }: DeclaredTable): [string, Setting][] {
  const references = setting.at("references").entries();
  const referenced = references.map(([, target]): [string, Setting] => [parseReferenceTarget(target).table, target]);
  return options.parent === undefined ? referenced : [[options.parent, setting.at("parent")], ...referenced];
}

/** Splits `orders.order_id` at its first dot, because only a column's name can contain one. */
function parseReferenceTarget(setting: Setting): { table: string; column: string } {
  const [, table, column] = /^([^.]+)\.(.+)$/s.exec(setting.parse(nonEmptyText)) ?? [];
  return table && column ? { table, column } : setting.fail("write it as table.column");
}

/** `earlier` includes the table's parent and the tables that it references. */
function parseTable(declared: DeclaredTable, earlier: readonly Table[], context: ColumnContext): Table {
  const { name, setting, options } = declared;
  const entries = setting.at("columns").entries();
  const columns = entries.map(([columnName, column]) => parseColumn(columnName, column, context));
  const table: Table = {
    name,
    nested: parseNesting(declared, earlier),
    file: options.file ?? null,
    optional: options.optional ?? false,
    columns,
    key: options.key ?? [],
    onDuplicate: options.on_duplicate ?? "quarantine",
    references: [],
    partitionBy: [],
    checks: [],
    variants: [],
  };
  const references = parseReferences(setting.at("references"), table, earlier);
  checkColumnNames(setting, table);
  for (const column of table.nested === null ? columns : []) {
    for (const path of column.fieldPaths) checkRecordField(setting.at("columns", column.name), path);
  }
  checkKey(declared, table, earlier);
  const partitionBy = parsePartitions(setting.at("partition_by"), options.partition_by ?? [], table, earlier);
  return { ...table, references, partitionBy };
}

function parseNesting({ setting, options }: DeclaredTable, earlier: readonly Table[]): Nesting | null {
  const parent = earlier.find((table) => table.name === options.parent);
  if (parent === undefined) {
    const misplaced = (["each", "inherit", "position"] as const).find((key) => options[key] !== undefined);
    return misplaced === undefined ? null : setting.at(misplaced).fail("only a table with a parent has this key");
  }
  const { each, inherit = [], position = null } = options;
  if (each === undefined) return setting.fail("a table with a parent needs each, the path of its array");
  if (each.keys.length === 0 && parent.nested === null) setting.at("each").fail("a record is never an array");
  for (const [index, name] of inherit.entries()) findColumnType(setting.at("inherit", index), name, parent, earlier);
  return { parent: parent.name, each, inherit, position };
}

function parseReferences(references: Setting, child: Table, earlier: readonly Table[]): Reference[] {
  const pairs = references.entries().map(([name, setting]) => {
    const target = parseReferenceTarget(setting);
    const parent = earlier.find((table) => table.name === target.table)!;
    if (child.file === null || parent.file === null) setting.fail("a reference joins two tables that each have a file");
    const type = formatType(findColumnType(setting, name, child, earlier));
    const targetType = formatType(findColumnType(setting, target.column, parent, earlier));
    if (type !== targetType) setting.fail(`the types must match, but this is ${type} and its target is ${targetType}`);
    if (type === "json") setting.fail("json values cannot be compared");
    return { name, ...target };
  });
  return [...Map.groupBy(pairs, (pair) => pair.table)].map(([table, group]) => ({
    table,
    columns: group.map((pair) => pair.name),
    parentColumns: group.map((pair) => pair.column),
  }));
}

/** Names must differ by more than letter case, because most query engines ignore it. */
function checkColumnNames(setting: Setting, { nested, columns }: Table): void {
  const takenBy = new Map(RESERVED_NAMES.map((name) => [name, `${name}, which Headrace adds itself`]));
  const register = (name: string, at: Setting, role: string): void => {
    if (/\p{Cc}/u.test(name) || !name.isWellFormed()) at.fail("a column's name cannot hold control characters");
    const owner = takenBy.get(name.toLowerCase());
    if (owner !== undefined) at.fail(`the name is taken by ${owner}. Names must differ by more than letter case`);
    takenBy.set(name.toLowerCase(), `the ${role} ${name}`);
  };
  nested?.inherit.forEach((name, index) => register(name, setting.at("inherit", index), "inherited column"));
  if (nested?.position) register(nested.position, setting.at("position"), "position column");
  for (const { name } of columns) register(name, setting.at("columns", name), "column");
}

function checkKey({ setting, options }: DeclaredTable, table: Table, earlier: readonly Table[]): void {
  for (const [index, name] of table.key.entries()) {
    const item = setting.at("key", index);
    if (findColumnType(item, name, table, earlier).kind === "json") item.fail("json values cannot be compared");
    if (table.key.indexOf(name) !== index) item.fail(`${name} comes twice`);
  }
  if (options.on_duplicate !== undefined && table.key.length === 0) setting.at("on_duplicate").fail("needs a key");
  if (table.nested !== null && table.onDuplicate !== "quarantine") {
    setting.at("on_duplicate").fail("a record loads whole or not at all, so a nested table can only quarantine");
  }
}

/** The type of a table's column. If there is no such column, `setting` fails. */
function findColumnType(setting: Setting, name: string, table: Table, earlier: readonly Table[]): OutputType {
  const types = new Map(dataColumns(table, earlier).map((column) => [column.name, column.type]));
  const names = [...types.keys()];
  return types.get(name) ?? setting.fail(`${table.name} has no column ${name}. ${suggestChoices(name, names)}`);
}
