import fs from "node:fs";
import { Redis } from "ioredis";
import { expect, onTestFinished, test } from "vitest";
import { readConfig } from "#contract/parse";
import { openDesk } from "#ops/dead-letters";
import { NO_REDIS, workspace } from "./support/headrace.js";
import { describeWithServers, privateRedis } from "./support/servers.js";
import { loadedIds, range, ticketsContract, ticketsCsv, ticketsProject } from "./support/tickets.js";

const WITH_HELD = ticketsContract({ revision: 1, statuses: ["open", "closed", "held"] });
const held = (ids) => ticketsCsv(ids, () => "held");

/** A workspace whose files have been through the fleet once. */
async function afterOnePass(files, beforeWork = () => {}) {
  const { url } = await privateRedis();
  const redis = new Redis(url);
  onTestFinished(() => redis.disconnect());
  const space = workspace({ ...ticketsProject({ queue: { url, attempts: 2, backoff: "1ms" } }), ...files });
  const json = async (...args) => {
    const { code, lines, stderr } = await space.headrace(...args, "--json");
    expect(code, stderr).toBe(0);
    return lines;
  };
  await json("produce");
  beforeWork(space);
  await json("work", "--until-empty");
  return { ...space, json, redis, loaded: () => loadedIds(`${space.folder}/out`) };
}

