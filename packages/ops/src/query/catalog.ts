/**
 * Generates the statements that create the views. A view may need a table to be downloaded, so only the views that the
 * query names get their rows. The others get only their columns, for DESCRIBE and SHOW, and raise an error if read.
 */
import type { LocalFiles } from "./local-files.ts";
import { literal, type SqlView } from "./views.ts";

const quoted = (name: string): string => `"${name.replaceAll('"', '""')}"`;
/** No dataset can have this name, so `dataset.table` is never mistaken for `catalog.table`. */
const CATALOG = "_headrace";
const pathOf = (schema: string, name: string): string => `${CATALOG}.${quoted(schema)}.${quoted(name)}`;

export async function* statementsFor(
  views: readonly SqlView[],
  sql: string,
  local: LocalFiles,
): AsyncGenerator<string> {
  const datasets = new Set(views.map(({ dataset }) => dataset));
  yield `ATTACH ':memory:' AS ${CATALOG}; USE ${CATALOG}; DETACH memory`;
  for (const dataset of datasets) yield `CREATE SCHEMA IF NOT EXISTS ${CATALOG}.${quoted(dataset)}`;

  for (const view of views) {
    const isNamed = qualifiersOf(view.name, sql).some((schema) => schema === view.dataset || !datasets.has(schema));
    const nulls = view.columns.map(([name, type]) => `NULL::${type} AS ${quoted(name)}`).join(", ");
    const unread = `error(${literal(`To read ${view.name}, spell out its name in the query.`)})`;
    const selects = [
      `SELECT ${nulls} WHERE ${isNamed ? "false" : unread}`,
      ...(isNamed ? await view.selects(local) : []),
    ];
    yield `CREATE VIEW ${pathOf(view.dataset, view.name)} AS ${selects.join(" UNION ALL BY NAME ")}`;
  }

  // An unqualified name is the only table of that name. For `loads` and `audit`, it is the union over all datasets.
  for (const [name, sameName] of Map.groupBy(views, (view) => view.name)) {
    const tables = sameName.filter(({ isBuiltIn }) => !isBuiltIn);
    if (tables.length > 1) continue;
    const selects = (tables.length === 1 ? tables : sameName).map(({ dataset }) => `FROM ${pathOf(dataset, name)}`);
    yield `CREATE VIEW IF NOT EXISTS ${pathOf("main", name)} AS ${selects.join(" UNION ALL ")}`;
  }
}

/** Finds each place where the query may use `name` as a table, and gives the schema written before it, or "". */
function qualifiersOf(name: string, sql: string): string[] {
  const mention = new RegExp(String.raw`(?:\b(\w+)"?\."?)?\b${name}\b(?!"?\.)`, "g");
  return Array.from(sql.toLowerCase().matchAll(mention), (match) => match[1] ?? "");
}
