import { hash } from "node:crypto";
import { beforeAll, expect, test } from "vitest";
import { Lake } from "../packages/load/test/lake.js";
import { zipSuite } from "../packages/ops/test/zip-suite.js";
import { startConsole } from "./support/console.js";
import { csv, openFeeds, resultOf } from "./support/feeds.js";
import { bucketFleetDriver } from "./support/fleet-driver.js";
import { describeWithServers, freshBucket } from "./support/servers.js";
import { isThorough, sampleOf } from "./support/thorough.js";
import { makeZip } from "./support/zip.js";

describeWithServers("zips on MinIO", () => {
  let bucket;
  beforeAll(async () => {
    bucket = `s3://${await freshBucket({ versioned: true })}`;
  });

  sampleOf(() => zipSuite((settings) => Lake.at(bucket, settings)), []);

  test.runIf(isThorough)("a fleet loads and archives a zip, and the console explains one that is refused", async () => {
    const settings = { archive: true, checksum: "{key}.sha256" };
    const feeds = await openFeeds(bucketFleetDriver, { sales: { zip: true, settings } });
    const withChecksum = (name, bytes) => ({ [name]: bytes, [`${name}.sha256`]: hash("sha256", bytes) });
    const results = await feeds.load({
      ...withChecksum("sales/good.zip", makeZip({ "1.csv": csv("a1"), "2.csv": "amount;id\n2;b\n" })),
      ...withChecksum("sales/bad.zip", makeZip({ "1.csv": csv("c300"), "2.csv": "amount;id\n400;d\n" })),
    });
    await feeds.expectRows({ sales: "a1 b2" });
    const { id, problems } = resultOf(results, "sales/bad.zip");
    expect(problems.map(({ member }) => member)).toEqual(["1.csv", "2.csv"]);

    const { api } = await startConsole(feeds);
    const letter = await api(`/dead-letters/${id}`);
    expect(letter.problems.map(({ excerpt }) => [excerpt.member, excerpt.marked])).toEqual([
      ["1.csv", "300"],
      ["2.csv", "400"],
    ]);
    expect(await api(`/datasets/sales/rejects/files?of=${id}`)).toMatchObject({
      1: { member: "2.csv", format: "csv" },
    });
    expect((await api(`/datasets/sales/rejects?of=${id}&member=2.csv`)).text).toContain(";400;d");

    feeds.revise({ sales: { version: 2, zip: { members: "2.csv" } } });
    await feeds.json("backfill");
    await feeds.expectRows({ sales: "b2" });
  });
});
