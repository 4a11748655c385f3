import { bucketFleetDriver } from "./support/fleet-driver.js";
import { describeWithServers } from "./support/servers.js";
import { sampleOf } from "./support/thorough.js";
import { workbooksSuite } from "./workbooks-suite.js";

describeWithServers("with two workers on a versioned bucket", () => {
  sampleOf(() => workbooksSuite(bucketFleetDriver), []);
});
