import { spawnSync } from "node:child_process";
import path from "node:path";
import { expect, test, vi } from "vitest";
import { describeWithServers, privateRedis } from "../../../test/support/servers.js";
import { drain, enqueue, failure, LOADED, openQueues, settingsFor, startWorker, untilAborted } from "./support.js";

async function queueWith(ids, overrides) {
  const settings = settingsFor(overrides);
  const queues = await openQueues(settings);
  await enqueue(queues, ids);
  return { settings, queues };
}

async function lettersOf(queues) {
  const letters = await queues.deadLetters();
  return Object.fromEntries(letters.map(({ job, kind, code, attempts }) => [job.id, [kind, code, attempts]]));
}

/** A handler whose first call lasts until it is aborted. */
function hangsOnce() {
  const started = Promise.withResolvers();
  const handle = vi.fn(async () => LOADED);
  handle.mockImplementationOnce((_, signal) => {
    started.resolve(signal);
    return untilAborted(signal);
  });
  return { handle, started: started.promise };
}

describeWithServers("failures", () => {
  test("are retried only if the infrastructure failed", async () => {
    const ids = ["content", "infrastructure", "poison", "gone", "refused", "flaky", "bug"];
    const { settings, queues } = await queueWith(ids);
    const calls = {};
    await drain(settings, async ({ job: { id } }) => {
      calls[id] = (calls[id] ?? 0) + 1;
      if (id === "bug") throw new TypeError("unforeseen");
      if (id === "content") return { status: "quarantined", error: { code: "bad_header", message: "no id" } };
      if (id === "flaky") return calls[id] < 3 ? failure("infrastructure") : LOADED;
      return failure(id);
    });
    expect(calls).toEqual({ content: 1, infrastructure: 3, poison: 1, gone: 1, refused: 1, flaky: 3, bug: 3 });
    expect(await lettersOf(queues)).toEqual({
      content: ["content", "bad_header", 1],
      infrastructure: ["infrastructure", "infrastructure_code", 3],
      poison: ["poison", "poison_code", 1],
      refused: ["refused", "refused_code", 1],
      bug: ["infrastructure", "internal_error", 3],
    });
  });

  test("leave nothing that blocks an id: a later failure replaces the letter, and a load removes it", async () => {
    const { settings, queues } = await queueWith(["123"]);
    await drain(settings, async () => failure("poison"));
    await enqueue(queues, ["123"]);
    await drain(settings, async () => failure("refused"));
    expect(await lettersOf(queues)).toEqual({ 123: ["refused", "refused_code", 1] });
    await enqueue(queues, ["123"]);
    await drain(settings, async () => LOADED);
    expect(await lettersOf(queues)).toEqual({});
  });

  test("wait in the delayed set, where an autoscaler can count them", async () => {
    const { settings, queues } = await queueWith(["a"], { backoffMs: 60_000 });
    await startWorker(settings, async () => failure("infrastructure"));
    const key = `{${settings.name}}:${settings.name}:delayed`;
    await expect.poll(() => queues.redis.zcard(key), { timeout: 30_000 }).toBe(1);
    const [{ delay }] = await queues.openJobs();
    expect(delay).toBeGreaterThanOrEqual(60_000);
    expect(delay).toBeLessThanOrEqual(90_000);
  });

  test("a file that kills its worker is dead-lettered, and its neighbours finish", async () => {
    const { settings, queues } = await queueWith(["before", "poison", "after"], { lockMs: 250 });
    const script = path.join(import.meta.dirname, "fragile-worker.js");
    const lives = [];
    while (lives.length < 10 && lives.at(-1)?.status !== 0) {
      lives.push(
        spawnSync(process.execPath, [script, JSON.stringify(settings)], { encoding: "utf8", timeout: 60_000 }),
      );
    }
    // It must kill two workers while it runs alone, and whether it first kills one in company depends on timing.
    expect(lives.map(({ signal, status }) => signal ?? status).slice(-3)).toEqual(["SIGKILL", "SIGKILL", 0]);
    expect(new Set(lives.flatMap(({ stdout }) => stdout.match(/\w+/g) ?? []))).toEqual(new Set(["before", "after"]));
    expect(await lettersOf(queues)).toEqual({ poison: ["poison", "stalled", expect.any(Number)] });
  });
});

