import { offer } from "./choices.ts";
import type { Column, Nesting, Reference, Table } from "./contract.ts";
import type { TableOptions } from "./contract-schema.ts";
import { type ColumnContext, readColumn } from "./read-column.ts";
import { dataColumns, EXTRA_COLUMN, formatType, HASH_COLUMN, REASONS_FIELD, RECORD_COLUMN } from "./output-columns.ts";
import { text } from "./schema-parts.ts";
import type { Setting } from "./setting.ts";

const RESERVED = [HASH_COLUMN, RECORD_COLUMN, EXTRA_COLUMN, REASONS_FIELD];

export interface WrittenTable {
  readonly name: string;
  readonly setting: Setting;
  readonly options: TableOptions;
}

/** `earlier` holds the table's parent and the tables that it references. */
export function readTable(written: WrittenTable, earlier: readonly Table[], context: ColumnContext): Table {
  const { name, setting, options } = written;
  const columns = setting
    .at("columns")
    .entries()
    .map(([columnName, column]) => readColumn(columnName, column, context));
  const table: Table = {
    name,
    nested: readNesting(written, earlier),
    file: options.file ?? null,
    optional: options.optional ?? false,
    columns,
    key: options.key ?? [],
    onDuplicate: options.on_duplicate ?? "quarantine",
    references: readReferences(written, columns, earlier),
  };
  checkNames(setting, table);
  checkPlaces(setting, table);
  checkKey(written, table, earlier);
  return table;
}

/** Splits `orders.order_id` at its first dot: a table's name has none, and a column's may. */
export function referenceTarget(setting: Setting): { table: string; column: string } {
  const [, table, column] = /^([^.]+)\.(.+)$/s.exec(setting.read(text)) ?? [];
  return table && column ? { table, column } : setting.fail("write it as table.column");
}

function readNesting({ setting, options }: WrittenTable, earlier: readonly Table[]): Nesting | null {
  const parent = earlier.find((table) => table.name === options.parent);
  if (parent === undefined) {
    const stray = (["each", "inherit", "position"] as const).find((key) => options[key] !== undefined);
    return stray === undefined ? null : setting.at(stray).fail("only a table with a parent has this key");
  }
  const { each, inherit = [], position = null } = options;
  if (each === undefined) return setting.fail("a table with a parent needs each, the place of its array");
  if (each.keys.length === 0 && parent.nested === null) setting.at("each").fail("a record is never an array");
  const available = dataColumns(parent, earlier);
  for (const [index, name] of inherit.entries()) findColumn(setting.at("inherit", index), name, available, parent.name);
  return { parent: parent.name, each, inherit, position };
}

function readReferences(written: WrittenTable, columns: readonly Column[], earlier: readonly Table[]): Reference[] {
  const pairs = written.setting
    .at("references")
    .entries()
    .map(([name, setting]) => {
      const target = referenceTarget(setting);
      const parent = earlier.find((table) => table.name === target.table)!;
      if (written.options.file === undefined || parent.file === null) {
        setting.fail("a reference joins two tables that each have a file");
      }
      const own = formatType(findColumn(setting, name, dataColumns({ nested: null, columns }, []), written.name).type);
      const theirs = formatType(findColumn(setting, target.column, dataColumns(parent, earlier), parent.name).type);
      if (own !== theirs) setting.fail(`the types must match, but this is ${own} and that ${theirs}`);
      if (own === "json") setting.fail("json values cannot be compared");
      return { name, ...target };
    });
  return Array.from(
    Map.groupBy(pairs, (pair) => pair.table),
    ([table, group]) => ({
      table,
      columns: group.map((pair) => pair.name),
      parentColumns: group.map((pair) => pair.column),
    }),
  );
}

/** Most query engines ignore the case of a column's name. */
function checkNames(setting: Setting, { nested, columns }: Table): void {
  const taken = new Map(RESERVED.map((name) => [name, `${name}, which Headrace adds itself`]));
  const claim = (name: string, at: Setting, role: string): void => {
    if (/\p{Cc}/u.test(name) || !name.isWellFormed()) at.fail("a column's name cannot hold control characters");
    const holder = taken.get(name.toLowerCase());
    if (holder !== undefined) at.fail(`the name is taken by ${holder}. Names must differ by more than letter case`);
    taken.set(name.toLowerCase(), `the ${role} ${name}`);
  };
  nested?.inherit.forEach((name, index) => claim(name, setting.at("inherit", index), "inherited column"));
  if (nested?.position) claim(nested.position, setting.at("position"), "position column");
  for (const { name } of columns) claim(name, setting.at("columns", name), "column");
}

function checkPlaces(setting: Setting, { nested, columns }: Table): void {
  if (nested !== null) return;
  for (const { name, places } of columns) {
    const column = setting.at("columns", name);
    if (places.some(({ keys }) => keys.length === 0))
      column.fail('"." is an element of an array: it needs parent and each');
    if (places.some(({ keys }) => keys[0] === REASONS_FIELD)) column.fail(`the field ${REASONS_FIELD} is reserved`);
  }
}

function checkKey({ setting, options }: WrittenTable, table: Table, earlier: readonly Table[]): void {
  const available = dataColumns(table, earlier);
  for (const [index, name] of table.key.entries()) {
    const item = setting.at("key", index);
    if (findColumn(item, name, available, table.name).type.kind === "json") item.fail("json values cannot be compared");
    if (table.key.indexOf(name) !== index) item.fail(`${name} comes twice`);
  }
  if (options.on_duplicate !== undefined && table.key.length === 0) setting.at("on_duplicate").fail("needs a key");
  if (table.nested !== null && table.onDuplicate !== "quarantine") {
    setting.at("on_duplicate").fail("a record loads whole or not at all, so a nested table can only quarantine");
  }
}

function findColumn<T extends { name: string }>(at: Setting, name: string, columns: readonly T[], table: string): T {
  const names = columns.map((column) => column.name);
  return columns[names.indexOf(name)] ?? at.fail(`${table} has no column ${name}. ${offer(name, names)}`);
}
