import { describeWithServers, freshBucket } from "../../../test/support/servers.js";
import { Lake } from "../../load/test/lake.js";
import { parquetSuite } from "./parquet-suite.js";

describeWithServers("on MinIO", () => {
  parquetSuite(async (settings) => Lake.at(`s3://${await freshBucket({ versioned: true })}`, settings));
});
