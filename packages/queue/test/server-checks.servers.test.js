import fs from "node:fs";
import { expect, test } from "vitest";
import { readConfig } from "#contract/parse";
import { openDatasets } from "#dataset";
import { statusDespiteRedis } from "#ops/status";
import { checkRedis, takePublishRequests } from "#queue";
import { serveMetrics } from "#telemetry/metrics";
import { workspace } from "../../../test/support/headrace.js";
import { connectRedis, describeWithServers, freePort } from "../../../test/support/servers.js";
import { ticketsProject } from "../../../test/support/tickets.js";
import { redisWith, startRedisProxy } from "./redis-servers.js";
import { drain, enqueue, failure, LOADED, openQueues, settingsFor, startWorker } from "./support.js";

const GUIDE = fs.readFileSync(new URL("../../../docs/servers.md", import.meta.url), "utf8");
const ACL = /ACL SETUSER headrace on '>PASSWORD' '(.+)' \\\s+(.+)/.exec(GUIDE).slice(1).join(" ");

const POLLING = { timeout: 100_000 };

const check = (url) => checkRedis(settingsFor({ url, name: "headrace" }));

/** Starts a Redis with a user who has the documented ACL. `setRules` gives the user that ACL with more rules. */
async function redisWithUser() {
  const { url } = await redisWith();
  const admin = connectRedis(url);
  const setRules = (...rules) =>
    admin.call("acl", "setuser", "headrace", "reset", "on", ">hunter2", ...ACL.split(" "), ...rules);
  await setRules();
  const settings = settingsFor({ url: `${url.replace("//", "//headrace:hunter2@")}/1`, name: "headrace" });
  return { admin, setRules, settings };
}

async function serveHealth(role) {
  const port = await freePort();
  const metrics = await serveMetrics({ role, datasets: [], host: "127.0.0.1", port }, () => {});
  const get = (path) => fetch(`http://127.0.0.1:${port}${path}`);
  const health = async () => ({
    readyz: (await get("/readyz")).status,
    redisUp: Number(/^headrace_redis_up (.)/m.exec(await (await get("/metrics")).text())[1]),
  });
  return { emit: (event) => metrics.emit(event), report: (reports) => metrics.report(reports), health };
}

describeWithServers("the check of a server", () => {
  test("names a Sentinel's port", async () => {
    const { url } = await redisWith([], { isSentinel: true });
    await expect(check(url)).rejects.toThrow("is a Sentinel");
    await expect(check(`${url}/1`)).rejects.toThrow("is a Sentinel");
  });

  test("names a cluster node without slots", async () => {
    // A node also listens on its port plus 10,000, so this chooses that one.
    const { url } = await redisWith(["cluster-enabled yes"], { port: (await freePort()) - 10_000 });
    await expect(check(url)).rejects.toThrow("is a cluster node that does not serve the queue's hash slot");
  });

  test("names a replica, a server that is full, and one without scripts", async () => {
    const primary = await redisWith(["maxmemory 1"]);
    const replica = await redisWith([`replicaof 127.0.0.1 ${primary.port}`]);
    const withoutScripts = await redisWith(['rename-command EVAL ""']);
    await expect(check(primary.url)).rejects.toThrow("is full");
    await expect(check(replica.url)).rejects.toThrow("is a replica");
    await expect(check(withoutScripts.url)).rejects.toThrow("runs no Lua scripts");
  });

  test("names a version that is too old", async () => {
    const { port } = await redisWith();
    // A reply starts with its length, so the new version is padded to the length of the old.
    const asVersion = (version) => (reply) =>
      reply.replace(/(?<=redis_version:)\S+/, (old) => version.padEnd(old.length));
    const [old, recent] = await Promise.all(["6.0.9", "10.0"].map((text) => startRedisProxy(port, asVersion(text))));
    await expect(check(old.url)).rejects.toThrow("is version 6.0.9, which is too old. Upgrade it to 6.2 or later.");
    expect(await check(recent.url)).toBe(recent.url);
  });

  test("gives the documented ACL to a user who lacks a right", async () => {
    const { setRules, settings } = await redisWithUser();
    for (const rule of ["-@scripting", "-@write", "-@blocking", "resetkeys"]) {
      await setRules(rule);
      await expect(checkRedis(settings), rule).rejects.toThrow(`Give the user this ACL: ${ACL}`);
    }
  });
});

describeWithServers("a user with the documented ACL", () => {
  test("can do all that the queues do, and is denied nothing that they need", async () => {
    const { admin, settings } = await redisWithUser();
    await checkRedis(settings);
    const queues = await openQueues(settings);
    await enqueue(queues, ["good", "flaky"]);
    await drain(settings, async ({ job }) => (job.id === "good" ? LOADED : failure("infrastructure")));
    expect((await queues.snapshot()).letters).toMatchObject([{ job: { id: "flaky" } }]);
    await queues.removeDeadLetter("flaky");
    await queues.cursors.write("tickets", "a");
    await queues.lastEvents.record("tickets", "produced");

    const published = Promise.withResolvers();
    const pass = async (dataset) => (published.resolve(dataset), "done");
    await queues.publishRequests.add("tickets");
    const taker = takePublishRequests(queues, { pass, concurrency: 1, emit: () => {} });
    expect(await published.promise).toBe("tickets");
    await taker.stop();
    // Redis 6 counts all of CLIENT as dangerous. ioredis uses it only to name its connections, and ignores a refusal.
    const denied = (await admin.call("acl", "log")).map((entry) => entry[entry.indexOf("object") + 1]);
    expect(denied.filter((command) => command !== "client")).toEqual([]);
  });

  test.each(["-@scripting", "-@blocking"])("has a worker that is not ready while it has %s", async (rule) => {
    const { setRules, settings } = await redisWithUser();
    const { emit, health } = await serveHealth("worker");
    const worker = await startWorker(settings, async () => LOADED, { emit });
    expect(await health()).toEqual({ readyz: 200, redisUp: 1 });
    await setRules(rule);
    await expect.poll(health, POLLING).toEqual({ readyz: 503, redisUp: 0 });
    await setRules();
    await enqueue(worker.queues, ["a"]);
    await expect.poll(health, POLLING).toEqual({ readyz: 200, redisUp: 1 });
    await worker.stop();
  });

  test("has a monitor that reports Redis as down while it may not read the queue", async () => {
    const { setRules, settings } = await redisWithUser();
    const { emit, report, health } = await serveHealth("monitor");
    const config = await readConfig(`${workspace({ ...ticketsProject(), "in/.keep": "" }).folder}/headrace.yaml`, {});
    const context = { datasets: await openDatasets(config), queues: await openQueues(settings, emit) };
    async function monitor() {
      report(await statusDespiteRedis(context, { emit, signal: new AbortController().signal }));
      return health();
    }
    await setRules("-@scripting");
    expect(await monitor()).toEqual({ readyz: 200, redisUp: 0 });
    await setRules();
    expect(await monitor()).toEqual({ readyz: 200, redisUp: 1 });
  });

  test("stays out of database 0 if it may not select its own when it reconnects", async () => {
    const { admin, setRules, settings } = await redisWithUser();
    const queues = await openQueues(settings);
    await queues.depth();
    await setRules("-select");
    const refused = new Promise((resolve) => queues.redis.on("error", ({ command }) => command && resolve()));
    await admin.client("KILL", "USER", "headrace");
    await refused;
    await setRules();
    await enqueue(queues, ["a"]);
    expect((await admin.info("keyspace")).match(/^db\d+/gm)).toEqual(["db1"]);
  });
});
