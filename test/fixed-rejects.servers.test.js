import { fixedRejectsSuite } from "./fixed-rejects-suite.js";
import { bucketFleetDriver } from "./support/fleet-driver.js";
import { describeWithServers } from "./support/servers.js";
import { sampleOf } from "./support/thorough.js";

describeWithServers("with two workers on a versioned bucket", () => {
  // parquet.servers.test.js loads fixed rejects from a bucket in every run.
  sampleOf(() => fixedRejectsSuite(bucketFleetDriver), []);
});
