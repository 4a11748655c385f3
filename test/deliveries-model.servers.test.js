import { test } from "vitest";
import { Lake } from "../packages/load/test/lake.js";
import { checkAgainstModel } from "./model/play.js";
import { describeWithServers, freshBucket } from "./support/servers.js";

describeWithServers("in a versioned bucket", () => {
  test("any sequence of deliveries and commands leaves the rows that the model has", async () => {
    const root = `s3://${await freshBucket({ versioned: true })}`;
    // The bucket's times are whole seconds, which would not order the snapshots of different keys.
    await checkAgainstModel((settings) => Lake.at(root, settings), { rules: [null, "append", "replace"], runs: 2 });
  });
});
