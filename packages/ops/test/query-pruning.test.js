// `sql` opens only the files that a statement can need. Each answer is compared with plain DuckDB's over all the files.
import { join } from "node:path";
import { beforeAll, expect, test } from "vitest";
import { listTableFiles } from "#ops/query";
import { query as plainQuery } from "../../../test/support/duckdb.js";
import { freshFolder, intercepted, Lake } from "../../load/test/lake.js";
import { publish } from "../../publish/test/story-player.js";
import { sqlRows } from "./query-support.js";

const optional = (type, more) => ({ type, optional: true, ...more });
const columns = {
  id: "int64",
  shop: optional("string"),
  at: "timestamp",
  total: optional("decimal", { scale: 2 }),
  ratio: optional("double"),
  note: optional("string"),
  paid: "boolean",
};
const LONG = "x".repeat(70);
/** Each pair of rows is one partition, and so one file. */
const ROWS = [
  [1, "a", "2026-03-01T00:00:00.000001Z", 1.01, 0.1, "it's", true],
  [2, "a", "2026-03-01T23:59:59.999999Z", 2.02, 0.2, "line\n(c2 > 99)\nbreak", true],
  [3, "B", "2026-03-02T00:00:00Z", null, -0.5, `${LONG}a`, false],
  [4, "B", "2026-03-02T12:00:00Z", 4.04, 1e300, `${LONG}b`, false],
  [5, "", "2026-03-02T01:00:00Z", null, null, null, true],
  [6, null, "2026-03-02T02:00:00Z", null, null, null, true],
  [7, "a) OR (", "2999-01-01T00:00:00Z", -7.07, 0, "\\", true],
  [8, "a) OR (", "2999-01-01T01:00:00Z", 0, 0, "a\0b", true],
];

let dataset;
let allFiles;
const opened = new Set();

beforeAll(async () => {
  const tables = { t: { columns, partition_by: ["shop", "day(at)", "paid"] } };
  const lake = await Lake.at(freshFolder(), { contract: { tables } });
  const toLine = (row) => JSON.stringify(Object.fromEntries(Object.keys(columns).map((name, at) => [name, row[at]])));
  await lake.deliver({ "a.ndjson": ROWS.map(toLine).join("\n") });
  await lake.run();
  dataset = await lake.open({}, (store) =>
    intercepted(store, ({ key, send }) => {
      if (key.endsWith(".parquet") && !key.includes("_delta_log")) opened.add(key);
      return send();
    }),
  );
  await publish(dataset);
  allFiles = Array.from((await listTableFiles([dataset], "t")).files, ({ url }) => `'${url}'`);
  expect(allFiles).toHaveLength(4);
});

async function expectAnswer(sql, files) {
  opened.clear();
  const rows = await sqlRows(dataset, sql);
  const expected = await plainQuery(`CREATE TEMP VIEW t AS FROM read_parquet([${allFiles}]); ${sql}`);
  const sorted = (all) => all.map((row) => Object.values(row).map(String).join()).sort();
  expect(sorted(rows)).toEqual(sorted(expected));
  expect(opened.size).toBe(files);
}

test.each([
  ["shop = 'a'", 1],
  ["shop = ''", 0],
  ["shop IS NULL", 1],
  ["shop != 'a'", 2],
  ["shop IN ('B', 'a) OR (')", 2],
  ["shop NOT IN ('B')", 2],
  ["shop LIKE 'a%'", 2],
  ["shop COLLATE nocase = 'b'", 4],
  ["shop IS DISTINCT FROM 'a'", 4],
  ["NOT paid", 1],
  ["year(at_day) = 2026 AND id >= 4", 2],
  ['"at" > \'2026-03-01 23:59:59.999998+00\' AND "at" < now()', 3],
  ["\"at\" <= '2026-03-01 00:00:00.000001+00'", 1],
  ["id < 2 OR id > 7", 2],
  ["id = 1 OR shop = 'B'", 4],
  ["total IS NULL", 2],
  ["total <= -7.07 OR total = 4.04", 2],
  ["ratio >= 1e300 OR ratio = 0.1", 2],
  ["ratio < 'nan'", 3],
  [`note = '${LONG}b'`, 1],
  ["note = 'it''s'", 1],
  ["note = e'line\\n(c2 > 99)\\nbreak'", 4],
  ["note = 'a' || chr(0) || 'b'", 4],
])("WHERE %s opens %i files", (filter, files) => expectAnswer(`SELECT id FROM t WHERE ${filter}`, files));

