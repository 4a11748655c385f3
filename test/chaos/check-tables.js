// Compares every version of the Delta tables with what the vendor uploaded. delta-rs says which files each version has,
// and DuckDB reads each file once. delta-rs also reads the newest version by itself.
import { deltaFilesByVersion, deltaQuery } from "../support/delta-rs.js";
import { query } from "../support/duckdb.js";
import { IDS_PER_FILE } from "./vendor.js";

const VALUE_BY_TABLE = { orders: "note", items: "n" };

/** The rows that the vendor's good files hold, as a query for each table with the columns `id` and `value`. */
export function sentRows({ ranges }) {
  const ids = `(SELECT unnest(range(a, b)) AS id FROM (VALUES ${ranges.map(([a, b]) => `(${a}, ${b})`).join()}) t(a, b))`;
  return {
    orders: `SELECT id, 'n' || id AS value FROM ${ids}`,
    items: `SELECT id, unnest(range(id % 3 + 1))::TEXT AS value FROM ${ids}`,
  };
}

/** `folder` has a copy of the tables' data files. Every count in `damage` must be 0. */
export async function checkTables(vendor, folder) {
  const damage = { table_versions_wrong: 0, final_tables_wrong: 0 };
  let versions = 0;
  for (const [table, sent] of Object.entries(sentRows(vendor))) {
    const root = `lake/orders/tables/${table}`;
    const url = `s3://${vendor.Bucket}/${root}`;
    const column = VALUE_BY_TABLE[table];
    const history = await deltaFilesByVersion(url);
    const paths = [...new Set(history.flat())].map((name) => `'${folder}/${root}/${name}'`);
    const stored = `SELECT id, ${column}::TEXT AS value, parse_filename(filename) AS file FROM read_parquet([${paths.join()}])`;
    const expected = await checksums(`SELECT *, '' AS file FROM (${sent})`);
    damage.table_versions_wrong += countWrongVersions(history, await checksums(stored), addUp(expected));
    versions += history.length;

    const totals = (value, rows) =>
      `SELECT CAST(count(*) AS TEXT) AS a, CAST(count(DISTINCT id) AS TEXT) AS b, CAST(sum(id) AS TEXT) AS c,
        CAST(sum(length(CAST(${value} AS TEXT))) AS TEXT) AS d FROM ${rows}`;
    const [found, wanted] = [
      await deltaQuery({ t: url }, totals(column, "t")),
      await query(totals("value", `(${sent})`)),
    ];
    if (JSON.stringify(found) !== JSON.stringify(wanted)) damage.final_tables_wrong++;
  }
  return { versions, damage };
}

/** For each data file and each upload that has rows in it, the sum of those rows' hashes. */
function checksums(rows) {
  return query(
    `SELECT file, (id // ${IDS_PER_FILE})::INT AS upload, sum(hash(id, value))::TEXT AS sum FROM (${rows}) GROUP BY ALL`,
  );
}

function addUp(sums) {
  const byUpload = new Map();
  for (const { upload, sum } of sums) byUpload.set(upload, (byUpload.get(upload) ?? 0n) + BigInt(sum));
  return byUpload;
}

/** A version must hold all of an upload's rows once or none of them, and keep those that an earlier version had. */
function countWrongVersions(history, sums, expected) {
  const byFile = Map.groupBy(sums, ({ file }) => file);
  const seen = new Set();
  return history.filter((files, version) => {
    const found = addUp(files.flatMap((file) => byFile.get(file) ?? []));
    for (const upload of (version === history.length - 1 ? expected : found).keys()) seen.add(upload);
    return [...seen, ...found.keys()].some((upload) => found.get(upload) !== expected.get(upload));
  }).length;
}
