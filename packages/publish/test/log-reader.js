// A reader of Delta tables that is quick enough to open every version in hundreds of scenarios. It shares no code with
// the publisher: it replays the JSON commits, and DuckDB reads the data files.
import { hash } from "node:crypto";
import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { freshFolder } from "../../load/test/lake.js";
import { query } from "../../../test/support/duckdb.js";

const scratch = freshFolder();
const rowsByHash = new Map();

/** Resolves to each version of a table, as `{ columns, files, publication, removed, dataChange }`. */
export async function readVersions(store, root) {
  const versions = [];
  const files = new Map();
  let columns;
  for (;;) {
    const commit = await store.get(`${root}/_delta_log/${String(versions.length).padStart(20, "0")}.json`);
    if (!commit) return versions;
    const version = { removed: 0, dataChange: false };
    for (const line of commit.toString().trimEnd().split("\n")) {
      const { metaData, txn, add, remove } = JSON.parse(line);
      if (metaData) columns = JSON.parse(metaData.schemaString).fields.map(({ name }) => name);
      if (txn) version.publication = txn.version;
      if (add) files.set(add.path, add);
      if (remove) version.removed += files.delete(remove.path);
      version.dataChange ||= Boolean((add ?? remove)?.dataChange);
    }
    versions.push({ ...version, columns, files: [...files.values()] });
  }
}

/** Resolves to the rows of a version, as objects. It throws if a file is missing. */
export async function readRows(store, root, { files }) {
  const rows = [];
  for (const { path, size, partitionValues } of files) {
    const bytes = await store.get(`${root}/${path}`);
    if (bytes?.length !== size) throw new Error(`${root}/${path} is missing or has the wrong size.`);
    for (const row of await readParquet(bytes)) rows.push({ ...row, ...partitionValues });
  }
  return rows;
}

/** Rows in the notation of stories.js, sorted. */
export const toWords = (rows, columns) => rows.map((row) => columns.map((name) => row[name] ?? "-").join()).sort();

function readParquet(bytes) {
  const name = hash("sha256", bytes);
  if (!rowsByHash.has(name)) {
    writeFileSync(join(scratch, name), bytes);
    rowsByHash.set(name, query(`FROM read_parquet('${join(scratch, name)}')`));
  }
  return rowsByHash.get(name);
}
