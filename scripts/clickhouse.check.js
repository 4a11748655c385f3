// Has the built command publish the stories that delta-rs judges in the tests, to a folder and to MinIO, and compares
// the rows that ClickHouse reads with the expected ones.
//   npm run check:clickhouse [-- PART_OF_A_NAME]
import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { isDeepStrictEqual } from "node:util";
import { createBucket, removeProductionVariables, s3Client, startServers } from "../infra/servers/index.js";
import { changes, mergeContract, range, STORIES } from "../packages/publish/test/stories.js";
import { TYPE_COLUMNS, TYPE_STORIES } from "../packages/publish/test/type-stories.js";
import { clickHouseQuery, clickHouseTable, quote } from "./clickhouse.js";
import { CommandPlayer } from "./clickhouse.player.js";

const LINEAGE = ["source_file_sha256", "source_record_number"];
/** ClickHouse's dates cover only the years 1900 to 2299, so the extremes move to those edges. */
const DAYS = { "0001-01-01": "1900-01-01", "1582-10-10": "1952-10-10", "9999-12-31": "2299-12-31" };
const TYPES = {
  int32: "Int32",
  int64: "Int64",
  double: "Float64",
  boolean: "Bool",
  date: "Date32",
  timestamp: "DateTime64(6, 'UTC')",
};

const withinYears = (story) => JSON.parse(JSON.stringify(story).replace(/\d{4}-\d\d-\d\d/g, (day) => DAYS[day] ?? day));

const CHECKPOINT_STORY = {
  name: "a checkpoint alone",
  contract: mergeContract({ customers: { partition_by: ["name"] } }),
  steps: range(11).map((n) => ({
    deliver: { [`${n}.ndjson`]: changes(`k${n % 3},${n},v${n}`) },
    rows: n === 10 ? { customers: "k0,9,U,v9 k1,10,U,v10 k2,8,U,v8" } : {},
  })),
  /** The table's first checkpoint is that of its tenth commit. */
  removedCommits: range(10),
};

/** Two engines may spell one number or time differently. */
function canonical(text, { kind }) {
  if (text === null) return null;
  if (kind === "double") return Number(text);
  return kind === "timestamp" ? text.replace(/(?:\.0*|(\.\d*[1-9])0*)Z$/, "$1Z") : text;
}

/** Asks for a row by all its values. One wrong bound, null count or partition value would hide its file. */
function filterByValues(row) {
  const tests = TYPE_COLUMNS.filter(({ name }) => name !== "zero").map(({ name, type }) => {
    if (row[name] === null) return `"${name}" IS NULL`;
    const text = quote(type.kind === "timestamp" ? row[name].replace("T", " ").replace("Z", "") : row[name]);
    const cast = type.kind === "decimal" ? `Decimal(${type.precision}, ${type.scale})` : TYPES[type.kind];
    // A cast from text reads a double inexactly, and a literal does not.
    return `"${name}" = ${type.kind === "double" ? row[name] : cast ? `CAST(${text} AS ${cast})` : text}`;
  });
  return tests.join(" AND ");
}

/** Resolves to checks, each as `{ label, sql, read, expected }`. Tables keep their versions, so all can be read afterwards. */
async function play({ name, contract, show = {}, hide = [], steps, removedCommits = [] }, folder, root) {
  const player = await CommandPlayer.at(folder, root, contract);
  const checks = [];
  for (const [index, { rows: tables = {}, ...step }] of steps.entries()) {
    await player.act(step);
    for (const [table, rows] of Object.entries(tables)) {
      const { root: key, url, version } = await player.locate(table);
      for (const commit of removedCommits)
        await player.remove(`${key}/_delta_log/${`${commit}`.padStart(20, "0")}.json`);
      const label = `${name}: ${table} after step ${index + 1}, at ${url}`;
      const settings = index === steps.length - 1 ? "" : `SETTINGS delta_lake_snapshot_version = ${version}`;
      const select = (filter = "true") => `SELECT * FROM ${clickHouseTable(url)} WHERE ${filter} ${settings}`;
      if (Array.isArray(rows)) {
        const read = (found) =>
          found
            .toSorted((a, b) => a.id - b.id)
            .map((row) => TYPE_COLUMNS.map((it) => canonical(row[it.name], it.type)));
        checks.push({ label, sql: select(), read, expected: read(rows) });
        for (const row of rows) {
          checks.push({
            label: `${label}, row ${row.id}`,
            sql: select(filterByValues(row)),
            read,
            expected: read([row]),
          });
        }
      } else {
        const columnsOf = (row) => show[table] ?? Object.keys(row).filter((it) => ![...LINEAGE, ...hide].includes(it));
        const toWord = (row) =>
          columnsOf(row)
            .map((column) => row[column] ?? "-")
            .join();
        const expected = rows.split(" ").filter(Boolean).sort();
        checks.push({ label, sql: select(), read: (found) => found.map(toWord).sort(), expected });
      }
    }
  }
  return checks;
}

const typeStories = TYPE_STORIES.map((story) => ({ ...withinYears(story), name: `every type, ${story.name}` }));
const stories = [...typeStories, ...STORIES, CHECKPOINT_STORY].filter(({ name }) =>
  name.includes(process.argv[2] ?? ""),
);

removeProductionVariables();
const servers = await startServers();
Object.assign(process.env, servers.s3Env);
const folder = mkdtempSync(join(tmpdir(), "headrace-clickhouse-"));
try {
  const bucket = await createBucket(await s3Client(servers.s3Env));
  const checks = [];
  for (const [index, story] of stories.entries()) {
    console.log(`Publishing ${story.name}`);
    const played = await Promise.all([
      play(story, join(folder, `${index}`), join(folder, `${index}`)),
      play(story, join(folder, `${index}-s3`), `s3://${bucket}/${index}`),
    ]);
    checks.push(...played.flat());
  }
  const results = clickHouseQuery(
    checks.map(({ sql }) => sql),
    { folder },
  );
  let failures = 0;
  for (const [index, { label, read, expected }] of checks.entries()) {
    const { rows, error } = results[index];
    if (rows && isDeepStrictEqual(read(rows), expected)) continue;
    failures++;
    console.error(
      `${label}\n  expected ${JSON.stringify(expected)}\n  got      ${error ?? JSON.stringify(read(rows))}`,
    );
  }
  console.log(`ClickHouse gave the expected rows for ${checks.length - failures} of ${checks.length} queries.`);
  if (failures > 0 || checks.length === 0) process.exitCode = 1;
} finally {
  await servers.stop();
  rmSync(folder, { recursive: true, force: true });
}
