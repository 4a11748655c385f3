import { beforeAll } from "vitest";
import { describeWithServers, freshBucket } from "../../../test/support/servers.js";
import { sampleOf } from "../../../test/support/thorough.js";
import { Lake } from "../../load/test/lake.js";
import { zipSuite } from "./zip-suite.js";

describeWithServers("on MinIO", () => {
  let bucket;
  beforeAll(async () => {
    bucket = `s3://${await freshBucket({ versioned: true })}`;
  });

  sampleOf(() => zipSuite((settings) => Lake.at(bucket, settings)), ["is archived"]);
});
