// Parent and child files, on every back end.
import { expect, it } from "vitest";
import { csv, dyingAt, loader, statuses } from "./lake.js";

const columns = { id: "string", qty: "int32" };
export function batchContract({ orders = "{batch}/orders.csv", items = "{batch}/items.csv", optional = false } = {}) {
  return {
    tables: {
      orders: { file: orders, key: ["id"], columns },
      items: { file: items, optional, references: { id: "orders.id" }, columns },
    },
  };
}

export function batchSuite(newLake) {
  it("waits for every file, loads them as one, and knows the same files under another batch's name", async () => {
    const lake = await newLake({ contract: batchContract() });
    await lake.deliver({ "mon/orders.csv": csv("a"), "mon/notes.csv": "" });
    expect(await lake.run()).toMatchObject([
      { status: "unmatched" },
      { status: "waiting", reason: "its batch lacks mon/items.csv" },
    ]);
    await lake.deliver({ "mon/items.csv": csv("a", "a"), "tue/orders.csv": csv("a"), "tue/items.csv": csv("a", "a") });
    expect(await lake.run()).toMatchObject([{}, { status: "loaded", counts: { loaded: 3 } }, { status: "duplicate" }]);
    expect([await lake.ids(), await lake.ids("items")]).toEqual([["a"], ["a", "a"]]);
  });

  it("never pairs the new files of a batch with its old ones", async () => {
    const lake = await newLake({ contract: batchContract({ orders: "o_{batch}.csv", items: "o_items_{batch}.csv" }) });
    lake.clock = Math.floor(Date.now() / 1000) - 60;
    await lake.deliver({ "o_7.csv": csv("a"), "o_items_7.csv": csv("a") });
    const [first] = await lake.discover();
    await lake.deliver({ "o_items_7.csv": csv("a", "a") });
    await lake.run();
    await lake.deliver({ "o_7.csv": csv("a", "b") });
    const [half] = await lake.discover();
    expect(half).toMatchObject({ state: "waiting", reason: expect.stringContaining("a newer o_items_7.csv") });
    // Nor does a job that was enqueued before the batch's first load was known.
    expect(await loader.load(await lake.open(), half.job)).toMatchObject({ status: "waiting" });
    expect(await loader.load(await lake.open(), first.job)).toMatchObject({ status: "unmatched" });
    await lake.deliver({ "o_items_7.csv": csv("b") });
    expect(await lake.run()).toMatchObject([{ status: "loaded", counts: { loaded: 3 } }]);
  });

  it("loads a corrected batch whose files have kept older times", async () => {
    const lake = await newLake({ contract: batchContract() });
    for (const id of ["a", "b"]) {
      await lake.deliver({ "mon/orders.csv": csv(id), "mon/items.csv": csv(id) });
      expect(statuses(await lake.run())).toEqual(["loaded"]);
      lake.clock -= 7200;
    }
  });

  it("takes a marker's word for an absent optional file, and a newer marker's for a corrected one", async () => {
    const lake = await newLake({ contract: batchContract({ optional: true }), readyMarker: "{batch}/_READY" });
    lake.clock = Math.floor(Date.now() / 1000) - 60;
    await lake.deliver({ "mon/orders.csv": csv("a") });
    expect(await lake.run()).toMatchObject([{ status: "waiting", reason: "its marker mon/_READY is missing" }]);
    await lake.deliver({ "mon/_READY": "" });
    expect(statuses(await lake.run())).toEqual(["loaded"]);
    await lake.deliver({ "mon/items.csv": csv("a") });
    expect(statuses(await lake.run())).toEqual(["waiting"]);
    await lake.deliver({ "mon/_READY": "" });
    expect(statuses(await lake.run())).toEqual(["loaded"]);
    expect(await lake.ids("items")).toEqual(["a"]);
  });

  it("finishes a half-archived batch from its receipt, and never loads a version that this uncovers", async () => {
    const lake = await newLake({ contract: batchContract(), archive: true });
    await lake.deliver({ "mon/orders.csv": csv("old"), "mon/items.csv": csv("old") });
    await lake.deliver({ "mon/orders.csv": csv("a"), "mon/items.csv": csv("a") });
    const dataset = await dyingAt(lake, ({ method, key }) => method === "delete" && key === "mon/items.csv");
    expect(statuses(await lake.run({ dataset }))).toEqual(["failed"]);
    expect((await lake.run())[0].status).toBe("unchanged");
    expect(statuses(await lake.run()).filter((status) => status !== "unmatched")).toEqual([]);
    expect(await lake.keys("", lake.archive)).toHaveLength(2);
    expect(await lake.ids()).toEqual(["a"]);
  });
}