describeWithServers("stopping", () => {
  test("hands a long job back with no attempt spent, and lets a short one finish", async () => {
    const { settings, queues } = await queueWith(["long"]);
    const { handle, started } = hangsOnce();
    const worker = await startWorker(settings, handle);
    await started;
    await worker.stop();
    expect(await queues.jobs.getJobs("prioritized")).toMatchObject([{ attemptsMade: 0, stalledCounter: 0 }]);

    const { promise: stopping, resolve: stop } = Promise.withResolvers();
    const lenient = await startWorker(
      settings,
      async () => {
        stop();
        await lenient.seen("worker_stopping");
        return LOADED;
      },
      { graceMs: 60_000 },
    );
    await stopping;
    await lenient.stop();
    expect(await queues.depth()).toBe(0);
  });

  test("does not wait for a Redis that has gone", async () => {
    const redis = await privateRedis();
    const { settings } = await queueWith(["a"], { url: redis.url });
    const { handle, started } = hangsOnce();
    const worker = await startWorker(settings, handle);
    const signal = await started;
    await redis.kill();
    await worker.stop();
    expect(signal.aborted).toBe(true);
  });

  test("until-empty waits for a job that another worker holds", async () => {
    const { settings } = await queueWith(["a"]);
    const { handle, started } = hangsOnce();
    const holder = await startWorker(settings, handle);
    await started;
    const waiter = await startWorker(settings, handle, { untilEmpty: true });
    const depth = vi.spyOn(waiter.queues, "depth");
    await expect.poll(() => depth.mock.calls.length, { timeout: 30_000 }).toBeGreaterThan(0);
    await holder.stop();
    await waiter.done;
    expect(handle).toHaveBeenCalledTimes(2);
  });

  test("a worker for one dataset leaves the others' jobs unspent", async () => {
    const { settings, queues } = await queueWith(["mine"]);
    await enqueue(queues, ["theirs"], "other");
    const handle = vi.fn(async () => LOADED);
    await drain(settings, handle, { except: new Set(["other"]) });
    expect(handle.mock.calls.map(([{ job }]) => job.id)).toEqual(["mine"]);
    expect(await queues.openJobs()).toMatchObject([{ id: "jtheirs", attemptsMade: 0 }]);
  });
});

describeWithServers("when Redis fails", () => {
  test("a job that loses its lock is stopped, and any number of such stalls dead-letter nothing", async () => {
    const { settings, queues } = await queueWith(["a"], { lockMs: 200, attempts: 1 });
    let calls = 0;
    const events = await drain(settings, async (_, signal) => {
      if (++calls > 4) return LOADED;
      await queues.redis.del(`${queues.jobs.toKey("ja")}:lock`);
      return untilAborted(signal);
    });
    expect(calls).toBeGreaterThanOrEqual(5);
    expect(events.filter(({ event }) => event === "job_lock_lost").length).toBeGreaterThanOrEqual(4);
    expect(await lettersOf(queues)).toEqual({});
  });

  test("a worker outlives a restart, and says so once", async () => {
    const redis = await privateRedis();
    const { settings, queues } = await queueWith([], { url: redis.url });
    const { handle, started } = hangsOnce();
    const worker = await startWorker(settings, handle);
    await expect.poll(() => queues.jobs.getWorkersCount(), { timeout: 30_000 }).toBe(1);
    await redis.kill();
    await worker.seen("redis_lost");
    await redis.start();
    await enqueue(queues, ["a"]);
    await started;
    const outages = worker.events.map(({ event }) => event).filter((event) => event.startsWith("redis_"));
    expect(outages).toEqual(["redis_lost", "redis_restored"]);
  });

  test("a worker backs off while Redis is full, and goes on once there is room", async () => {
    const { settings, queues } = await queueWith(["a"], { url: (await privateRedis()).url });
    await queues.redis.config("SET", "maxmemory", "1");
    const handle = vi.fn(async () => LOADED);
    const startedAt = performance.now();
    const { events, done } = await startWorker(settings, handle, { untilEmpty: true });
    const refusals = () => events.filter(({ message }) => message?.includes("OOM command not allowed")).length;
    await expect.poll(refusals, { timeout: 30_000 }).toBeGreaterThanOrEqual(2);
    await queues.redis.config("SET", "maxmemory", "0");
    await done;
    expect(handle).toHaveBeenCalledOnce();
    expect(refusals()).toBeLessThan(3 + (performance.now() - startedAt) / 1000);
    const changes = events.map(({ event }) => event).filter((event) => event.endsWith("blocked"));
    expect(changes).toEqual(["worker_blocked", "worker_unblocked"]);
  });

  test("after a wipe one id can run twice in one worker, and a stop reaches both", async () => {
    const redis = await privateRedis();
    const { settings, queues } = await queueWith(["a"], { url: redis.url });
    const signals = [];
    const worker = await startWorker(settings, (_, signal) => untilAborted(signals[signals.push(signal) - 1]));
    await expect.poll(() => signals.length, { timeout: 30_000 }).toBe(1);
    await queues.redis.flushall();
    await enqueue(queues, ["a"]);
    await expect.poll(() => signals.length, { timeout: 30_000 }).toBe(2);
    await worker.stop();
    expect(signals.map(({ aborted }) => aborted)).toEqual([true, true]);
    expect(await queues.jobs.getJobs("prioritized")).toMatchObject([{ id: "ja", attemptsMade: 0 }]);
  });
});
