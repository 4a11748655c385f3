import { expect, test } from "vitest";
import { DecisionIndex, fieldId, receiptRow, SourceStateIndex, UnknownFields } from "#ledger";
import { readDrift } from "#ops/expectations";
import { IndexSnapshot } from "../../ledger/src/indexing/index-snapshot.ts";
import { csv, intercepted } from "../../load/test/lake.js";
import { watchedLake } from "./watched-lake.js";

const drifted = async (lake) => (await lake.status()).drift.map(({ field, key }) => `${field} in ${key}`);
const withColumns = (id, ...names) => `${["id", "qty", ...names].join()}\n${[id, 1, ...names.map(() => 0)].join()}\n`;
const ordersWith = (columns) => ({ orders: { columns: { id: "string", qty: "int32", ...columns } } });
const absent = (type, keys) => ({ type, optional: true, may_be_absent: true, ...keys });

test.each(["ignore", "keep"])("under %s, a new column is drift until a revision reads it", async (unknown_fields) => {
  const lake = await watchedLake({ unknown_fields });
  await lake.loadInTurn({ "a.csv": withColumns("a", "Old Note"), "b.csv": csv("b") });
  await lake.loadInTurn({ "c.csv": withColumns("c", "old_note", "Coupon"), "d.csv": withColumns("d", "Coupon") });
  const load = await lake.loadOf("c.csv");
  expect(await lake.status()).toMatchObject({ healthy: true, drift: [{ field: "Coupon", key: "c.csv", load }] });
  lake.contract = { unknown_fields, revision: 1, tables: ordersWith({ coupon: absent("string") }) };
  expect(await drifted(lake)).toEqual([]);
});

test("under refuse, a field is drift only if its file loads, and otherwise a dead letter", async () => {
  const lake = await watchedLake({ unknown_fields: "refuse", max_bad: 1 });
  const record = '{"id":"a","qty":1}\n';
  await lake.loadInTurn({ "a.ndjson": record, "b.ndjson": `${record}{"id":"b","qty":1,"tip":2}\n` });
  await lake.load({ "c.csv": withColumns("c", "coupon") });
  expect(await lake.status()).toMatchObject({ drift: [{ field: "tip" }], dead_letters_by_code: { bad_header: 1 } });
});

test("a revision settles a nested field, and the parts of it that stay unread are not new", async () => {
  const items = (columns) => ({ items: { parent: "orders", each: "items", columns: { sku: "string", ...columns } } });
  const lake = await watchedLake({ tables: { ...ordersWith(), ...items() } });
  const order = (id, extra, item) => JSON.stringify([{ id, qty: 1, items: [{ sku: "x", ...item }], ...extra }]);
  const address = { address: { city: "York", zip: "Y1" } };
  await lake.loadInTurn({ "a.json": order("a"), "b.json": order("b", address, { size: "S" }) });
  expect((await drifted(lake)).sort()).toEqual(["address in b.json", "items.size in b.json"]);
  const city = absent("string", { from: "address.city" });
  lake.contract = { revision: 1, tables: { ...ordersWith({ city }), ...items({ size: absent("string") }) } };
  await lake.load({ "c.json": order("c", address) });
  expect(await drifted(lake)).toEqual([]);
});

test("text in a gap of a fixed-width line is drift until a column covers it", async () => {
  const columns = { id: { type: "string", at: "1-2" }, qty: { type: "int32", at: "6-6" } };
  const lake = await watchedLake({ format: "fixed", tables: { orders: { columns } } });
  await lake.loadInTurn({ "a.txt": "a    1\n", "b.txt": "b XY 1\n" });
  expect(await drifted(lake)).toEqual(["(column 3) in b.txt"]);
  const code = { type: "string", at: "3-5", optional: true };
  lake.contract = { format: "fixed", revision: 1, tables: { orders: { columns: { ...columns, code } } } };
  expect(await drifted(lake)).toEqual([]);
});

