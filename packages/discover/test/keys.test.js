import { symlinkSync } from "node:fs";
import { join } from "node:path";
import { expect, it, vi } from "vitest";
import { discover } from "#discover";
import { batchContract } from "../../load/test/batch-suite.js";
import { csv, freshFolder, Lake } from "../../load/test/lake.js";

const emptyFiles = (keys) => Object.fromEntries(keys.map((key) => [key, ""]));
const lookUp = (dataset, ...keys) => Array.fromAsync(discover(dataset, { keys }));

it.each(["{key}.done", "done/{key}"])("finds a file by its key or by its marker %s", async (readyMarker) => {
  const lake = await Lake.at(freshFolder(), { readyMarker });
  const markerOf = (key) => readyMarker.replace("{key}", key);
  await lake.deliver({ "f.csv": csv("f"), [markerOf("f.csv")]: "" });
  await lake.run();
  await lake.deliver(emptyFiles(["m.csv", markerOf("m.csv"), "m.csv-2.csv", "m.txt"]));
  const [dataset, all] = [await lake.open(), await lake.discover()];
  expect(all.map(({ state }) => state).sort()).toEqual(["finished", "pending", "unmatched", "waiting"]);

  const list = vi.spyOn(dataset.input, "list");
  for (const found of all) {
    const { key } = found.job.source;
    for (const keys of [[key], [markerOf(key)], [key, markerOf(key), key]]) {
      expect(await lookUp(dataset, ...keys)).toEqual([found]);
    }
  }
  expect(list).not.toHaveBeenCalled();
});

it.each([
  ["{batch}/orders.csv", "{batch}/items*.csv", "{batch}/_READY"],
  ["orders_{batch}.csv", "orders_items_{batch}.csv", "ready/{batch}"],
  ["*/{batch}.orders.csv", "*/{batch}.items.csv", "{batch}.ok"],
])("finds a batch of %s and %s by its name, its marker or any file", async (orders, items, readyMarker) => {
  const contract = batchContract({ orders, items });
  const lake = await Lake.at(freshFolder(), { contract, readyMarker });
  const keysOf = (batch) => [orders, items, readyMarker].map((key) => key.replace("{batch}", batch).replace("*", "x"));
  const [first, ...rest] = keysOf("1");
  await lake.deliver(emptyFiles([`${first}.GZ`, ...rest, ...keysOf("10").slice(1), ...keysOf("11"), "notes.txt"]));
  const [dataset, all] = [await lake.open(), await lake.discover()];
  const byName = Object.groupBy(all, ({ job }) => job.source.key);
  expect(["1", "10", "11"].map((name) => byName[name][0].state)).toEqual(["pending", "waiting", "pending"]);

  for (const name of ["1", "10", "11"]) {
    for (const key of [name, ...keysOf(name), `${keysOf(name)[0]}.zst`]) {
      expect(await lookUp(dataset, key), key).toEqual(byName[name]);
    }
  }
  expect(await lookUp(dataset, "notes.txt")).toEqual(byName["notes.txt"]);
});

it.each([{}, batchContract()])("finds nothing under a key that no listing would give", async (contract) => {
  const lake = await Lake.at(freshFolder(), { contract });
  await lake.deliver({ "a/orders.csv": "" });
  const dataset = await lake.open();
  symlinkSync(dataset.input.location, join(dataset.input.location, "a", "loop"));
  const paths = ["a/../a/orders.csv", "./a/orders.csv", "/a/orders.csv", "a//orders.csv", "a/loop/a/orders.csv"];
  expect(await lookUp(dataset, ...paths, "", "..", "a/", "b\0.csv", `${"x".repeat(5000)}/orders.csv`)).toEqual([]);
});
