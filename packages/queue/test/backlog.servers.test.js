import { PRIORITY_LIMIT } from "bullmq";
import { expect, test } from "vitest";
import { Backlog } from "#queue";
import { describeWithServers } from "../../../test/support/servers.js";
import { range } from "../../../test/support/tickets.js";
import { enqueue, jobData, openQueues, settingsFor } from "./support.js";

const named = (letter, first, count) => range(first, count).map((number) => letter + number);

async function inOrder(queues) {
  return (await queues.jobs.getJobs("prioritized", 0, -1, true)).map(({ data }) => data.job.id).join(" ");
}

describeWithServers("the backlog", () => {
  test("is bounded, and a flood in one dataset leaves room for the others", async () => {
    const queues = await openQueues(settingsFor());
    const taken = {};
    for (const dataset of ["a", "b", "c", "a"]) {
      const backlog = await Backlog.read(queues, { depth: 60, datasets: 3 });
      taken[dataset] ??= 0;
      const writer = backlog.writer({ onAdded: () => taken[dataset]++ });
      for (const id of named(dataset, 1, 100)) await writer.add(jobData(id, dataset));
      await writer.flush();
    }
    expect(taken).toEqual({ a: 40, b: 10, c: 10 });
    expect(await queues.depth()).toBe(60);
  });

  test("serves datasets in rotation, and a newcomer neither waits for a flood nor starves it", async () => {
    const queues = await openQueues(settingsFor());
    await enqueue(queues, named("a", 1, 8), "a");
    for (const id of named("ja", 1, 3)) await queues.jobs.remove(id);
    await enqueue(queues, named("b", 1, 3), "b");
    await enqueue(queues, ["a9"], "a");
    expect(await inOrder(queues)).toBe("a4 a5 b1 a6 b2 a7 b3 a8 a9");
  });

  test("goes on in order of arrival past BullMQ's last priority", async () => {
    const queues = await openQueues(settingsFor());
    await queues.jobs.add("a", jobData("a1", "a"), { jobId: "ja1", priority: PRIORITY_LIMIT });
    await enqueue(queues, ["a2", "a3"], "a");
    expect(await inOrder(queues)).toBe("a1 a2 a3");
  });

  test("puts one writer's jobs after another's, and lets none overtake a job that was deferred", async () => {
    const queues = await openQueues(settingsFor());
    const backlog = await Backlog.read(queues, { depth: 2, datasets: 1 });
    const versionOf = (id) => ({ ...jobData(id), job: { ...jobData(id).job, source: { key: "a.csv" } } });
    const [pass, events] = [backlog.writer(), backlog.writer()];
    for (const id of ["v1", "v2", "v3"]) await pass.add(versionOf(id));
    await events.add(versionOf("v1"));
    await Promise.all([events.flush(), pass.flush()]);
    expect([await inOrder(queues), (await queues.openJob("v2")).data.after]).toEqual(["v1 v2", "v1"]);

    await queues.jobs.remove("jv1");
    await backlog.refresh();
    await pass.add(versionOf("v4"));
    await pass.flush();
    expect([await inOrder(queues), pass.deferred]).toEqual(["v2", 2]);
  });

  test("knows which ids an add would silently drop", async () => {
    const queues = await openQueues(settingsFor());
    await enqueue(queues, ["a"]);
    const backlog = await Backlog.read(queues);
    expect([backlog.queued.has("a"), backlog.queued.has("b")]).toEqual([true, false]);
  });
});
