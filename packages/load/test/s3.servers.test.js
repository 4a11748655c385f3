import { gunzipSync, gzipSync } from "node:zlib";
import { beforeAll, expect, it, onTestFinished, vi } from "vitest";
import { checkStores } from "#dataset";
import { Loader } from "#load";
import { faults, startFaultyProxy } from "../../../test/support/faulty-proxy.js";
import { describeWithServers, freshBucket, s3, s3Env } from "../../../test/support/servers.js";
import { sampleOf } from "../../../test/support/thorough.js";
import { batchSuite } from "./batch-suite.js";
import { faultSuite } from "./fault-suite.js";
import { csv, Lake, statuses } from "./lake.js";
import { loadingSuite } from "./loading-suite.js";

describeWithServers("on MinIO", () => {
  let versioned;
  let plain;
  beforeAll(async () => {
    [versioned, plain] = await Promise.all([freshBucket({ versioned: true }), freshBucket()]);
  });
  const newLake = (settings) => Lake.at(`s3://${versioned}`, settings);

  sampleOf(
    () => loadingSuite(newLake),
    ["loads a file under", "source that went", "archives plain", "spares an upload"],
  );
  sampleOf(() => batchSuite(newLake), ["never pairs", "half-archived"]);
  // The chaos test injects such faults on MinIO in every run.
  sampleOf(() => faultSuite(newLake, { thorough: false }), []);

  it("takes every version of a key, but none below a delete marker", async () => {
    const lake = await newLake({ contract: { delivery: "append" } });
    await lake.deliver({ "a.csv": csv("deleted") });
    await s3.deleteObject({ Bucket: versioned, Key: lake.input.url("a.csv").slice(`s3://${versioned}/`.length) });
    for (const id of ["a", "b"]) await lake.deliver({ "a.csv": csv(id) });
    expect(statuses(await lake.run())).toEqual(["loaded", "loaded"]);
    expect(await lake.ids()).toEqual(["a", "b"]);
  });

  it.each([{}, { delivery: "append" }])(
    "loads only the correction of a quarantined file in a looser version: %j",
    async (contract) => {
      const lake = await newLake({ contract });
      for (const text of ["id,qty\na,1\nb,x\n", csv("a", "b")]) await lake.deliver({ "a.csv": text });
      expect(statuses(await lake.run())).toEqual(["quarantined", "loaded"]);
      const results = await lake.run({ contract: { version: 2, max_bad: 1 } });
      expect(results).toMatchObject([{ error: { code: "corrected_file" } }, { status: "loaded" }]);
    },
  );

  it("archives an object with Content-Encoding: gzip as it is", async () => {
    const lake = await newLake({ archive: true });
    const Key = lake.input.url("a.csv").slice(`s3://${versioned}/`.length);
    await s3.putObject({ Bucket: versioned, Key, Body: gzipSync(csv("a")), ContentEncoding: "gzip" });
    expect(statuses(await lake.run())).toEqual(["loaded"]);
    const [name] = await lake.keys("", lake.archive);
    expect([name.slice(-8), gunzipSync(await lake.archive.get(name)).toString()]).toEqual(["a.csv.gz", csv("a")]);
  });

  it("without versioning, loads each overwrite and refuses to archive", async () => {
    const lake = await Lake.at(`s3://${plain}`, { contract: { delivery: "append" } });
    for (const id of ["a", "b"]) {
      await lake.deliver({ "a.csv": csv(id) });
      expect(statuses(await lake.run())).toEqual(["loaded"]);
    }
    lake.settings.archive = { delete: true };
    await expect(checkStores(await lake.open())).rejects.toThrow("Turn on the bucket's versioning");
    expect(await lake.run()).toMatchObject([{ status: "failed", error: { code: "archive_failed" } }]);
    expect(await lake.keys("", lake.input)).toEqual(["a.csv"]);
  });

  /** Puts a proxy in front of every store that is opened from now on, including those of the loader's thread. */
  async function behindProxy() {
    const proxy = await startFaultyProxy(s3Env.AWS_ENDPOINT_URL_S3);
    vi.stubEnv("AWS_ENDPOINT_URL_S3", proxy.url);
    const loader = new Loader({ threads: 1 });
    onTestFinished(async () => {
      vi.unstubAllEnvs();
      await loader.close();
      await proxy.close();
    });
    return { proxy, loader };
  }

  it.each([
    ["never answers", faults.hang],
    ["falls silent", faults.stallBody(3)],
  ])("does not call a file poison when its time runs out because storage %s", async (_, fault) => {
    const { proxy, loader } = await behindProxy();
    async function load(contract) {
      const lake = await newLake({ contract });
      await lake.deliver({ "a.csv": csv("a") });
      const dataset = await lake.open();
      return loader.load(dataset, (await lake.discover(dataset))[0].job);
    }
    // The thread loads the SDK first, so that nothing but the wait is timed.
    await load();
    proxy.inject(fault, { when: ({ method, path }) => method === "GET" && path.endsWith("/a.csv") });
    const error = { kind: "infrastructure", code: "store_slow" };
    expect(await load({ limits: { time: "2s" } })).toMatchObject({ error });
  });

  it("makes 14 requests and one per table for a small load", async () => {
    const { proxy, loader } = await behindProxy();
    const lake = await newLake();
    await lake.deliver({ "a.csv": csv("a") });
    const dataset = await lake.open();
    const [{ job }] = await lake.discover(dataset);

    proxy.requests.length = 0;
    expect(await loader.load(dataset, job)).toMatchObject({ status: "loaded" });
    expect(proxy.requests).toHaveLength(15);
  });
});
