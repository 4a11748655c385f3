import { execFile } from "node:child_process";
import { join } from "node:path";
import { promisify } from "node:util";
import { expect, test } from "vitest";
import { readConfig } from "#contract/parse";
import { describeWithServers, redisUrl, s3Env } from "./support/servers.js";
import { isThorough } from "./support/thorough.js";

const ROOT = join(import.meta.dirname, "..");

describeWithServers("npm run demo:fleet", () => {
  // Every run has other tests of the examples, and of a fleet on MinIO.
  test.runIf(isThorough)("publishes every table of the examples", async () => {
    const env = {
      ...process.env,
      HEADRACE_TEST_REDIS_URL: redisUrl,
      HEADRACE_TEST_S3_ENDPOINT: s3Env.AWS_ENDPOINT_URL_S3,
      HEADRACE_TEST_S3_ACCESS_KEY: s3Env.AWS_ACCESS_KEY_ID,
      HEADRACE_TEST_S3_SECRET_KEY: s3Env.AWS_SECRET_ACCESS_KEY,
    };
    const { stdout } = await promisify(execFile)(process.execPath, [join(ROOT, "scripts/demo-fleet.js")], { env });
    const { datasets } = await readConfig(join(ROOT, "examples/headrace.yaml"), {});
    const tables = datasets.flatMap(({ name, contractFile: { contract } }) =>
      contract.tables.map((table) => `${name}/tables/${table.name}`),
    );
    const withRows = stdout.matchAll(/ [1-9][\d,]* +s3:\S+\/processed\/(\w+\/tables\/\w+)$/gm);
    expect(Array.from(withRows, ([, table]) => table)).toEqual(tables);
  });
});
