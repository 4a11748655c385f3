import { expect, test } from "vitest";
import { workspace } from "./support/headrace.js";
import { connectRedis, describeWithServers, privateRedis } from "./support/servers.js";
import { loadedIds, ticketsCsv, ticketsProject } from "./support/tickets.js";

function jsonRunner({ headrace }) {
  return async (...args) => (await headrace(...args, "--json")).lines;
}

test("`run` and `dlq replay` load nothing while a dataset is paused, and `status` says when it was paused", async () => {
  const project = workspace({ ...ticketsProject(), "in/bad.csv": "x\n1\n" });
  const json = jsonRunner(project);
  await json("run");
  expect(await json("pause")).toEqual([{ dataset: "tickets", paused: true, changed: true }]);
  expect(await json("pause", "tickets")).toMatchObject([{ changed: false }]);

  project.write({ "in/a.csv": ticketsCsv([1]) });
  expect(await json("run", "--retry")).toMatchObject([{ status: "waiting" }, { status: "waiting" }]);
  expect(await json("status", "--no-queue")).toMatchObject([{ backlog: 1, paused_at: expect.any(String) }]);
  const replay = await project.headrace("dlq", "replay", "--all", "--no-queue");
  expect(replay).toMatchObject({ code: 2, stderr: expect.stringContaining("tickets is paused") });

  expect(await json("resume")).toEqual([{ dataset: "tickets", paused: false, changed: true }]);
  await json("run");
  expect(await loadedIds(`${project.folder}/out`)).toEqual([1]);
});

describeWithServers("a paused fleet", () => {
  test("drops its queued jobs, enqueues none even after a wipe of Redis, and loads everything once resumed", async () => {
    const { url } = await privateRedis();
    const redis = connectRedis(url);
    const project = workspace({ ...ticketsProject({ queue: { url } }), "in/a.csv": ticketsCsv([1]) });
    const json = jsonRunner(project);
    expect(await json("produce")).toMatchObject([{ enqueued: 1 }]);
    await json("pause");
    expect(await json("work", "--until-empty")).toMatchObject([{ status: "waiting" }]);

    await redis.flushall();
    expect(await json("produce")).toMatchObject([{ enqueued: 0, waiting: 1, paused: true }]);
    await json("resume");
    await json("produce");
    expect(await json("work", "--until-empty")).toMatchObject([{ status: "loaded" }]);
  });
});
