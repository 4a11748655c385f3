import { describeWithServers, freshBucket } from "../../../test/support/servers.js";
import { isThorough } from "../../../test/support/thorough.js";
import { testDeltaLog } from "./delta-suite.js";

for (const versioned of isThorough ? [false, true] : [true]) {
  describeWithServers(`in a bucket ${versioned ? "with" : "without"} versioning`, () => {
    testDeltaLog(async () => `s3://${await freshBucket({ versioned })}/output`);
  });
}
