import { randomUUID } from "node:crypto";
import { beforeAll } from "vitest";
import { describeWithServers, freshBucket, s3 } from "../../../test/support/servers.js";
import { testStoreBehaviour } from "./suite.js";

for (const Status of [undefined, "Enabled", "Suspended"]) {
  describeWithServers(`a bucket whose versioning is ${Status?.toLowerCase() ?? "off"}`, () => {
    let Bucket;
    beforeAll(async () => {
      Bucket = await freshBucket();
      if (Status) await s3.putBucketVersioning({ Bucket, VersioningConfiguration: { Status } });
    });
    testStoreBehaviour("s3", () => `s3://${Bucket}/a prefix+${randomUUID()}`);
  });
}
