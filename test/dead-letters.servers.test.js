import fs from "node:fs";
import { expect, test } from "vitest";
import { readConfig } from "#contract/parse";
import { openContext } from "#ops";
import { NO_REDIS, workspace } from "./support/headrace.js";
import { connectRedis, describeWithServers, privateRedis } from "./support/servers.js";
import { heldTicketsCsv, loadedIds, range, ticketsContract, ticketsCsv, ticketsProject } from "./support/tickets.js";

const CONTRACT_ALLOWING_HELD = ticketsContract({ revision: 1, statuses: ["open", "closed", "held"] });

/** Creates a workspace with these files, and runs `produce` and then `work` once. */
async function produceAndWork(files, beforeWork = () => {}) {
  const { url } = await privateRedis();
  const redis = connectRedis(url);
  const project = workspace({ ...ticketsProject({ queue: { url, attempts: 2, backoff: "1ms" } }), ...files });
  const json = async (...args) => {
    const { code, lines, stderr } = await project.headrace(...args, "--json");
    expect(code, stderr).toBe(0);
    return lines;
  };
  await json("produce");
  beforeWork(project);
  await json("work", "--until-empty");
  return { ...project, json, redis, readLoadedIds: () => loadedIds(`${project.folder}/out`) };
}

describeWithServers("dead letters", () => {
  test("survive a wipe of Redis, and load exactly once when replayed under a new revision", async () => {
    const files = {
      "in/a.csv": ticketsCsv([1]),
      "in/b.csv": heldTicketsCsv([2]),
      "in/c.csv": heldTicketsCsv([3]),
      "in/d.csv": "x\n1\n",
    };
    const { json, write, redis, readLoadedIds, folder } = await produceAndWork(files);
    const deadLetters = await json("dlq", "list", "--since", "1h");
    expect(deadLetters).toHaveLength(3);
    expect(Object.keys(deadLetters[0])).toEqual([
      "id",
      "dataset",
      "source",
      "code",
      "message",
      "attempts",
      "failed_at",
    ]);
    expect(await json("dlq", "list", "--since", "2999-01-01")).toEqual([]);

    // The producer restores a dead letter from storage even if its file has been deleted from the input.
    fs.rmSync(`${folder}/in/d.csv`);
    await redis.flushall();
    expect(await json("produce")).toMatchObject([{ enqueued: 0, finished: 1, quarantined: 2 }]);
    expect(await redis.llen("{headrace}:headrace-dead:wait")).toBe(3);

    write({ "tickets.yaml": CONTRACT_ALLOWING_HELD });
    const replay = ["dlq", "replay", "--code", "too_many_bad_records"];
    expect(await json(...replay, "--dry-run")).toHaveLength(2);
    expect(await json(...replay)).toHaveLength(2);
    expect(await json(...replay)).toEqual([]);
    expect(await json("work", "--until-empty")).toMatchObject([{ status: "loaded" }, { status: "loaded" }]);
    expect(await readLoadedIds()).toEqual([1, 2, 3]);

    expect(await json("dlq", "ignore", "--all")).toMatchObject([{ code: "bad_header" }]);
    await redis.flushall();
    expect(await json("produce")).toMatchObject([{ enqueued: 0, finished: 3, quarantined: 0 }]);
    expect(await json("dlq", "list")).toEqual([]);
  });

  test("show their bad records, and load when replayed with a large enough --max-bad", async () => {
    const csv = ticketsCsv(range(1, 100), (id) => (id <= 3 ? "lost\x1b[2J" : "open"));
    const { json, headrace, readLoadedIds } = await produceAndWork({ "in/a.csv": csv });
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
    expect(await readLoadedIds()).toEqual(range(4, 97));
  });

  test("whose retries are exhausted are not enqueued again until they are replayed", async () => {
    // Every attempt fails, because the worker's config does not have the job's dataset.
    const renameDataset = ({ write }) => write({ "tickets.yaml": ticketsContract({ dataset: "other" }) });
    const { json, write, readLoadedIds } = await produceAndWork({ "in/a.csv": ticketsCsv([1]) }, renameDataset);
    write({ "tickets.yaml": ticketsContract() });
    expect(await json("dlq", "list")).toMatchObject([{ code: "unknown_dataset", attempts: 2 }]);
    expect(await json("produce")).toMatchObject([{ listed: 1, enqueued: 0 }]);
    await json("dlq", "replay", "--all");
    await json("work", "--until-empty");
    expect(await readLoadedIds()).toEqual([1]);
  });

  test("are removed once `run --retry` has loaded their file", async () => {
    const { json, write, redis } = await produceAndWork({ "in/a.csv": heldTicketsCsv([1]) });
    write({ "tickets.yaml": CONTRACT_ALLOWING_HELD });
    await json("run", "--retry");
    expect(await json("dlq", "list")).toEqual([]);
    await json("produce");
    expect(await redis.llen("{headrace}:headrace-dead:wait")).toBe(0);
  });
});

test("without Redis, `dlq replay` loads in its own process, and skips a file that has been corrected", async () => {
  const { headrace, write, folder } = workspace({
    ...ticketsProject(),
    "in/a.csv": heldTicketsCsv([1]),
    "in/b.csv": heldTicketsCsv([2]),
  });
  const flags = ["--contract", "tickets.yaml", "--input", "in", "--output", "out"];
  await headrace("run");
  write({ "in/b.csv": ticketsCsv([2]) });
  await headrace("run");

  write({ "tickets.yaml": CONTRACT_ALLOWING_HELD });
  const replay = await headrace("dlq", "replay", "--all", ...flags, "--json");
  expect(replay).toMatchObject({ code: 0, lines: [{ source: `${folder}/in/a.csv`, status: "loaded" }] });
  expect(replay.stderr).toMatch(/Skipped .*b.csv/);
  expect(await loadedIds(`${folder}/out`)).toEqual([1, 2]);
  expect((await headrace("dlq", "list", "--no-queue", "--json")).lines).toMatchObject([
    { source: `${folder}/in/b.csv` },
  ]);
});

test("`dlq ignore --undo` restores one file, and leaves the others ignored", async () => {
  const { headrace } = workspace({
    ...ticketsProject(),
    "in/a.csv": heldTicketsCsv([1]),
    "in/b.csv": heldTicketsCsv([2]),
  });
  const dlq = (...args) => headrace("dlq", ...args, "--no-queue", "--json");
  await headrace("run");
  const [{ id }, other] = (await dlq("ignore", "--all")).lines;
  expect((await dlq("ignore", "--undo", "--all", "--dry-run")).lines).toHaveLength(2);
  expect((await dlq("ignore", "--undo", id.slice(0, 8))).lines).toMatchObject([{ id, dataset: "tickets" }]);
  expect((await dlq("list")).lines).toMatchObject([{ id }]);
  expect(await dlq("ignore", "--undo", id)).toMatchObject({ code: 2, stderr: expect.stringContaining("No ignored") });
  expect((await dlq("ignore", "--undo", "--since", "1h")).lines).toMatchObject([{ id: other.id }]);
});

test("an unreachable Redis is an error if the config names a queue, and otherwise storage alone is used", async () => {
  const config = await readConfig(`${workspace(ticketsProject()).folder}/headrace.yaml`, { REDIS_URL: NO_REDIS });
  const open = (declared) =>
    openContext({ ...config, queue: { ...config.queue, declared } }, { queue: true, emit() {} });
  expect((await open(false)).queues).toBeNull();
  await expect(open(true)).rejects.toThrow("Cannot reach Redis");
});
