import { beforeAll } from "vitest";
import { describeWithServers, freshBucket } from "../../../test/support/servers.js";
import { Lake } from "../../load/test/lake.js";
import { deletionSuite } from "./deletion-suite.js";

describeWithServers("in a versioned bucket", () => {
  let bucket;
  beforeAll(async () => {
    bucket = await freshBucket({ versioned: true });
  });
  deletionSuite((settings) => Lake.at(`s3://${bucket}`, settings));
});
