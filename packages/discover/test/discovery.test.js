import { cpSync, renameSync } from "node:fs";
import { join } from "node:path";
import { expect, it } from "vitest";
import { discover } from "#discover";
import { compareKeys } from "#store";
import { batchContract } from "../../load/test/batch-suite.js";
import { csv, freshFolder, Lake, sha256, statuses } from "../../load/test/lake.js";

const newLake = (settings) => Lake.at(freshFolder(), settings);
const statesOf = async (lake) =>
  Object.fromEntries((await lake.discover()).map(({ job, state }) => [job.source.key, state]));

it("shows temporary and unknown names as unmatched, and does not see what is excluded", async () => {
  const lake = await newLake({ include: ["in/**"], exclude: ["**/old/**"] });
  const unmatched = ["in/.a.csv", "in/~a.csv", "in/_x/a.csv", "in/a.csv.TMP", "in/a.part", "in/a.txt", "in/a.zip"];
  const pending = ["in/a.CSV", "in/a_b.jsonl.gz", "in/new\nline.csv"];
  await lake.deliver(Object.fromEntries([...unmatched, ...pending, "in/old/a.csv", "a.csv"].map((key) => [key, ""])));
  expect(await statesOf(lake)).toEqual(
    Object.fromEntries([...unmatched.map((key) => [key, "unmatched"]), ...pending.map((key) => [key, "pending"])]),
  );
});

it.each(["{key}.done", "done/{key}", "ready/{key}.ok"])("waits for the marker %s", async (readyMarker) => {
  const lake = await newLake({ readyMarker });
  await lake.deliver({ "m.csv": "", "m.csv-2.csv": "", [readyMarker.replace("{key}", "m.csv")]: "" });
  expect(await statesOf(lake)).toEqual({ "m.csv": "pending", "m.csv-2.csv": "waiting" });
});

it.each(["{key}.done", "done/{key}"])("does not let an old marker %s release a later version", async (readyMarker) => {
  const dataset = await (await newLake({ readyMarker })).open();
  const marker = readyMarker.replace("{key}", "m.csv");
  async function statesWith(markerTimes) {
    const versionsOf = (key, times) => times.map((at) => ({ key, id: `${at}`, modifiedAt: at, order: at * 1000 }));
    const listing = [...versionsOf("m.csv", [10_000, 60_000]), ...versionsOf(marker, markerTimes)];
    dataset.input.listVersions = () => listing.sort((a, b) => compareKeys(a.key, b.key));
    return (await Array.fromAsync(discover(dataset))).map(({ state, reason }) => reason ?? state);
  }
  expect(await statesWith([11_000])).toEqual(["pending", expect.stringContaining(`${marker} is older than it`)]);
  expect(await statesWith([11_000, 61_000])).toEqual(["pending", "pending"]);
  // Copied along with its file, a marker may land just before it.
  expect(await statesWith([59_000])).toEqual(["pending", "pending"]);
});

it("loads equal bytes twice where the path's captures differ", async () => {
  const lake = await newLake({ contract: { path: "{store}/*.csv" } });
  await lake.deliver({ "1/a.csv": csv("a"), "1/b.csv": csv("a"), "2/a.csv": csv("a"), "a.csv": csv("a") });
  const results = await lake.run();
  expect(statuses(results)).toEqual(["loaded", "duplicate", "loaded", "unmatched"]);
  expect(results[0].load).toBe(sha256(`[[":${sha256(csv("a"))}"],[["store","1"]]]`));
});

it("makes a batch wait when two files fit one table, but takes the newer of a file and its compressed twin", async () => {
  const lake = await newLake({ contract: batchContract({ items: "{batch}/items*.csv" }) });
  await lake.deliver({ "a/orders.csv": "", "a/items1.csv": "", "a/items2.csv": "" });
  await lake.deliver({ "b/orders.csv": "", "b/items.csv.gz": "", "b/items.csv": "" });
  expect(await lake.discover()).toMatchObject([
    { state: "waiting", reason: expect.stringContaining("both a/items1.csv and a/items2.csv") },
    { state: "pending", job: { source: { files: [{ key: "b/orders.csv" }, { key: "b/items.csv" }] } } },
  ]);
});

it.each([{}, batchContract()])("goes on working in a folder that is moved or copied", async (contract) => {
  const lake = await newLake({ contract });
  await lake.deliver({ "mon/orders.csv": csv("a"), "mon/items.csv": csv("a", "a") });
  const loaded = await lake.run();
  const [moved, copied] = [join(freshFolder(), "moved"), join(freshFolder(), "copied")];
  renameSync(lake.root, moved);
  cpSync(moved, copied, { recursive: true, preserveTimestamps: true });
  expect(statuses(await (await Lake.at(moved, { contract })).run())).toEqual(loaded.map(() => "unchanged"));
  const results = await (await Lake.at(copied, { contract })).run();
  expect(results).toMatchObject(loaded.map(({ load }) => ({ status: "duplicate", load })));
});

it("holds a batch whose files lie on both sides of its marker, though its first delivery never loaded", async () => {
  const lake = await Lake.at(freshFolder(), { contract: batchContract(), readyMarker: "{batch}/_READY" });
  // Each delivery is a second after the last, so the second batch is as if copied along with its marker.
  await lake.deliver({ "mon/orders.csv": csv("a"), "mon/items.csv": csv("a"), "mon/_READY": "" });
  await lake.deliver({ "tue/items.csv": csv("t"), "tue/_READY": "", "tue/orders.csv": csv("t") });
  await lake.deliver({ "mon/orders.csv": csv("a", "b") });
  expect(await lake.run()).toMatchObject([
    { status: "waiting", reason: expect.stringContaining("mon/orders.csv came after") },
    { status: "loaded" },
  ]);
  await lake.deliver({ "mon/items.csv": csv("b"), "mon/_READY": "" });
  await lake.run();
  expect(await lake.ids("items")).toEqual(["b", "t"]);
});
