// Loading, pruning and erasing under Amazon S3's rules, in the kinds of bucket that test/kubernetes does not use.
import { afterEach, expect, it, vi } from "vitest";
import { checkStores, openDataset } from "#dataset";
import { openStore, StoreError } from "#store";
import { startAwsProxy } from "../../../test/support/aws-proxy.js";
import { describeWithServers, freshBucket, s3, s3Env } from "../../../test/support/servers.js";
import { isThorough } from "../../../test/support/thorough.js";
import { csv, freshFolder, intercepted, Lake, statuses } from "../../load/test/lake.js";
import { withBadRecord } from "./operated-lake.js";
import { publishedLake } from "./published-lake.js";

/** Only the output is in the bucket, where the policies expect it. Stores that are opened later use the proxy. */
async function lakeWithOutputIn(Bucket, proxyOptions, settings) {
  const lake = await publishedLake((own) => Lake.at(freshFolder(), own), settings);
  lake.output = await openStore(`s3://${Bucket}/processed`);
  const aws = await startAwsProxy(proxyOptions);
  vi.stubEnv("AWS_ENDPOINT_URL_S3", aws.url);
  return { lake, aws };
}

const lockAudits = (store) =>
  intercepted(store, ({ method, key, send }) =>
    method === "delete" && key.startsWith("_audit/") ? Promise.reject(new StoreError("locked", "Locked.")) : send(),
  );

describeWithServers("under Amazon S3's rules", () => {
  afterEach(() => vi.unstubAllEnvs());

  // The store's own tests delete as the pruner, and while versioning is suspended, on every run.
  it.runIf(isThorough)("loads, prunes as the pruner and erases while versioning is suspended", async () => {
    const Bucket = await freshBucket();
    await s3.putBucketVersioning({ Bucket, VersioningConfiguration: { Status: "Suspended" } });
    const { lake, aws } = await lakeWithOutputIn(Bucket, {}, { publish: false });
    const [{ load }] = await lake.load({ "a.csv": withBadRecord("a") });

    lake.expireAll();
    const { settings } = await lake.open();
    const pruner = await startAwsProxy({ role: "pruner" });
    vi.stubEnv("AWS_ENDPOINT_URL_S3", pruner.url);
    const asPruner = await openDataset({ output: lake.output.location }, settings);
    expect(await lake.prune({ delete: true }, asPruner)).toMatchObject([{ what: "audit", deleted: true }]);
    expect(pruner.denied).toEqual([]);

    vi.stubEnv("AWS_ENDPOINT_URL_S3", aws.url);
    await lake.erase(load);
    expect(await lake.storedData()).toEqual([]);
  });

  it("loads exactly once under Object Lock, and calls no erasure done until the locks have ended", async () => {
    const { lake, aws } = await lakeWithOutputIn(await freshBucket({ versioned: true }), { isLocked: true });
    const results = await lake.load({ "a.csv": csv("secret") });
    expect(statuses(results)).toEqual(["loaded"]);
    await lake.publish();
    expect(await lake.rows()).toEqual(["secret"]);
    for (const folder of ["claims", "index/inbox"]) expect(await lake.keys(`_headrace/shop/${folder}/`)).toEqual([]);

    const unfinished = /THE ERASURE IS NOT FINISHED.*Object Lock/s;
    await expect(lake.erase(results[0].load)).rejects.toThrow(unfinished);
    expect([await lake.rows(), await lake.keys("shop/v1/")]).toEqual([[], []]);
    await expect(lake.prune({ delete: true })).rejects.toThrow(unfinished);

    // The locks end, except on what is written later.
    for await (const { id } of lake.output.listVersions("", { includeDeleted: true })) aws.unlocked.add(id);
    for (const text of ["{}", "{ }"])
      await lake.output.replace("shop/loads/_delta_log/_last_checkpoint", Buffer.from(text));
    expect((await lake.prune({ delete: true })).filter(({ locked }) => locked)).toMatchObject([{ why: "expired" }]);
    expect(await lake.findSecrets()).toEqual([]);
  });

  it("loads nothing twice when an input's settings change", async () => {
    const [lake, Bucket] = [await Lake.at(freshFolder()), await freshBucket()];
    await s3.putObject({ Bucket, Key: "a.csv", Body: csv("a") });
    const settings = { ...(await lake.open()).settings, input: `s3://${Bucket}` };
    const config = { output: lake.output.location, compression: "zstd" };
    const runWith = async (inputS3) => lake.run({ dataset: await openDataset(config, { ...settings, inputS3 }) });
    const [{ load }] = await runWith({ endpoint: s3Env.AWS_ENDPOINT_URL_S3 });
    const others = { endpoint: (await startAwsProxy()).url, region: "eu-west-1", requesterPays: true };
    expect(await runWith(others)).toMatchObject([{ status: "unchanged", load }]);
  });
});

it("a locked version fails an erasure that has no tables, and only delays an expiry", async () => {
  const lake = await publishedLake((settings) => Lake.at(freshFolder(), settings), { publish: false });
  const [{ load }] = await lake.load({ "a.csv": withBadRecord("a") });
  const dataset = await lake.open({}, lockAudits);
  lake.expireAll();
  const expiring = await lake.open({}, lockAudits);
  expect(await lake.prune({ delete: true }, expiring)).toMatchObject([{ what: "audit", deleted: false, locked: true }]);
  await expect(lake.erase(load, dataset)).rejects.toThrow(/NOT FINISHED.*Object Lock keeps 1 of/s);
  expect(await lake.storedData()).toEqual(["audit"]);
  await expect(lake.prune({ delete: true }, dataset)).rejects.toThrow("NOT FINISHED");
});

it("a dataset with `archive` does not start on an input whose objects are all locked", async () => {
  const dataset = await (await Lake.at(freshFolder(), { archive: true })).open();
  Object.assign(dataset.input, { checkReadable: async () => {}, locksNewObjects: async () => true });
  await expect(checkStores(dataset)).rejects.toThrow(/cannot be archived: Object Lock.*Remove `archive`/);
});