test.each([
  ["SELECT id FROM t LIMIT 0", 0],
  ["SELECT column_name, column_type FROM (DESCRIBE t)", 0],
  ["SELECT count(*) FROM t", 4],
  ["SELECT x.id, y.id AS other FROM t x JOIN t y USING (paid) WHERE x.id = 1 AND y.id = 8", 2],
  ["SELECT x.id, y.id AS other FROM t x LEFT JOIN t y ON y.id = x.id + 2 WHERE x.id < 3 AND y.shop IS NULL", 4],
  ["SELECT x.id, y.id AS other FROM t x FULL JOIN t y ON x.id = y.id AND y.shop = 'a'", 4],
  ["SELECT id FROM t x WHERE id = 1 AND EXISTS (FROM t y WHERE y.id > x.id AND y.shop = 'B')", 2],
  ["SELECT id, (SELECT count(*) FROM t y WHERE y.id > x.id) AS later FROM t x WHERE id = 1", 4],
  ["SELECT id FROM t WHERE id = 1 AND total NOT IN (SELECT total FROM t WHERE shop = 'B')", 2],
  ["SELECT id, n FROM (SELECT id, rank() OVER (ORDER BY id) AS n FROM t) WHERE id = 8", 4],
  ["SELECT id FROM (FROM t ORDER BY id LIMIT 2) WHERE id > 1", 4],
  ["SELECT count(*) FROM (FROM t WHERE id = 1) x POSITIONAL JOIN t y", 4],
  ["WITH w AS MATERIALIZED (FROM t) SELECT id FROM w WHERE id = 1 UNION ALL SELECT count(*) FROM w", 4],
  ["FROM (PIVOT (SELECT id, shop FROM t) ON shop USING count(*) GROUP BY id) WHERE id = 1", 4],
  ["CREATE TEMP VIEW v AS FROM t WHERE id > 2; /* ; */ SELECT id, ';é' FROM v WHERE id < 5; -- ;", 1],
  ["CREATE TEMP TABLE a AS FROM t WHERE id = 1; SELECT id FROM a UNION ALL SELECT id FROM t WHERE id = 8", 2],
  ["SET VARIABLE n = (SELECT max(id) FROM t WHERE shop = 'B'); SELECT id FROM t WHERE id = getvariable('n') + 1", 2],
  ["PREPARE p AS SELECT id FROM t WHERE id = $1; EXECUTE p(8)", 4],
  ["SET TimeZone = 'Asia/Tokyo'; SELECT id FROM t WHERE \"at\" < '2026-03-01 09:00:01'", 1],
  ["CREATE TEMP TABLE a AS FROM t WHERE id = 1; SELECT sum(B) FROM (PIVOT t ON shop USING count(*))", 4],
  ["BEGIN; CREATE TEMP TABLE a AS FROM t WHERE id = 1; COMMIT; SELECT id FROM a", 4],
  ["ATTACH ':memory:' AS other; CREATE TABLE other.a AS FROM t WHERE id = 3; SELECT id FROM other.a", 1],
])("%s opens %i files", expectAnswer);

test("COPY exports the rows that it selects", async () => {
  const path = join(freshFolder(), "export.csv");
  await expectAnswer(`COPY (SELECT id FROM t WHERE shop = 'B') TO '${path}'; FROM '${path}'`, 1);
});

test("each statement gets the files that it needs, and the last one gives the result", async () => {
  const sql = "SELECT id FROM t WHERE id = 1; SELECT id FROM t WHERE id = 8";
  expect(await sqlRows(dataset, sql)).toEqual([[8]]);
});

test("a mistake in a query, or a look at the catalog, opens no file", async () => {
  opened.clear();
  await expect(sqlRows(dataset, "SELECT nothing FROM t")).rejects.toThrow(/Binder Error.*nothing/);
  expect(await sqlRows(dataset, "DESCRIBE t; DESCRIBE loads; SHOW TABLES")).toEqual([["audit"], ["loads"], ["t"]]);
  expect(opened.size).toBe(0);
});

test("a view that was not fetched fails under a filter, and is not read as empty", async () => {
  await expect(sqlRows(dataset, "FROM query_table(chr(116)) WHERE id = 1")).rejects.toThrow("spell out its name");
});
