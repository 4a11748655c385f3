// An erasure leaves nothing in any table's files, old versions, log or cache. On every back end.
import { expect, it } from "vitest";
import { Publisher } from "#publish";
import { csv, intercepted } from "../../load/test/lake.js";
import { changes, logKey, MERGE, ORDERS, publishedLake } from "./published-lake.js";

export function tableErasureSuite(newLake) {
  it("erases a merge's winners, overridden rows and deletes, from files, commits, checkpoints and the cache", async () => {
    const lake = await publishedLake(newLake, { contract: MERGE });
    await lake.load({ "a.csv": changes("a,1,U", "b,1,U") });
    const load = await lake.add({ "b.csv": changes("a,2,secret", "b,2,D", "c,1,secret2", "secret,1,D") });
    await lake.advanceTo(10);
    await lake.add({ "c.csv": changes("c,2,U") });
    const holders = (await lake.findSecrets()).join();
    for (const place of ["orders/part-", "deletes/part-", "0.json", "checkpoint", "cache/tables"]) {
      expect(holders).toContain(place);
    }

    const plan = await lake.planErasure(load);
    const tablesIn = (deletions) => deletions.flatMap(({ what, url }) => (what === "delta_table" ? url : []));
    expect(tablesIn(plan.deletions)).toHaveLength(3);
    expect(tablesIn(await lake.carryOut(plan))).toEqual(tablesIn(plan.deletions));
    expect([await lake.findSecrets(), await lake.rows(["id", "qty"])]).toEqual([[], ["a,1", "b,1", "c,2"]]);
    expect([await lake.verifyTables(), await lake.prune()]).toEqual([[], []]);
  });
}

export function folderTableErasureSuite(newLake) {
  async function lakeWithSecret(settings) {
    const lake = await publishedLake(newLake, settings);
    const load = await lake.add({ "a.csv": csv("secret") });
    await lake.add({ "b.csv": csv("b") });
    return { lake, load };
  }

  it("erases a load that was retracted long ago, from a retired table, under publish: false", async () => {
    const { lake, load } = await lakeWithSecret();
    await lake.retract(load);
    await lake.publish();
    lake.contract = { version: 2, tables: { sales: { columns: { id: "string" } } } };
    await lake.add({});
    lake.settings.publish = false;
    await lake.erase(load);
    expect([await lake.findSecrets(), await lake.rows()]).toEqual([[], []]);
  });

  it("publishes under publish: false only if there are tables, and spares their history for a quarantined file", async () => {
    const { lake, load } = await lakeWithSecret();
    await lake.load({ "refused.csv": "id\n1\n" });
    expect((await lake.erase("refused.csv")).map(({ what }) => what)).not.toContain("delta_table");
    lake.settings.publish = false;
    await lake.erase(load);
    expect([await lake.findSecrets(), await lake.rows()]).toEqual([[], ["b"]]);

    const unpublished = await publishedLake(newLake, { publish: false });
    await unpublished.erase((await unpublished.load({ "a.csv": csv("secret") }))[0].load);
    expect([await unpublished.keys("shop/"), await unpublished.prune()]).toEqual([[], []]);
  });

  it("is finished by a rerun or by prune, wherever it was cut off", async () => {
    for (let write = 2; ; write++) {
      const { lake, load } = await lakeWithSecret();
      const { dataset, died } = await lake.dyingAtWrite(write);
      await lake.erase(load, dataset).catch((error) => expect(error.message).toContain("died"));
      if (!died()) return expect(write).toBeGreaterThan(15);
      await (write % 2 === 0 ? lake.prune({ delete: true }) : lake.erase(load));
      expect([await lake.findSecrets(), await lake.rows(), await lake.prune()]).toEqual([[], ["b"], []]);
    }
  });

  it.for([
    ["another load is damaged", (lake, other) => lake.remove(`shop/v1/${other}/orders`)],
    ["a commit is another engine's", (lake) => lake.output.create(logKey(2), Buffer.from('{"commitInfo":{}}\n'))],
  ])("says what is left while %s, and prune finishes after a repair", async ([, block]) => {
    const { lake, load } = await lakeWithSecret();
    await block(lake, (await lake.load({ "c.csv": csv("c") })).at(-1).load);
    const warning = new RegExp(`NOT FINISHED.*Readers of \\S+${ORDERS} may still see.*verify --repair`, "s");
    await expect(lake.erase(load)).rejects.toThrow(warning);
    await expect(lake.prune({ delete: true })).rejects.toThrow(warning);
    const errors = (await lake.repair()).map(({ table, error }) => `${table} ${error?.code}`);
    expect(errors).toContain("orders erasure_unfinished");
    await lake.prune({ delete: true });
    expect([await lake.findSecrets(), await lake.rows(), await lake.verifyTables()]).toEqual([[], ["b", "c"], []]);
  });

  it.for([
    ["orphan", `${ORDERS}/part-`, "orders/part-"],
    ["checkpoint", logKey(10, "checkpoint"), "checkpoint"],
    ["cache", "_headrace/shop/cache/tables", "cache/tables"],
  ])("leaves prune to delete the %s that a paused publisher writes later", async ([what, start, holder]) => {
    const lake = await publishedLake(newLake, { contract: MERGE });
    const load = await lake.add({ "a.csv": changes("a,1,U", "secret,1,U") });
    await lake.advanceTo(9);
    await lake.load({ "b.csv": changes("a,2,U") });
    const publisher = await lake.pausedPublisher(({ key }) => key.startsWith(start), { dies: true });
    await lake.erase(load);
    await publisher.wake();
    expect(await lake.findSecrets()).toEqual([expect.stringContaining(holder)]);
    expect(await lake.prune({ delete: true })).toContainEqual(expect.objectContaining({ what, why: "erased" }));
    expect([await lake.findSecrets(), await lake.rows(), await lake.verifyTables()]).toEqual([[], ["a"], []]);
  });

  it("is not undone by a long-running publisher, which remembers the tables' statistics", async () => {
    const { lake, load } = await lakeWithSecret();
    const publisher = new Publisher(await lake.open());
    await publisher.publish({ emit: () => {} });
    await lake.erase(load);
    await publisher.publish({ emit: () => {} });
    expect([await lake.findSecrets(), await lake.keys("_headrace/shop/cache/tables")]).toEqual([
      [],
      [expect.anything()],
    ]);
  });

  it("reads no commit before the checkpoint in a later prune", async () => {
    const { lake, load } = await lakeWithSecret();
    await lake.advanceTo(10);
    await lake.erase(load);
    const read = [];
    const watch = (request) => (request.method === "get" && read.push(request.key), request.send());
    expect(await lake.prune({ delete: true }, await lake.open({}, (store) => intercepted(store, watch)))).toEqual([]);
    expect(read.filter((key) => key.startsWith(ORDERS) && key.endsWith(".json"))).toEqual([logKey(11)]);
  });

  it("deletes a load's file although a link to it is made meanwhile", async () => {
    const lake = await publishedLake(newLake, { publish: false });
    const [{ load }] = await lake.load({ "a.csv": csv("secret") });
    const file = `shop/v1/${load}/orders.parquet`;
    const link = async ({ method, key, send }) => {
      if (method === "delete" && key.endsWith("_SUCCESS")) await lake.output.copy(file, "link");
      return send();
    };
    await lake.erase(load, await lake.open({}, (store) => intercepted(store, link)));
    expect(await lake.findSecrets()).toEqual(["link"]);
  });
}
