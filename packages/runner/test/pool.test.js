import { spawnSync } from "node:child_process";
import { randomUUID } from "node:crypto";
import { existsSync, mkdirSync, readdirSync, utimesSync, writeFileSync } from "node:fs";
import { basename, dirname, join } from "node:path";
import { describe, expect, it, onTestFinished, vi } from "vitest";
import { failureOf } from "#runner";
import { ThreadPool } from "../src/pool.ts";
import { Scratch } from "../src/scratch.ts";
import { workspace } from "../../../test/support/headrace.js";

describe("the pool", () => {
  const task = (act, timeMs = 60_000) => ({ act, contract: { limits: { timeMs } } });
  function poolOf(size, entry = "fixtures/misbehaving-thread.js") {
    const pool = new ThreadPool(size, join(import.meta.dirname, entry));
    onTestFinished(() => pool.close());
    return pool;
  }

  it("reuses its threads", async () => {
    const pool = poolOf(2);
    const replies = await Promise.all(Array.from({ length: 20 }, () => pool.convert(task())));
    expect(new Set(replies.map(({ threadId }) => threadId)).size).toBeLessThanOrEqual(2);
  });

  it.each([
    ["spin", "time_limit"],
    ["exit", "thread_died"],
  ])("calls a task poison if it makes its thread %s, and finishes the one behind it", async (act, code) => {
    const pool = poolOf(1);
    const [poison, neighbour] = [pool.convert(task(act, act === "spin" ? 50 : 60_000)), pool.convert(task())];
    await expect(poison).rejects.toMatchObject({ failure: { kind: "poison", code } });
    await expect(neighbour).resolves.toMatchObject({ status: "accepted" });
  });

  it("does not count the time for which its process was frozen", async () => {
    const gate = new Int32Array(new SharedArrayBuffer(4));
    const clocks = [Date, performance].map((clock) => [clock.now.bind(clock), vi.spyOn(clock, "now")]);
    onTestFinished(() => vi.restoreAllMocks());
    let polls = 0;
    function onProgress(bytes) {
      if (bytes === 0) return;
      if (++polls === 1) for (const [now, spy] of clocks) spy.mockImplementation(() => now() + 86_400_000);
      if (polls === 3 && Atomics.store(gate, 0, 1)) Atomics.notify(gate, 0);
    }
    await expect(poolOf(1).convert({ ...task(), gate }, { onProgress })).resolves.toMatchObject({ status: "accepted" });
  });

  it("aborts a task that waits, and one that spins", async () => {
    const pool = poolOf(1);
    const [first, second] = [new AbortController(), new AbortController()];
    const { promise: isSpinning, resolve } = Promise.withResolvers();
    const spinning = pool.convert(task("spin"), {
      signal: first.signal,
      onProgress: (bytes) => bytes === 7 && resolve(),
    });
    const waiting = pool.convert(task(), { signal: second.signal });
    await isSpinning;
    second.abort("second");
    await expect(waiting).rejects.toBe("second");
    first.abort("first");
    await expect(spinning).rejects.toBe("first");
    await expect(pool.convert(task())).resolves.toMatchObject({ status: "accepted" });
  });

  it("does not blame a file for a thread that cannot start", async () => {
    const failure = { kind: "infrastructure", code: "thread_died" };
    await expect(poolOf(1, "missing.js").convert(task())).rejects.toMatchObject({ failure });
  });
});

describe("scratch", () => {
  it("clears the folders of dead processes, and no others", async () => {
    const parent = workspace({}).folder;
    const first = new Scratch(parent);
    const used = await first.use(async (folder) => {
      writeFileSync(join(folder, "table.parquet"), "");
      return folder;
    });
    await expect(first.use((folder) => Promise.reject(readdirSync(folder)))).rejects.toEqual([]);
    expect(readdirSync(dirname(used))).toEqual([]);
    const space = basename(dirname(used)).split("-")[2];
    const leave = (owner, pid, age = 0) => {
      const name = `headrace-scratch-${owner}-${pid}-${randomUUID()}`;
      mkdirSync(join(parent, name, "load"), { recursive: true });
      utimesSync(join(parent, name), Date.now() / 1000 - age, Date.now() / 1000 - age);
      return name;
    };
    const [dead, elsewhere] = [spawnSync(process.execPath, ["-v"]).pid, "0".repeat(16)];
    const kept = [basename(dirname(used)), leave(space, process.ppid, 3600), leave(elsewhere, dead)];
    leave(space, dead);
    leave(space, process.pid, 3600);
    leave(elsewhere, process.ppid, 3600);
    await new Scratch(parent).close();
    expect(readdirSync(parent).sort()).toEqual(kept.sort());
    await first.close();
  });

  it.runIf(existsSync("/dev/full"))("says when its disk is full", async () => {
    const error = await Promise.try(() => writeFileSync("/dev/full", "x")).catch((thrown) => thrown);
    expect(failureOf(error)).toMatchObject({ kind: "infrastructure", code: "scratch_full" });
  });
});
