import { randomUUID } from "node:crypto";
import { openStore } from "#store";
import { describeWithServers, freshBucket } from "../../../test/support/servers.js";
import { sampleOf } from "../../../test/support/thorough.js";
import { indexSuite } from "./index-suite.js";

describeWithServers("the index in a versioned bucket", () => {
  let bucket;
  const newStore = async () => openStore(`s3://${await (bucket ??= freshBucket({ versioned: true }))}/${randomUUID()}`);
  sampleOf(() => indexSuite(newStore, { thorough: false }), ["any write of a fold"]);
});
