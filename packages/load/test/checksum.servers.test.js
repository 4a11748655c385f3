import { beforeAll, expect, it } from "vitest";
import { produce, produceKeys, readQueueState } from "#queue";
import { describeWithServers, freshBucket } from "../../../test/support/servers.js";
import { isThorough, sampleOf } from "../../../test/support/thorough.js";
import { openQueues, settingsFor } from "../../queue/test/support.js";
import { checksumSuite, deadLetters, signed } from "./checksum-suite.js";
import { csv, Lake, loader, sha256, statuses } from "./lake.js";

describeWithServers("checksums on MinIO", () => {
  let versioned;
  let plain;
  beforeAll(async () => {
    [versioned, plain] = await Promise.all([freshBucket({ versioned: true }), freshBucket()]);
  });
  const newLake = (settings) => Lake.at(`s3://${versioned}`, settings);

  sampleOf(() => checksumSuite(newLake), []);

  it.runIf(isThorough)(
    "enqueues a file at the event of its checksum, and again when that is corrected, without versioning",
    async () => {
      const queues = await openQueues(settingsFor());
      const lake = await Lake.at(`s3://${plain}`, { checksum: "{key}.sha256" });
      const dataset = await lake.open();
      async function outcomesOfUploading(key, text) {
        await lake.deliver({ [key]: text });
        await produceKeys(dataset, await readQueueState(queues), [key], { emit() {} });
        const jobs = await queues.openJobs();
        await queues.jobs.drain();
        return statuses(await Promise.all(jobs.map(({ data }) => loader.load(dataset, data.job))));
      }
      expect(await outcomesOfUploading("a.csv", csv("a"))).toEqual([]);
      expect(await outcomesOfUploading("a.csv.sha256", sha256("wrong"))).toEqual(["quarantined"]);
      expect(await outcomesOfUploading("b.csv.sha256", sha256(csv("b")))).toEqual([]);
      expect(await produce(dataset, await readQueueState(queues), { emit() {} })).toMatchObject({
        listed: 1,
        enqueued: 0,
      });
      expect(await outcomesOfUploading("a.csv.sha256", sha256(csv("a")))).toEqual(["loaded"]);
      expect(await outcomesOfUploading("b.csv", csv("b"))).toEqual(["loaded"]);
      expect(await deadLetters(lake)).toBe(0);
    },
  );

  it.runIf(isThorough)("does not take the next delivery for the sound copy of a damaged version", async () => {
    const lake = await newLake({ checksum: "{key}.sha256", contract: { delivery: "append" } });
    await lake.deliver({ "a.csv": csv("m0n"), "a.csv.sha256": sha256(csv("mon")) });
    await lake.deliver(signed("a.csv", csv("tue")));
    expect([statuses(await lake.run()), await deadLetters(lake)]).toEqual([["quarantined", "loaded"], 1]);
  });

  it("pairs each version of a file with its own checksum, and archives them all", async () => {
    const lake = await newLake({ checksum: "{key}.sha256", archive: true, contract: { delivery: "append" } });
    await lake.deliver(signed("a.csv", csv("a")));
    await lake.deliver({ "a.csv.sha256": sha256(csv("b")), "a.csv": csv("b") });
    await lake.deliver({ "a.csv": csv("b") });
    expect(statuses(await lake.run())).toEqual(["loaded", "loaded", "duplicate"]);
    expect(await Array.fromAsync(lake.input.listVersions(""))).toEqual([]);
    expect(await lake.keys("", lake.archive)).toHaveLength(6);
  });
});