test("a dismissal or an erasure ends drift, and neither the decisions nor the index have its name", async () => {
  const lake = await watchedLake({});
  await lake.loadInTurn({ "a.csv": csv("a"), "b.csv": withColumns("b", "ada@example.com") });
  await lake.dismiss({ fields: ["ada@example.com"] });
  expect(await drifted(lake)).toEqual([]);
  expect((await lake.expectations()).drift).toMatchObject([{ dismissed: { reason: "As agreed" } }]);
  for (const key of await lake.keys("_headrace/shop/"))
    if (/decisions|index/.test(key)) expect(`${await lake.output.get(key)}`).not.toContain("ada@");
  await lake.undoDismissal({ all: true });
  expect(await drifted(lake)).toEqual(["ada@example.com in b.csv"]);
  await lake.erase(await lake.loadOf("b.csv"));
  expect(await drifted(lake)).toEqual([]);
  await expect(lake.dismiss({ fields: ["other"] })).rejects.toThrow("no new field of that name");
});

test("a field is no longer drift eight weeks after it first loaded", async () => {
  const lake = await watchedLake({});
  await lake.loadInTurn({ "a.csv": csv("a"), "b.csv": withColumns("b", "coupon") });
  lake.now = new Date(Date.now() + 55 * 86_400_000).toISOString();
  expect(await drifted(lake)).toEqual(["coupon in b.csv"]);
  lake.now = new Date(Date.now() + 57 * 86_400_000).toISOString();
  expect(await drifted(lake)).toEqual([]);
});

const manyNames = (length) => Array.from({ length }, (_, n) => `c${n}`);

test("a wide file that loses a column has no drift, although its 1,001st is now listed", async () => {
  const [lake, names] = [await watchedLake({}), manyNames(1020)];
  await lake.loadInTurn({ "a.csv": withColumns("a", ...names), "b.csv": withColumns("b", "new", ...names.slice(3)) });
  expect(await drifted(lake)).toEqual(["new in b.csv"]);
});

test("a new last column of a wide file is drift, but not those that an earlier release's 100 names left out", async () => {
  const lake = await watchedLake({});
  for (const width of [100, 150, 151]) await lake.load({ [`${width}.csv`]: withColumns("a", ...manyNames(width)) });
  expect(await drifted(lake)).toEqual(["c150 in 151.csv"]);
});

test("an index from before drift gives none that is false, and a scan brings it up to date", async () => {
  const lake = await watchedLake({});
  await lake.load({ "a.csv": withColumns("a", "rare") });
  const { ledger } = await lake.open();
  const { row, ...table } = receiptRow(await ledger.receipts.read((await lake.receipts())[0]));
  await lake.remove("_headrace/shop/index/inbox/");
  await ledger.index.inbox.add([{ ...table, row: { ...row, fields: undefined } }]);
  await lake.loadInTurn({ "b.csv": csv("b"), "c.csv": withColumns("c", "rare", "coupon") });
  expect(await drifted(lake)).toEqual([]);
  await ledger.index.update({ scan: "now" });
  expect(await drifted(lake)).toEqual(["coupon in c.csv"]);
});

test("however many files bring new fields, only ten receipts are read", async () => {
  const lake = await watchedLake({});
  for (let n = 0; n < 12; n++) await lake.load({ [`${n}.csv`]: withColumns("a", `key${n}`) });
  const requests = [];
  const dataset = await lake.open({}, (store) => intercepted(store, ({ key, send }) => (requests.push(key), send())));
  const states = await SourceStateIndex.read(dataset.ledger, 1);
  requests.length = 0;
  const drift = await readDrift(dataset, states);
  expect(drift.map(({ field }) => field)).toEqual(Array.from({ length: 10 }, (_, n) => `key${11 - n}`));
  expect(requests).toEqual(Array(10).fill(expect.stringContaining("/receipts/")));
});

test("of two files that S3 dates in the same second, the one that loaded first sets the baseline", async () => {
  const lake = await watchedLake({});
  await lake.loadInTurn({ "a.csv": csv("a"), "b.csv": withColumns("b", "coupon") });
  const { ledger } = await lake.open();
  const receipts = await Promise.all((await lake.receipts()).map((entry) => ledger.receipts.read(entry)));
  for (const ids of [
    ["0", "f"],
    ["f", "0"],
  ]) {
    const rows = receipts.map(receiptRow).map(({ row, ...table }, n) => {
      const loadedAt = row.details.key === "a.csv" ? 1 : 2;
      return { ...table, row: { ...row, time: 0, delay: 0, loadedAt, sourceId: ids[n].repeat(32) } };
    });
    const fields = new UnknownFields(new IndexSnapshot().with(rows).version(1), new DecisionIndex([]));
    expect(fields.findNew()).toMatchObject([{ id: fieldId("coupon") }]);
  }
});
