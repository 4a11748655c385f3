/**
 * Generates the statements that create the views. A view has rows only while a statement that scans it runs. Otherwise
 * it has its columns, for DESCRIBE and SHOW, and raises an error if it is read, so it is never mistaken for empty.
 */
import { literal, quoted, sqlType } from "#publish";
import type { SqlView } from "./views.ts";

/** No dataset can have this name, so `dataset.table` is never mistaken for `catalog.table`. */
const CATALOG = "_headrace";
const pathOf = (schema: string, name: string): string => `${CATALOG}.${quoted(schema)}.${quoted(name)}`;
const macroOf = ({ dataset, name }: SqlView): string => `temp.main.${quoted(`_rows of ${dataset}.${name}`)}()`;

/** Part of the error that a view without rows raises. */
export const UNREADABLE = "spell out its name in the query";

/** Only the `named` views can be given rows. */
export function* createViews(views: readonly SqlView[], named: readonly SqlView[]): Generator<string> {
  yield `ATTACH ':memory:' AS ${CATALOG}; USE ${CATALOG}; DETACH memory`;
  for (const dataset of new Set(views.map((view) => view.dataset))) {
    yield `CREATE SCHEMA IF NOT EXISTS ${CATALOG}.${quoted(dataset)}`;
  }
  for (const view of views) {
    if (named.includes(view)) yield setRows(view, undefined);
    const rows = named.includes(view) ? `FROM ${macroOf(view)}` : unreadable(view);
    yield `CREATE VIEW ${pathOf(view.dataset, view.name)} AS ${rows}`;
  }

  // An unqualified name is the only table of that name. For `loads` and `audit`, it is the union over all datasets.
  for (const [name, sameName] of Map.groupBy(views, (view) => view.name)) {
    const tables = sameName.filter(({ isBuiltIn }) => !isBuiltIn);
    if (tables.length > 1) continue;
    const selects = (tables.length === 1 ? tables : sameName).map(({ dataset }) => `FROM ${pathOf(dataset, name)}`);
    yield `CREATE VIEW IF NOT EXISTS ${pathOf("main", name)} AS ${selects.join(" UNION ALL ")}`;
  }
}

/**
 * The statement that gives a view the rows of `select`, or takes its rows away. They are in a temporary macro because a
 * transaction may change only one database besides `temp`, and the user's statement may need that to be another.
 */
export function setRows(view: SqlView, select: string | undefined): string {
  return `CREATE OR REPLACE TEMP MACRO ${macroOf(view)} AS TABLE ${select ?? unreadable(view)}`;
}

/** The views that the SQL may use. Any other is never planned for, which keeps a config of many tables fast. */
export function namedViews(views: readonly SqlView[], sql: string): SqlView[] {
  const datasets = new Set(views.map(({ dataset }) => dataset));
  return views.filter(({ dataset, name }) =>
    qualifiersOf(name, sql).some((schema) => schema === dataset || !datasets.has(schema)),
  );
}

/** Were its columns nulls, DuckDB could answer a filter on one of them without meeting the error. */
function unreadable({ name, columns }: SqlView): string {
  const error = `error(${literal(`To read ${name}, ${UNREADABLE}.`)})`;
  const values = columns.map((column) => `${error}::${sqlType(column.type)} AS ${quoted(column.name)}`);
  return `SELECT ${values.join(", ")} FROM range(1) WHERE ${error}`;
}

/** Finds each place where the query may use `name` as a table, and gives the schema written before it, or "". */
function qualifiersOf(name: string, sql: string): string[] {
  const mention = new RegExp(String.raw`(?:\b(\w+)"?\."?)?\b${name}\b(?!"?\.)`, "g");
  return Array.from(sql.toLowerCase().matchAll(mention), (match) => match[1] ?? "");
}
