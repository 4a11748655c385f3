import { expect, test } from "vitest";
import { produce, produceKeys, readQueueState } from "#queue";
import { describeWithServers } from "../../../test/support/servers.js";
import { withMemoryInput } from "../../discover/test/memory-input.js";
import { csv, freshFolder, Lake } from "../../load/test/lake.js";
import { openQueues, settingsFor } from "./support.js";

const quiet = { emit() {} };
const queuedKeys = async (queues) => (await queues.openJobs()).map(({ data }) => data.job.source.key).sort();
const letterFor = ({ job, url }, code) => ({ job, url, kind: "infrastructure", code, attempts: 1, failedAt: 1 });
const letterCodes = async (queues) => (await queues.deadLetters()).map(({ code }) => code).sort();

describeWithServers("the producer", () => {
  test("reaches the last key though every pass is killed, and a pass that is not killed sees every key", async () => {
    const queues = await openQueues(settingsFor());
    const lake = await Lake.at(freshFolder(), { readyMarker: "0/{key}" });
    const filler = Array.from({ length: 14_000 }, (_, index) => `m${index}.txt`);
    const dataset = withMemoryInput(await lake.open(), ["0/a.csv", "0/z.csv", "a.csv", ...filler, "z.csv"]);
    dataset.settings.exclude = ["*.txt"];
    async function passUntil(versionsLeft) {
      dataset.input.versionsLeft = versionsLeft;
      return produce(dataset, await readQueueState(queues), quiet);
    }

    await expect(passUntil(6000)).rejects.toThrow("killed");
    await expect(passUntil(6000)).rejects.toThrow("killed");
    expect(await queuedKeys(queues)).toEqual(["a.csv"]);
    await expect(passUntil(6000)).rejects.toThrow("killed");
    expect(await queuedKeys(queues)).toEqual(["a.csv", "z.csv"]);
    expect((await queues.lastEvents.read())("shop", "produced")).not.toBeNull();

    await queues.jobs.drain();
    await queues.cursors.write("shop", "n");
    expect(await passUntil(Infinity)).toMatchObject({ listed: 2, enqueued: 2 });
    expect(await queues.cursors.read("shop")).toBeUndefined();
  });

  test("removes a dead letter only once it has looked at that letter's own source", async () => {
    const queues = await openQueues(settingsFor());
    const lake = await Lake.at(freshFolder());
    await lake.deliver({ "gone.csv": csv("a"), "kept.csv": csv("b"), "bad.csv": "x\n1\n" });
    await lake.run();
    const [, gone, kept] = await lake.discover();
    await lake.remove("gone.csv", lake.input);
    await lake.deliver({ "new.csv": csv("c") });
    await queues.addDeadLetter(letterFor(gone, "stale"));
    await queues.addDeadLetter(letterFor(kept, "archive_failed"));
    lake.settings.archive = { delete: true };
    const dataset = await lake.open();

    const keys = ["new.csv", "kept.csv", "bad.csv"];
    expect(await produceKeys(dataset, await readQueueState(queues), keys, quiet)).toBe(1);
    expect([await queuedKeys(queues), await letterCodes(queues)]).toEqual([["new.csv"], ["archive_failed", "stale"]]);

    // This pass follows one that was killed, and is killed itself as soon as it lists the input.
    await queues.cursors.write("shop", "l");
    const listVersions = dataset.input.listVersions.bind(dataset.input);
    dataset.input.listVersions = (prefix, options) => (prefix ? listVersions(prefix, options) : expect.fail("killed"));
    await expect(produce(dataset, await readQueueState(queues), quiet)).rejects.toThrow("killed");
    expect(await letterCodes(queues)).toEqual(["archive_failed", "bad_header"]);
  });
});
