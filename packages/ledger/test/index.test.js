import * as fc from "fast-check";
import { afterEach, describe, expect, it, vi } from "vitest";
import { Block, entryOf, readDatasetHistory, receiptRow } from "#ledger";
import { openStore, StoreError } from "#store";
import { contractOf, freshFolder } from "../../load/test/lake.js";
import { indexSuite, Output, receiptFor } from "./index-suite.js";

const newStore = () => openStore(freshFolder());
const HOUR = 3_600_000;
afterEach(() => vi.useRealTimers());

describe("the index in a folder", () => indexSuite(newStore, { thorough: true }));

it("a block gives back the rows that it was given", async () => {
  const schema = { id: "hash", small: "number", any: "number", text: "json" };
  const row = fc.record({
    id: fc.stringMatching(/^[0-9a-f]{32}$/),
    small: fc.nat(300),
    any: fc.oneof(fc.maxSafeInteger(), fc.constantFrom(0, 65_535, 65_536, 2 ** 32 - 1, 2 ** 32)),
    text: fc.option(fc.string({ unit: "binary", minLength: 1 })),
  });
  const property = fc.property(fc.array(row, { minLength: 1 }), (rows) => {
    const stored = Buffer.concat([Block.encode("t", schema, rows).bytes, Buffer.from("next")]);
    expect(new Block(stored).decode(schema)).toEqual(rows);
  });
  await fc.assert(property, { seed: 1, numRuns: 200 });
});

it("keeps many folds in a few segments, with each record once", async () => {
  const output = await Output.in(await newStore());
  const ledger = output.open();
  await ledger.index.update();
  const receipts = Array.from({ length: 40_000 }, (_, index) =>
    receiptFor(`${index}.csv`, { version: 1 + (index % 2) }),
  );
  for (let start = 0, size = 20_000; start < receipts.length; start += size, size = Math.max(400, size >> 1)) {
    await ledger.index.inbox.add(receipts.slice(Math.max(0, start - 5), start + size).map(receiptRow));
    await ledger.index.update();
    expect((await output.objects("segments/")).length).toBeLessThanOrEqual(3);
  }
  const index = await output.open().index.read();
  expect(index.versions.map((records) => records.receipts.size)).toEqual([20_000, 20_000]);
  for (const entry of receipts.filter((_, at) => at % 97 === 0).map(entryOf)) {
    expect(index.version(entry.version).byLoad(entry.load)).toEqual([entry]);
  }
});

it("finds records that left no note or were deleted, after an hour and then daily", async () => {
  vi.useFakeTimers({ toFake: ["Date"] });
  const output = await Output.in(await newStore());
  const sizeAfter = async (hours) => {
    vi.setSystemTime(Date.now() + hours * HOUR);
    return (await output.open().index.update({ scan: "if due" })).version(1).receipts.size;
  };
  await output.load();
  expect(await sizeAfter(0)).toBe(1);
  await output.load(2, { hasNote: false });
  expect([await sizeAfter(0.9), await sizeAfter(0.2)]).toEqual([1, 3]);
  const [first] = await output.listed();
  await output.store.delete(await output.store.stat(output.open().receipts.keyOf(first)));
  expect([await sizeAfter(23), await sizeAfter(2)]).toEqual([3, 2]);
  await output.load(1, { hasNote: false });
  expect(await sizeAfter(-100), "after a clock that was ahead").toBe(3);
  await output.expectRight();
});

it("under replace_by, stores the captures of every receipt, so that no reader needs their bodies", async () => {
  const output = await Output.in(await newStore());
  await output.open().index.update();
  const receipt = receiptFor("1_a.csv");
  const ledger = output.open();
  await ledger.receipts.create(receipt);
  await ledger.index.inbox.add([receiptRow(entryOf(receipt))]);
  const grouped = { version: 2, path: "{day}_*.csv", delivery: "replace", replace_by: ["day"] };
  await ledger.contracts.register(contractOf(grouped));
  await ledger.index.update();
  const asked = [];
  await readDatasetHistory(output.open(({ key, send }) => asked.push(key) && send()));
  expect(asked.filter((key) => key.includes("/receipts/"))).toEqual([]);
});

it("gives the right answer to a role that may not write, or may not read the index", async () => {
  const output = await Output.in(await newStore());
  await output.open().index.update();
  await output.load(2);
  await output.open().decisions.add({ kind: "pause" });
  const denied = new StoreError("denied", "No.");
  const mayNotWrite = ({ method }) => ["create", "replace", "delete"].includes(method);
  for (const isDenied of [mayNotWrite, ({ key }) => key.includes("/index/")]) {
    const ledger = output.open((request) => (isDenied(request) ? Promise.reject(denied) : request.send()));
    expect(await output.indexed(ledger)).toEqual(await output.listed());
    const onWriteError = vi.fn();
    expect((await ledger.index.update({ onWriteError })).version(1).receipts.size).toBe(2);
    expect([onWriteError.mock.calls, (await ledger.readDecisions()).log.length]).toEqual([[[denied]], 1]);
  }
});

it("reads any number of decisions from their checkpoint, and notices when the last has gone", async () => {
  const output = await Output.in(await newStore());
  const ledger = output.open();
  const manifest = { ...receiptFor("a.csv").manifest, unknown_fields: ["secret"] };
  for (let count = 0; count < 20; count++) {
    await ledger.decisions.add({ kind: "reload", version: 1, load: `${count}`, replacement: manifest.load, manifest });
  }
  await ledger.readDecisions();
  await ledger.decisions.saveCheckpoint({});
  let requests = 0;
  const { log } = await output.open(({ send }) => ++requests && send()).readDecisions();
  expect([log.length, requests, JSON.stringify(log).includes("secret")]).toEqual([20, 2, false]);
  expect(await ledger.decisions.readManifest(20)).toEqual(manifest);
  await output.store.delete(await output.store.stat(ledger.decisions.keyOf({ number: 20 })));
  expect((await output.open().readDecisions()).log).toHaveLength(19);
});
