import { test } from "vitest";
import { freshFolder, Lake } from "../packages/load/test/lake.js";
import { expectInDeltaRs } from "../packages/publish/test/delta-rs-judge.js";
import { checkAgainstModel } from "./model/play.js";
import { describeWithServers, freshBucket } from "./support/servers.js";
import { isThorough } from "./support/thorough.js";

describeWithServers("any sequence of deliveries and commands leaves the rows that the model has", () => {
  test.runIf(isThorough)("in a versioned bucket", async () => {
    const root = `s3://${await freshBucket({ versioned: true })}`;
    // The bucket's times are whole seconds, which would not order the snapshots or the merged files of different keys.
    await checkAgainstModel((settings) => Lake.at(root, settings), {
      rules: [null, "append", "replace"],
      runs: 4,
      // A pass costs MinIO seconds, so these games publish only at their end.
      passes: ["skip"],
      judge: expectInDeltaRs,
    });
  });

  test.runIf(isThorough)("in every version of a merge's tables, as delta-rs reads them", () =>
    checkAgainstModel((settings) => Lake.at(freshFolder(), settings), {
      rules: ["merge"],
      runs: 4,
      judge: expectInDeltaRs,
    }),
  );
});
