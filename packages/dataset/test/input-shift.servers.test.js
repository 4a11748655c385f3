import { describeWithServers, freshBucket } from "../../../test/support/servers.js";
import { sampleOf } from "../../../test/support/thorough.js";
import { Lake } from "../../load/test/lake.js";
import { inputShiftSuite } from "./input-shift-suite.js";

describeWithServers("a changed input in a versioned bucket", () => {
  let bucket;
  const newLake = async (settings) => Lake.at(`s3://${(bucket ??= await freshBucket({ versioned: true }))}`, settings);
  sampleOf(() => inputShiftSuite(newLake), ["recorded: true", "have been archived"]);
});
