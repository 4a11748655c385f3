import { beforeAll, expect, it } from "vitest";
import { describeWithServers, freshBucket } from "../../../test/support/servers.js";
import { sampleOf } from "../../../test/support/thorough.js";
import { csv, intercepted, Lake, loader } from "../../load/test/lake.js";
import { publish } from "../../publish/test/story-player.js";
import { currentSuite, select } from "./current-suite.js";

describeWithServers("on MinIO", () => {
  let bucket;
  beforeAll(async () => {
    bucket = `s3://${await freshBucket({ versioned: true })}`;
  });

  sampleOf(() => currentSuite((settings) => Lake.at(bucket, settings)), []);

  it("downloads only the files that a query needs, and each of them once", async () => {
    const lake = await Lake.at(bucket, { contract: { max_bad: 1 } });
    await lake.deliver({ "a.csv": `${csv("a")}x,bad\n`, "b.csv": csv("b") });
    await lake.run();
    await publish(await lake.open());
    const keys = [];
    const dataset = await lake.open({}, (store) => intercepted(store, ({ key, send }) => keys.push(key) && send()));
    const countDownloads = () => keys.splice(0).filter((key) => key.endsWith(".parquet")).length;
    expect(await select(dataset, "DESCRIBE orders")).toHaveLength(4);
    expect(countDownloads()).toBe(0);
    expect(await select(dataset, "FROM orders WHERE id = 'b'; SELECT id FROM orders WHERE id > 'a'")).toEqual(["b"]);
    expect(countDownloads()).toBe(1);
    expect(await select(dataset, "SELECT key, value FROM audit JOIN loads USING (load)")).toEqual(["a.csv bad"]);
  });

  it("shows a key's last version, though it finished first", async () => {
    const lake = await Lake.at(bucket, { contract: { delivery: "replace" } });
    for (const id of ["a", "b", "c"]) await lake.deliver({ "a.csv": csv(id) });
    const dataset = await lake.open();
    for (const found of (await lake.discover(dataset)).reverse()) await loader.settle(dataset, found);
    expect(await select(dataset)).toEqual(["c"]);
  });
});
