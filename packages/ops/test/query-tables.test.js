// `sql` and `files` give a table's rows whether it is up to date, behind, never published or broken.
import { rmSync, writeFileSync } from "node:fs";
import { expect, test } from "vitest";
import { listTableFiles } from "#ops/query";
import { quoted, readParquet } from "#publish";
import { query as plainQuery } from "../../../test/support/duckdb.js";
import { csv, freshFolder, intercepted, Lake } from "../../load/test/lake.js";
import { changes, mergeContract, STORIES } from "../../publish/test/stories.js";
import { Player, publish } from "../../publish/test/story-player.js";
import { sqlRows } from "./query-support.js";

const toWords = (rows) =>
  rows
    .map((row) =>
      Object.values(row)
        .map((value) => value ?? "-")
        .join(),
    )
    .sort();
const urlsOf = async (dataset, table) => Array.from((await listTableFiles([dataset], table)).files, ({ url }) => url);

/** Opens the dataset for a role that may not write, and logs the keys that it asks for. */
function openReadOnly(lake, keys = []) {
  let isOpen = false;
  const guard = ({ method, key, send }) => {
    if (isOpen) keys.push(key);
    if (isOpen && ["create", "replace", "delete"].includes(method)) throw new Error(`It wrote ${key}.`);
    return send();
  };
  return lake.open({}, (store) => intercepted(store, guard)).finally(() => (isOpen = true));
}

const CHOSEN = /leave a compacted|a reload that|changes of partitioning|merge with ties|collide with SQL/;

test.for(STORIES.filter(({ name }) => CHOSEN.test(name)).map((story) => [story.name, story]))(
  "the rows are the table's after %s",
  async ([, { folder = "", contract, show = {}, hide = [], steps }]) => {
    const lake = await Lake.at(`${freshFolder()}/${folder}`, { contract });
    await lake.deliver({ ".keep": "" });
    const player = new Player(lake);
    for (const { rows = {}, ...step } of steps) {
      const dataset = await player.act(step);
      const hidden = ["source_file_sha256", "source_record_number", ...hide].map(quoted);
      const checks = Object.entries(rows).map(([table, words]) => ({
        table,
        select: `SELECT ${show[table]?.map(quoted).join() ?? `* EXCLUDE (${hidden.join()})`}`,
        expected: words.split(" ").filter(Boolean).sort(),
      }));
      for (const { table, select, expected } of checks) {
        expect(toWords(await sqlRows(await openReadOnly(lake), `${select} FROM ${table}`)), table).toEqual(expected);
      }
      await publish(dataset);
      for (const { table, select, expected } of checks.filter((check) => check.table !== "loads")) {
        const urls = await urlsOf(dataset, table);
        const rows = urls.length ? await plainQuery(`${select} FROM ${readParquet(urls)}`) : [];
        expect(toWords(rows), `files ${table}`).toEqual(expected);
      }
    }
  },
);

test("`files` lists a merged table's own files, unless it is behind, and reads no load", async () => {
  const lake = await Lake.at(freshFolder(), { contract: mergeContract() });
  const deliver = (files) => lake.deliver(files).then(() => lake.run());
  const keys = [];
  const dataset = await openReadOnly(lake, keys);
  const behind = { failure: { code: "table_behind" } };
  await deliver({ "1.ndjson": changes("a,1,p b,1,p") });
  await expect(urlsOf(dataset, "customers")).rejects.toMatchObject(behind);

  await publish(await lake.open());
  async function listCheaply() {
    const before = keys.length;
    const listed = await urlsOf(dataset, "customers");
    expect(keys.length - before).toBeLessThanOrEqual(30);
    return listed;
  }
  const urls = await listCheaply();
  expect(urls).toEqual([expect.stringContaining("/tables/customers/")]);
  await deliver({ "quarantined.ndjson": "{" });
  expect(await listCheaply()).toEqual(urls);
  await lake.remove("_headrace/shop/cache/");
  expect(await listCheaply()).toEqual(urls);

  await deliver({ "2.ndjson": changes("a,2") });
  await expect(urlsOf(dataset, "customers")).rejects.toMatchObject(behind);
  expect(keys.filter((key) => /manifest|\.parquet$/.test(key))).toEqual([]);
  const twice = "CREATE TABLE c AS FROM customers; SELECT name, tag FROM c JOIN tags USING (id)";
  expect(toWords(await sqlRows(dataset, twice))).toEqual(["p,p1", "p,p2"]);
});

