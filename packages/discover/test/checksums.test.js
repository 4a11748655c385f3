import { expect, it } from "vitest";
import { discover, discoverInSlices, relevanceFilter } from "#discover";
import { SourceStateIndex } from "#ledger";
import { batchContract } from "../../load/test/batch-suite.js";
import { freshFolder, Lake } from "../../load/test/lake.js";

const inFolders = batchContract({ items: "{batch}/items*.csv" });
const flat = batchContract({ orders: "o_{batch}.csv", items: "i_{batch}.csv" });

it.each([
  [{ checksum: "{key}.sha256" }, ["#.csv"]],
  [{ checksum: "0-sums/{key}" }, ["#.csv"]],
  [{ checksum: "sums/{key}.md5" }, ["#.csv"]],
  [{ checksum: "{key}.md5", readyMarker: "{key}.ready" }, ["#.csv"]],
  [{ checksum: "{key}.sha256", readyMarker: "{key}.done" }, ["#.csv"]],
  [{ checksum: "{key}.sha256", contract: inFolders }, ["#/orders.csv.zst", "#/items-2.csv"]],
  [{ checksum: "sums/{key}", contract: flat }, ["o_#.csv", "i_#.csv.gz"]],
  [{ checksum: "{batch}/SHA256SUMS", contract: inFolders }, ["#/orders.csv", "#/items.csv"]],
  [{ checksum: "{batch}.md5", contract: flat }, ["o_#.csv", "i_#.csv"]],
])("gives the same states in one listing, in slices and by any key, in layout %#", async (settings, patterns) => {
  const lake = await Lake.at(freshFolder(), { ...settings, exclude: ["**/*.{md5,sha256}"] });
  const names = ["1", "10", "11", "2"];
  const filesOf = (name) => patterns.map((pattern) => pattern.replace("#", name));
  const beside = (pattern, name) => filesOf(name).map((key) => pattern.replace("{key}", key).replace("{batch}", name));
  const { checksum, readyMarker } = settings;
  const keys = names.flatMap((name) => [
    ...filesOf(name),
    ...(name === "10" ? [] : beside(checksum, name)),
    ...(readyMarker ? beside(readyMarker, name) : []),
  ]);
  await lake.deliver(Object.fromEntries([...keys, ...beside(checksum, "early")].map((key) => [key, "x"])));
  const dataset = await lake.open();
  const summaryOf = async (found) =>
    (await Array.fromAsync(found, ({ job, state }) => `${job.source.key.split(".")[0]} ${state}`)).sort();
  const expected = names.map((name) => `${name} ${name === "10" ? "waiting" : "pending"}`);

  expect(await summaryOf(discover(dataset))).toEqual(expected);
  const states = await SourceStateIndex.read(dataset.ledger, 1);
  for (const after of [undefined, keys[1], keys.at(-2)]) {
    for (const sliceSize of [1, 3]) {
      expect(await summaryOf(discoverInSlices(dataset, { states, after, sliceSize, onSlice() {} }))).toEqual(expected);
    }
  }
  for (const [index, name] of names.entries()) {
    for (const key of [filesOf(name)[0], beside(checksum, name).at(-1)]) {
      expect(relevanceFilter(dataset)(key), key).toBe(true);
      expect(await summaryOf(discover(dataset, { states, keys: [key] })), key).toEqual([expected[index]]);
    }
  }
});
