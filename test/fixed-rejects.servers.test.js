import { fixedRejectsSuite } from "./fixed-rejects-suite.js";
import { bucketFleetDriver } from "./support/fleet-driver.js";
import { describeWithServers } from "./support/servers.js";

describeWithServers("with two workers on a versioned bucket", () => {
  fixedRejectsSuite(bucketFleetDriver);
});
