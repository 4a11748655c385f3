import fs from "node:fs";
import { expect, test } from "vitest";
import { listVersions } from "./chaos/check-bucket.js";
import { startAwsProxy } from "./support/aws-proxy.js";
import { faults } from "./support/faulty-proxy.js";
import { headrace, workspace } from "./support/headrace.js";
import { connectRedis, describeWithServers, freshBucket, privateRedis, s3, startS3Proxy } from "./support/servers.js";
import { ticketsContract, ticketsCsv, ticketsProject } from "./support/tickets.js";

const failedChecks = ({ lines }) =>
  Object.fromEntries(lines.filter(({ status }) => status === "failed").map(({ check, message }) => [check, message]));

/**
 * Sets up a dataset with an archive in a bucket. `runDoctor()` runs the command through a proxy, and asserts that it
 * left nothing in the bucket or in Redis. With a `role`, the proxy applies that policy by Amazon S3's rules.
 */
async function setUpFleet({ versioned, role }) {
  const [Bucket, { url }] = await Promise.all([freshBucket({ versioned }), privateRedis()]);
  const proxy = await (role ? startAwsProxy({ role }) : startS3Proxy());
  const redis = connectRedis(url);
  await s3.putObject({ Bucket, Key: "raw/a.csv", Body: ticketsCsv([1]) });
  const datasets = [
    { contract: "tickets.yaml", input: `s3://${Bucket}/raw`, archive: { to: `s3://${Bucket}/archive` } },
  ];
  const { folder } = workspace(ticketsProject({ output: `s3://${Bucket}/processed`, queue: { url }, datasets }));
  async function runDoctor(flags = [], { env } = proxy) {
    const result = await headrace(["doctor", "--json", ...flags], { cwd: folder, env });
    expect((await listVersions(s3, Bucket, "")).map(({ Key }) => Key)).toEqual(["raw/a.csv"]);
    expect(await redis.dbsize()).toBe(0);
    return result;
  }
  return { runDoctor, proxy, redis };
}

describeWithServers("doctor", () => {
  test("passes a healthy fleet, and names each missing S3 permission", async () => {
    const { runDoctor, proxy } = await setUpFleet({ versioned: true, role: "worker" });
    const healthy = await runDoctor();
    expect(healthy.lines.map(({ check, status }) => `${check} ${status}`)).toEqual([
      "input ok",
      "output ok",
      "contract ok",
      "archive ok",
      "tables skipped",
      "duckdb ok",
      "scratch ok",
      "redis ok",
    ]);
    expect(healthy.code).toBe(0);

    const denied = [/^GET .*\/raw\/a/, /^DELETE .*\/claims\//, /^PUT .*\/archive\//];
    const when = ({ method, path }) => denied.some((pattern) => pattern.test(`${method} ${path}`));
    proxy.inject(faults.error(403, "AccessDenied"), { when, times: Infinity });
    expect(failedChecks(await runDoctor())).toEqual({
      input: expect.stringContaining("s3:GetObject"),
      output: expect.stringContaining("s3:DeleteObject"),
      archive: expect.stringContaining("s3:PutObject"),
    });
  });

  test("passes a publisher's credentials as a publisher's, and fails a worker's", async () => {
    const { runDoctor } = await setUpFleet({ versioned: true, role: "publisher" });
    const flags = ["--role", "publisher", "--no-queue"];
    const { lines } = await runDoctor(flags);
    expect(lines.map(({ check, status }) => `${check} ${status}`)).toEqual(["tables ok", "duckdb ok", "scratch ok"]);
    expect(failedChecks(await runDoctor(flags, await startAwsProxy({ role: "worker" })))).toEqual({
      tables: expect.stringMatching(/_delta_log.* explicit deny/),
    });
  });

  test("reports a store that ignores conditional writes, an unversioned bucket, and a Redis that evicts", async () => {
    const { runDoctor, proxy, redis } = await setUpFleet({ versioned: false });
    await redis.config("SET", "maxmemory-policy", "allkeys-lru");
    const ignoreCondition = async ({ forward, reply }) => {
      const response = await forward();
      reply(response.status === 412 ? { status: 200, headers: { etag: '"again"' }, body: "" } : response);
    };
    proxy.inject(ignoreCondition, { when: ({ method }) => method === "PUT", times: Infinity });
    const result = await runDoctor();
    expect(failedChecks(result)).toEqual({
      output: expect.stringContaining("ignores If-None-Match"),
      archive: expect.stringContaining("Turn on the bucket's versioning"),
      redis: expect.stringContaining("Set it to noeviction"),
    });
    expect(result.code).toBe(1);
  });
});

test("doctor creates nothing in a folder, and reports a contract change that the next run would refuse", async () => {
  const { headrace, write, folder } = workspace({ ...ticketsProject(), "in/a.csv": ticketsCsv([1]) });
  const before = fs.readdirSync(folder, { recursive: true });
  expect(await headrace("doctor", "--no-queue")).toMatchObject({
    code: 0,
    stdout: expect.stringContaining("All is well"),
  });
  expect(fs.readdirSync(folder, { recursive: true })).toEqual(before);

  await headrace("run");
  const changes = [
    [{ max_bad: 1 }, "`revision: 1`"],
    [{ revision: 1 }, "`version: 2`"],
  ];
  for (const [topLevelKeys, advice] of changes) {
    write({ "tickets.yaml": { ...ticketsContract(topLevelKeys), tables: { tickets: { columns: { id: "string" } } } } });
    const failures = failedChecks(await headrace("doctor", "--no-queue", "--json"));
    expect(failures).toEqual({ contract: expect.stringContaining(advice) });
  }
});
