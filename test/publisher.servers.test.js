import fs from "node:fs";
import { expect, onTestFinished, test } from "vitest";
import { readConfig } from "#contract/parse";
import { takePublishRequests } from "#queue";
import { runPublisher } from "../apps/publisher/src/index.ts";
import { openQueues, settingsFor } from "../packages/queue/test/support.js";
import { workspace } from "./support/headrace.js";
import { readSamples } from "./support/metrics.js";
import { connectRedis, describeWithServers, freePort, privateRedis } from "./support/servers.js";
import { ticketsContract, ticketsCsv } from "./support/tickets.js";

const POLLING = { timeout: 60_000, interval: 50 };

describeWithServers("requests for a pass", () => {
  test("join the job that waits, follow the one that runs, and cannot cut a backoff short", async () => {
    const queues = await openQueues(settingsFor({ backoffMs: 3_600_000 }));
    const { publishRequests: requests } = queues;
    const flood = (dataset) => Promise.all(Array.from({ length: 20 }, () => requests.add(dataset)));
    const passes = [];
    const longMerge = Promise.withResolvers();
    async function pass(dataset) {
      passes.push(dataset);
      if (dataset === "slow") await longMerge.promise;
      return dataset === "broken" ? "failed" : "done";
    }
    await Promise.all(["slow", "broken", "quick"].map(flood));
    expect(await queues.depth()).toBe(0);
    const takers = [1, 2].map(() => takePublishRequests(queues, { pass, concurrency: 1, emit() {} }));
    onTestFinished(() => Promise.all(takers.map((taker) => taker.stop())));

    const waiting = async () =>
      (await requests.queue.getJobs(["waiting", "delayed", "active"])).map((job) => `${job.name} ${job.attemptsMade}`);
    await expect.poll(async () => (await waiting()).sort(), POLLING).toEqual(["broken 1", "slow 0"]);
    await expect.poll(() => new Set(passes), POLLING).toEqual(new Set(["broken", "quick", "slow"]));
    await Promise.all(["slow", "broken"].map(flood));
    longMerge.resolve();
    await expect.poll(() => passes, POLLING).toHaveLength(4);
    await expect.poll(waiting, POLLING).toEqual(["broken 1"]);
    expect(passes.slice(3)).toEqual(["slow"]);
  });
});

describeWithServers("publish --every", () => {
  const project = (queue) => ({
    ...Object.fromEntries(["tickets", "broken"].map((name) => [`${name}.yaml`, ticketsContract({ dataset: name })])),
    "headrace.yaml": {
      output: "out",
      queue,
      datasets: ["broken", "tickets"].map((name) => ({ contract: `${name}.yaml`, input: `in/${name}` })),
    },
    "in/tickets/a.csv": ticketsCsv([1, 2]),
    "in/broken/a.csv": ticketsCsv([3]),
  });

  test("publishes when a worker asks, beside a dataset that fails, and ends on SIGTERM", async () => {
    const redis = await privateRedis();
    const { start, headrace, write } = workspace(project({ url: redis.url, backoff: "1h" }));
    write({ [`out/broken/loads/_delta_log/${"0".repeat(20)}.json`]: "{}\n" });
    const port = String(await freePort());
    const publisher = start("publish", "--every", "1d", "--json", "--log-level", "debug", "--metrics-port", port);
    await publisher.logged(({ event, dataset }) => event === "dataset_published" && dataset === "tickets");
    await connectRedis(redis.url).flushall();

    await headrace("produce");
    expect((await headrace("work", "--until-empty")).code).toBe(0);
    await publisher.logged(({ changed }) => changed?.includes("tickets"));
    await publisher.logged(({ event }) => event === "publish_failed");
    expect(await readSamples(fetch(`http://127.0.0.1:${port}/metrics`))).toMatchObject({
      'headrace_publish_passes_total{dataset="tickets",result="changed"}': 1,
      'headrace_publish_duration_seconds_count{dataset="tickets"}': 1,
      'headrace_publish_failures_total{dataset="broken",code="foreign_commit"}': 1,
    });
    publisher.child.kill("SIGTERM");
    const { code, lines, logs } = await publisher.ended;
    expect([code, lines]).toMatchObject([0, [{ dataset: "tickets", table: "tickets", rows: 2 }, { table: "loads" }]]);
    expect(logs.filter(({ event }) => event === "queue_error")).toEqual([]);
  });

  test.each(["has no queue", "has lost Redis", "may not wait for jobs"])("polls if it %s", async (situation) => {
    const redis = situation === "has no queue" ? undefined : await privateRedis();
    const { folder, headrace, write } = workspace(project(redis && { url: redis.url }));
    const config = await readConfig(`${folder}/headrace.yaml`, {});
    const [events, tables, stopper] = [[], [], new AbortController()];
    const done = runPublisher(config, {
      everyMs: 100,
      concurrency: 1,
      queue: true,
      graceMs: 1000,
      signal: stopper.signal,
      emit: (event) => events.push(event),
      onChange: (changed) => tables.push(...changed),
    });
    onTestFinished(() => (stopper.abort(), done));
    await expect.poll(() => events[0], POLLING).toMatchObject({ event: "publisher_started" });
    if (situation === "has lost Redis") await redis.kill();
    else if (redis) await connectRedis(redis.url).acl("SETUSER", "default", "-@blocking");

    const datasets = [{ contract: "tickets.yaml", input: "in/tickets", publish: false }];
    write({ "quiet.yaml": { output: "out", datasets } });
    await headrace("run", "--config", "quiet.yaml");
    await expect.poll(() => tables.findLast(({ table }) => table === "tickets"), POLLING).toMatchObject({ rows: 2 });
    expect(fs.existsSync(`${folder}/out/tickets/tables/tickets/_delta_log`)).toBe(true);
  });
});
