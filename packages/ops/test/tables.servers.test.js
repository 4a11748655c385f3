import { afterEach, beforeAll, expect, it, vi } from "vitest";
import { openDataset } from "#dataset";
import { openStore } from "#store";
import { deltaQuery, deltaWrite } from "../../../test/support/delta-rs.js";
import { startAwsProxy } from "../../../test/support/aws-proxy.js";
import { describeWithServers, freshBucket, s3 } from "../../../test/support/servers.js";
import { isThorough } from "../../../test/support/thorough.js";
import { csv, freshFolder, Lake } from "../../load/test/lake.js";
import { changes, logKey, MERGE, ORDERS, publishedLake } from "./published-lake.js";
import { tableErasureSuite } from "./table-erasure-suite.js";

describeWithServers("the upkeep of tables", () => {
  let Bucket;
  beforeAll(async () => {
    Bucket = await freshBucket({ versioned: true });
  });
  afterEach(() => vi.unstubAllEnvs());
  const inBucket = (settings) => Lake.at(`s3://${Bucket}`, settings);
  tableErasureSuite(inBucket);

  it.runIf(isThorough)(
    "aborts a table's unfinished uploads in an erasure, and cleans up under the pruner's policy",
    async () => {
      const lake = await publishedLake(inBucket, { contract: MERGE });
      lake.output = await openStore(`s3://${Bucket}/processed`);
      async function startUpload(version) {
        const Key = `processed/${ORDERS}/part-000000000${version}-${crypto.randomUUID()}.parquet`;
        await s3.createMultipartUpload({ Bucket, Key });
        return async () => (await s3.listMultipartUploads({ Bucket, Prefix: Key })).Uploads?.length ?? 0;
      }
      await lake.load({ "a.csv": changes("secret,1,U") });
      await lake.add({ "b.csv": changes("a,1,U", "b,1,D") });
      const countErased = await startUpload(1);
      await lake.erase("a.csv");
      expect(await countErased()).toBe(0);
      await lake.add({ "c.csv": changes("a,2,U", "b,2,U") });
      await lake.advanceTo(20);
      const countAbandoned = await startUpload(2);

      const { settings } = await lake.open();
      vi.stubEnv("AWS_ENDPOINT_URL_S3", (await startAwsProxy({ role: "pruner" })).url);
      const keep = { ...settings.keep, tablesMs: -60_000 };
      const asPruner = await openDataset({ output: lake.output.location }, { ...settings, keep });
      const { store } = asPruner.ledger;
      const deleted = await lake.prune({ delete: true }, asPruner);
      expect(deleted.map(({ what }) => what).join(" ")).toBe("table_file checkpoint checkpoint unfinished table_file");
      expect([await lake.prune({}, asPruner), await countAbandoned()]).toEqual([[], 0]);
      await expect(store.get((await lake.keys(`${ORDERS}/part-`))[0])).rejects.toMatchObject({ kind: "denied" });
      await expect(store.delete(await store.stat(logKey(0)))).rejects.toMatchObject({ kind: "denied" });
    },
  );

  it("gives delta-rs the right rows after its own writes and a lost commit are repaired", async () => {
    const lake = await publishedLake((settings) => Lake.at(freshFolder(), settings));
    await lake.add({ "a.csv": csv("a") });
    await lake.add({ "b.csv": csv("b") });
    const t = lake.output.url(ORDERS);
    const ids = async (options) =>
      (await deltaQuery({ t }, "SELECT id FROM t ORDER BY id", options)).map(({ id }) => id);
    await deltaWrite(t, "append", "checkpoint", "append");
    await lake.remove(logKey(0));
    expect(await lake.verifyTables({ repair: true })).toEqual(["repaired orders: foreign_commit log"]);
    expect(await ids()).toEqual(["a", "b"]);
    await expect(ids({ version: 2 })).rejects.toThrow("rows-of-a-lost-commit");
    for (const key of await lake.keys(`${ORDERS}/_delta_log/`)) if (!key.endsWith(".json")) await lake.remove(key);
    expect(await ids()).toEqual(["a", "b"]);
  });
});