describeWithServers("dead letters", () => {
  test("a vendor adds a status: raise the revision, replay, and each file loads once", async () => {
    const files = { "in/a.csv": ticketsCsv([1]), "in/b.csv": held([2]), "in/c.csv": held([3]), "in/d.csv": "x\n1\n" };
    const { json, write, redis, loaded, folder } = await afterOnePass(files);
    const letters = await json("dlq", "list", "--since", "1h");
    expect(letters).toHaveLength(3);
    expect(Object.keys(letters[0])).toEqual(["id", "dataset", "source", "code", "message", "attempts", "failed_at"]);
    expect(await json("dlq", "list", "--since", "2999-01-01")).toEqual([]);

    // A file that has left the input is still to be accounted for.
    fs.rmSync(`${folder}/in/d.csv`);
    await redis.flushall();
    expect(await json("produce")).toMatchObject([{ enqueued: 0, finished: 1, quarantined: 2 }]);
    expect(await redis.llen("{headrace}:headrace-dead:wait")).toBe(3);

    write({ "tickets.yaml": WITH_HELD });
    const replay = ["dlq", "replay", "--code", "too_many_bad_records"];
    expect(await json(...replay, "--dry-run")).toHaveLength(2);
    expect(await json(...replay)).toHaveLength(2);
    expect(await json(...replay)).toEqual([]);
    expect(await json("work", "--until-empty")).toMatchObject([{ status: "loaded" }, { status: "loaded" }]);
    expect(await loaded()).toEqual([1, 2, 3]);

    expect(await json("dlq", "ignore", "--all")).toMatchObject([{ code: "bad_header" }]);
    await redis.flushall();
    expect(await json("produce")).toMatchObject([{ enqueued: 0, finished: 3, quarantined: 0 }]);
    expect(await json("dlq", "list")).toEqual([]);
  });

  test("3% of a file is bad: see why, and load the rest under a budget for that file alone", async () => {
    const csv = ticketsCsv(range(1, 100), (id) => (id <= 3 ? "lost\x1b[2J" : "open"));
    const { json, headrace, loaded } = await afterOnePass({ "in/a.csv": csv });
    const [{ id }] = await json("dlq", "list");
    const { stdout } = await headrace("dlq", "show", id.slice(0, 6));
    expect(stdout).toMatch(/line 2, tickets.status: .*\n +value +lost\\u001b\[2J\n +record +1,lost/);

    await json("dlq", "replay", id, "--max-bad", "2%");
    await json("work", "--until-empty");
    expect(await json("dlq", "list")).toMatchObject([{ id, attempts: 2 }]);
    await json("dlq", "replay", id, "--max-bad", "5%");
    const [{ output }] = await json("work", "--until-empty");
    const manifest = JSON.parse(fs.readFileSync(`${output}/manifest.json`, "utf8"));
    expect(manifest).toMatchObject({ max_bad: "5%", complete: false, counts: { loaded: 97, quarantined: 3 } });
    expect(await loaded()).toEqual(range(4, 97));
  });

  test("spent retries hold a source back from the producer, until a replay gives it new ones", async () => {
    // The worker is given a config without the job's dataset.
    const rename = ({ write }) => write({ "tickets.yaml": ticketsContract({ dataset: "other" }) });
    const { json, write, loaded } = await afterOnePass({ "in/a.csv": ticketsCsv([1]) }, rename);
    write({ "tickets.yaml": ticketsContract() });
    expect(await json("dlq", "list")).toMatchObject([{ code: "unknown_dataset", attempts: 2 }]);
    expect(await json("produce")).toMatchObject([{ listed: 1, enqueued: 0 }]);
    await json("dlq", "replay", "--all");
    await json("work", "--until-empty");
    expect(await loaded()).toEqual([1]);
  });

  test("a letter is dropped once its file has loaded some other way", async () => {
    const { json, write, redis } = await afterOnePass({ "in/a.csv": held([1]) });
    write({ "tickets.yaml": WITH_HELD });
    await json("run", "--retry");
    expect(await json("dlq", "list")).toEqual([]);
    await json("produce");
    expect(await redis.llen("{headrace}:headrace-dead:wait")).toBe(0);
  });
});

test("with no Redis, replay loads in the command's own process, and passes over a file since corrected", async () => {
  const { headrace, write, folder } = workspace({ ...ticketsProject(), "in/a.csv": held([1]), "in/b.csv": held([2]) });
  const flags = ["--contract", "tickets.yaml", "--input", "in", "--output", "out"];
  await headrace("run");
  write({ "in/b.csv": ticketsCsv([2]) });
  await headrace("run");

  write({ "tickets.yaml": WITH_HELD });
  const replay = await headrace("dlq", "replay", "--all", ...flags, "--json");
  expect(replay).toMatchObject({ code: 0, lines: [{ source: `${folder}/in/a.csv`, status: "loaded" }] });
  expect(replay.stderr).toMatch(/Skipped .*b.csv/);
  expect(await loadedIds(`${folder}/out`)).toEqual([1, 2]);
  expect((await headrace("dlq", "list", "--no-queue", "--json")).lines).toMatchObject([
    { source: `${folder}/in/b.csv` },
  ]);
});

test("an ignore can be taken back for one file, and the others stay ignored", async () => {
  const { headrace } = workspace({ ...ticketsProject(), "in/a.csv": held([1]), "in/b.csv": held([2]) });
  const dlq = (...args) => headrace("dlq", ...args, "--no-queue", "--json");
  await headrace("run");
  const [{ id }, other] = (await dlq("ignore", "--all")).lines;
  expect((await dlq("ignore", "--undo", "--all", "--dry-run")).lines).toHaveLength(2);
  expect((await dlq("ignore", "--undo", id.slice(0, 8))).lines).toMatchObject([{ id, dataset: "tickets" }]);
  expect((await dlq("list")).lines).toMatchObject([{ id }]);
  expect(await dlq("ignore", "--undo", id)).toMatchObject({ code: 2, stderr: expect.stringContaining("No ignored") });
  expect((await dlq("ignore", "--undo", "--since", "1h")).lines).toMatchObject([{ id: other.id }]);
});

test("storage alone is used when Redis is away, but only if the user named no queue", async () => {
  const config = await readConfig(`${workspace(ticketsProject()).folder}/headrace.yaml`, { REDIS_URL: NO_REDIS });
  const open = (declared) => openDesk({ ...config, queue: { ...config.queue, declared } }, { queue: true, emit() {} });
  expect((await open(false)).queues).toBeNull();
  await expect(open(true)).rejects.toThrow("Cannot reach Redis");
});
