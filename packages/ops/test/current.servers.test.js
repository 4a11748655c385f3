import { beforeAll, expect, it } from "vitest";
import { describeWithServers, freshBucket } from "../../../test/support/servers.js";
import { csv, Lake, loader } from "../../load/test/lake.js";
import { currentSuite, select } from "./current-suite.js";

describeWithServers("on MinIO", () => {
  let bucket;
  beforeAll(async () => {
    bucket = `s3://${await freshBucket({ versioned: true })}`;
  });

  currentSuite((settings) => Lake.at(bucket, settings));

  it("shows a key's last version, though it finished first", async () => {
    const lake = await Lake.at(bucket, { contract: { delivery: "replace" } });
    for (const id of ["a", "b", "c"]) await lake.deliver({ "a.csv": csv(id) });
    const dataset = await lake.open();
    for (const found of (await lake.discover(dataset)).reverse()) await loader.settle(dataset, found);
    expect(await select(dataset)).toEqual(["c"]);
  });
});
