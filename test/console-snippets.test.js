import { expect, test } from "vitest";
import { snippetsFor } from "../apps/console/web/snippets.ts";
import { query } from "./support/duckdb.js";

const NAMES = { dataset: "order", table: "select" };

test("DuckDB reads a snippet's path as it is, whatever characters it has", async () => {
  const path = String.raw`/lake/O'Brien "März" \n $HOME'); --/tables/select`;
  const { DuckDB } = snippetsFor({ ...NAMES, path });
  const standIn = "CREATE TEMP MACRO read_table(path) AS TABLE SELECT path AS location";
  expect(await query(`${standIn}; ${DuckDB.replace("delta_scan", "read_table")}`)).toEqual([{ location: path }]);
});

test("each engine's snippet has its own quoting and scheme, and one that needs S3 is offered only there", () => {
  expect(snippetsFor({ ...NAMES, path: String.raw`s3://lake/it's "a" \b` })).toMatchObject({
    "headrace sql": `headrace sql 'SELECT * FROM "order"."select" LIMIT 10'`,
    Polars: expect.stringContaining(String.raw`("s3://lake/it's \"a\" \\b")`),
    "delta-rs": expect.stringContaining(String.raw`("s3://lake/it's \"a\" \\b")`),
    Spark: expect.stringContaining(String.raw`("s3a://lake/it's \"a\" \\b")`),
    Athena: expect.stringContaining(String.raw`LOCATION 's3://lake/it\'s "a" \\b/'`),
    Trino: expect.stringContaining(String.raw`'s3://lake/it''s "a" \b'`),
  });
  expect(Object.keys(snippetsFor({ ...NAMES, path: "/lake" }))).not.toContain("Athena");
});