test("`sql` reads a table that is up to date without the loads, and a broken one from them, with a note", async () => {
  const lake = await Lake.at(freshFolder(), { contract: { max_bad: 1 } });
  await lake.deliver({ "a.csv": `${csv("a")}x,bad\n`, "b.csv": csv("b") });
  await lake.run();
  const [{ url }] = await publish(await lake.open());
  const keys = [];
  const dataset = await openReadOnly(lake, keys);
  async function readNotes() {
    const notes = [];
    const rows = await sqlRows(dataset, "SELECT id, value FROM orders, audit", { note: (text) => notes.push(text) });
    expect(toWords(rows)).toEqual(["a,bad", "b,bad"]);
    return notes;
  }
  expect(await readNotes()).toEqual([]);
  expect(keys.filter((key) => /^shop\/v1|receipts|publications/.test(key))).toEqual([]);

  rmSync(lake.output.url((await lake.keys("shop/tables/orders/")).find((key) => key.endsWith(".parquet"))));
  expect(await readNotes()).toEqual([expect.stringMatching(/from its loads.*is missing or damaged/)]);
  writeFileSync(`${url}/_delta_log/${"1".padStart(20, "0")}.json`, '{"commitInfo":{"engineInfo":"Spark"}}\n');
  expect(await readNotes()).toEqual([expect.stringMatching(/from its loads.*not written by Headrace/)]);
});

test("`sql` reads a merge from its loads if the table is behind and has lost a file", async () => {
  const lake = await Lake.at(freshFolder(), { contract: mergeContract() });
  const player = new Player(lake);
  await publish(await player.act({ deliver: { "1.ndjson": changes("a,1,p b,1,p") } }));
  const dataset = await player.act({ deliver: { "2.ndjson": changes("a,2,q") } });
  await lake.remove("shop/tables/customers/part-");
  expect(toWords(await sqlRows(dataset, "SELECT id, name FROM customers"))).toEqual(["a,q", "b,p"]);
});

test("`sql` runs a prepared statement", async () => {
  const dataset = await new Player(await Lake.at(freshFolder())).act({ deliver: { "a.csv": csv("a", "b") } });
  const sql = "PREPARE q AS SELECT id FROM orders WHERE id = $1; EXECUTE q('a'); SELECT 1; EXECUTE q('b')";
  expect(await sqlRows(dataset, sql)).toEqual([["b"]]);
});

test("`sql` leaves out the superseded records of many unpublished loads", async () => {
  const tables = { orders: { partition_by: ["id"], columns: { id: "string", qty: "int32" } } };
  const lake = await Lake.at(freshFolder(), { contract: { tables, max_bad: 1 } });
  const player = new Player(lake);
  const ids = ["a", "b", "c", "d", "e"];
  await player.act({ deliver: Object.fromEntries(ids.map((id) => [`${id}.csv`, `${csv(id)}${id},bad\n`])) });
  for (const qty of ["2", "3"]) {
    for (const id of ids)
      await player.act({ fix: { of: `${id}.csv`, as: `${id}${qty}.csv`, replace: [",bad", `,${qty}`] } });
  }
  const rows = await sqlRows(await lake.open(), "SELECT id, qty FROM orders");
  expect(toWords(rows)).toEqual(ids.flatMap((id) => [`${id},1`, `${id},3`]));
});

test("`sql` has no limit on partitions", async () => {
  const tables = { orders: { partition_by: ["id"], columns: { id: "string", qty: "int32" } } };
  const lake = await Lake.at(freshFolder(), { contract: { tables } });
  await lake.deliver({ "a.csv": csv(...Array(2001).keys()) });
  await lake.run();
  expect(await sqlRows(await lake.open(), "SELECT count(DISTINCT id) FROM orders")).toEqual([[2001]]);
});
