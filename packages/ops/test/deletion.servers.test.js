import { afterEach, beforeAll, expect, it, vi } from "vitest";
import { startAwsProxy } from "../../../test/support/aws-proxy.js";
import { describeWithServers, freshBucket, s3 } from "../../../test/support/servers.js";
import { isThorough, sampleOf } from "../../../test/support/thorough.js";
import { openStore } from "#store";
import { openDataset } from "#dataset";
import { Lake } from "../../load/test/lake.js";
import { deletionSuite } from "./deletion-suite.js";
import { erasureSuite } from "./erasure-suite.js";
import { operatedLake, withBadRecord } from "./operated-lake.js";

describeWithServers("in a versioned bucket", () => {
  let Bucket;
  beforeAll(async () => {
    Bucket = await freshBucket({ versioned: true });
  });
  afterEach(() => vi.unstubAllEnvs());
  const inBucket = (settings) => Lake.at(`s3://${Bucket}`, settings);
  sampleOf(() => deletionSuite(inBucket), ["expires what is old"]);
  sampleOf(() => erasureSuite(inBucket), ["leaves no cell"]);

  it.runIf(isThorough)(
    "aborts an erased file's unfinished uploads and no others, and leaves the pruner's policy enough",
    async () => {
      const lake = await operatedLake(inBucket);
      const at = (folder) => openStore(`s3://${Bucket}/${folder}`);
      Object.assign(lake, { input: await at("raw"), output: await at("processed"), archive: await at("archive") });
      lake.settings.archive = { to: lake.archive.location };
      const [{ load }] = await lake.load({ "a.csv": withBadRecord("a"), "refused.csv": "id\n1\n" });
      const [original] = await lake.keys("", lake.archive);
      const keys = [
        `archive/${original}`,
        `processed/_headrace/shop/claims/v1/${load}`,
        `processed/shop/v1/${load}/orders.parquet`,
        "archive/other",
      ];
      for (const Key of keys) {
        const { UploadId } = await s3.createMultipartUpload({ Bucket, Key });
        await s3.uploadPart({ Bucket, Key, UploadId, PartNumber: 1, Body: "secret" });
      }
      await lake.erase(load);
      await lake.erase("refused.csv");
      const uploads = await Promise.all(keys.map((Prefix) => s3.listMultipartUploads({ Bucket, Prefix })));
      expect(uploads.map(({ Uploads = [] }) => Uploads.length)).toEqual([0, 0, 0, 1]);

      const { settings } = await lake.open();
      vi.stubEnv("AWS_ENDPOINT_URL_S3", (await startAwsProxy({ role: "pruner" })).url);
      const asPruner = await openDataset(
        { output: lake.output.location },
        { ...settings, keep: { originalsMs: 1e9, auditMs: 1e9 } },
      );
      await expect(asPruner.input.get("refused.csv")).rejects.toMatchObject({ kind: "denied" });
      expect(await lake.prune({ delete: true }, asPruner)).toEqual([]);
    },
  );
});
