import { once } from "node:events";
import { join } from "node:path";
import { setImmediate } from "node:timers/promises";
import { expect, onTestFinished, test, vi } from "vitest";
import { openStore } from "#store";
import { ThreadPool } from "../src/pool.ts";
import { spareThreadsOf, ThreadLender } from "../src/spare-threads.ts";
import { makeContract, makeRequest } from "../../convert/test/conversions.js";
import { workspace } from "../../../test/support/headrace.js";

/** Links one file to a lender whose threads work until the test ends each. */
function lenderOf(size) {
  const running = [];
  const lender = new ThreadLender(size, (offer) => {
    const { promise, resolve, reject } = Promise.withResolvers();
    running.push({ finish: () => resolve(offer.reply.postMessage(offer.segment)), die: reject });
    return promise;
  });
  const ended = new AbortController();
  onTestFinished(() => ended.abort());
  lender.countFiles(1);
  const spare = spareThreadsOf(lender.link(ended.signal));
  const untilRunning = async (count) => {
    while (running.length < count) await setImmediate();
  };
  return { lender, spare, running, untilRunning };
}

test("idle threads are lent, and are given up as soon as other files need them", async () => {
  const { lender, spare, running, untilRunning } = lenderOf(3);
  expect(spare.count).toBe(2);
  const [first, second, third] = [1, 2, 3].map((segment) => spare.convert({}, segment));
  await untilRunning(2);
  lender.countFiles(1);
  lender.countFiles(1);
  expect([spare.count, await third]).toEqual([0, undefined]);
  for (const { finish } of running) finish();
  expect([await first, await second, running.length]).toEqual([1, 2, 2]);
  lender.countFiles(-1);
  expect(spare.count).toBe(1);
});

test("a segment whose thread dies goes back to its file", async () => {
  const { spare, running, untilRunning } = lenderOf(2);
  const [first, second] = [1, 2].map((segment) => spare.convert({}, segment));
  await untilRunning(1);
  running[0].die(new Error("Out of memory"));
  await untilRunning(2);
  running[1].finish();
  expect([await first, await second]).toEqual([undefined, 2]);
});

/** Converts the same file of many segments on a new pool of real threads. */
async function convertOn(threads) {
  const rows = Array.from({ length: 20_000 }, (_, id) => `${id % 977 === 0 ? "x" : id % 19_990},"note\n${id}"\n`);
  const location = join(workspace({ "in/a.csv": `id,note\n${rows.join("")}` }).folder, "in");
  const files = [{ name: "a.csv", location, object: await (await openStore(location)).stat("a.csv") }];
  const contract = makeContract({ columns: { id: "int32", note: "string" }, table: { key: ["id"] }, max_bad: 100 });
  const pool = new ThreadPool(threads);
  onTestFinished(() => pool.close());
  const request = makeRequest(contract, {}, { bounds: { scanBytes: 4096, segmentBytes: 30_000 } });
  const { counts, tables, audit } = await pool.convert({ ...request, files, contractKey: "a" });
  return { counts, hashes: [tables.t.sha256, audit.sha256] };
}

test("a file has the same bytes on one real thread and on three", async () => {
  const { Piscina } = await import("piscina");
  const run = vi.spyOn(Piscina.prototype, "run");
  onTestFinished(() => run.mockRestore());
  const alone = await convertOn(1);
  expect([alone.counts.loaded, run.mock.calls.length]).toEqual([19_970, 1]);
  expect(await convertOn(3)).toEqual(alone);
  const lent = run.mock.settledResults.filter(({ type }, call) => type === "fulfilled" && run.mock.calls[call][1].name);
  expect(lent.length).toBeGreaterThan(1);
});

test("a file does not wait for a spare thread that cannot start", async () => {
  const { Piscina } = await import("piscina");
  const run = Reflect.get(Piscina.prototype, "run");
  // Piscina reports such a thread as an error of the pool, and keeps the task until it is aborted.
  const spy = vi.spyOn(Piscina.prototype, "run").mockImplementation(function (task, options) {
    if (options.name !== "runOffer") return run.call(this, task, options);
    void setImmediate().then(() => this.emit("error", new Error("EAGAIN")));
    return once(options.signal, "abort").then(() => options.signal.throwIfAborted());
  });
  onTestFinished(() => spy.mockRestore());
  expect((await convertOn(2)).counts.loaded).toBe(19_970);
  expect(spy.mock.calls.length).toBeGreaterThan(1);
});
