// Fails the store at every write of a load and its archive, and pauses a worker at every request. Nothing here depends
// on timing: each scenario names the request at which it acts.
import { readFileSync } from "node:fs";
import { buffer } from "node:stream/consumers";
import { gunzipSync } from "node:zlib";
import pLimit from "p-limit";
import { expect, it } from "vitest";
import { Ledger } from "#ledger";
import { StoreError } from "#store";
import { intercepted, loader, sha256 } from "./lake.js";
import { isThorough } from "../../../test/support/thorough.js";

/** Two tables and an audit. */
const FILE = ['{"id":"a","items":[{"id":"a1"},{"id":"a2"}]}', '{"id":7,"items":[]}', '{"id":"b","items":[]}'].join(
  "\n",
);
const LOAD = `shop/v1/${sha256(FILE)}`;
const items = { parent: "orders", each: "items", columns: { id: "string" } };
const contract = { max_bad: 1, tables: { orders: { columns: { id: "string" } }, items } };
const note = { type: "string", optional: true };
const REVISIONS = {
  same: {},
  newer: { revision: 1, tables: { orders: { columns: { id: "string", note } }, items } },
  stricter: { revision: 1, max_bad: 0 },
  looser: { revision: 2 },
};
/** The claim, two tables, the audit, the manifest, `_SUCCESS`, the receipt, the note, the claim's deletion, the copy, the source's. */
const WRITES = 11;
/** The decisions, the receipts, and the list of revisions. */
const REQUESTS_TO_START = 3;
const FAULTS = ["dropped", "reply lost", "applied during the next try", "applied after the recovery"];

const isWrite = ({ method }) => ["create", "replace", "delete"].includes(method);
const range = (length) => Array.from({ length }, (_, index) => index);

/** A write that is applied late must not need the scratch folder. */
async function bytesOf(body) {
  if (body instanceof Uint8Array) return body;
  if (!Array.isArray(body)) return buffer(body);
  return Buffer.concat(body.map((part) => (part.path ? readFileSync(part.path).subarray(part.start, part.end) : part)));
}

/** One lake, with a watch on every write that reaches it. */
class Scenario {
  violations = [];
  #committed;

  static async start(newLake, settings, files = { "a.ndjson": FILE }) {
    const scenario = new Scenario();
    scenario.lake = await newLake({ contract, ...settings });
    scenario.sources = Object.keys(files).length;
    await scenario.lake.deliver(files);
    await scenario.lake.updateIndex();
    return scenario;
  }

  /** A worker. Once it has started, `around(request, send)` stands between it and the stores. */
  async worker(revision = {}, around = (_, send) => send()) {
    let started = false;
    const dataset = await this.lake.open(revision, (store) =>
      intercepted(store, (request) =>
        started ? around(request, (args) => this.#send(request, args)) : request.send(),
      ),
    );
    const found = await this.lake.discover(dataset);
    started = true;
    const due = found.filter(({ state }) => state === "pending");
    return { jobs: due.map(({ job }) => job), load: (job) => loader.load(dataset, job) };
  }

  /** What the producer and a healthy worker do. Resolves to the results. */
  async recover(revision, around) {
    const { jobs, load } = await this.worker(revision, around);
    const results = [];
    for (const job of jobs) results.push(await load(job));
    return results;
  }

  async #send({ store, method, key, args }, otherArgs = args) {
    if (method === "replace") this.violations.push(`${key} was overwritten`);
    if (method === "delete" && key.endsWith(".ndjson") && !(await this.#isSafe())) {
      this.violations.push(`${key} was deleted before it was safe`);
    }
    if (method.startsWith("list")) return Array.fromAsync(store[method](...otherArgs));
    const reply = await store[method](...otherArgs);
    if (method === "create" && key.endsWith("/_SUCCESS")) this.#committed ??= await this.#published();
    return reply;
  }

  async #isSafe() {
    const copies = await this.lake.keys("", this.lake.archive);
    const receipts = await this.lake.keys("_headrace/shop/receipts/");
    return this.#committed !== undefined && receipts.length > 0 && copies.length > 0;
  }

  async #published() {
    const { output } = this.lake;
    return [
      ...(await Array.fromAsync(output.listVersions("shop/"))),
      ...(await Array.fromAsync(output.listVersions("_audit/"))),
    ];
  }

  /** Every row once, nothing committed ever changed, no source lost, and nothing left to do. */
  async verify(label) {
    const { lake } = this;
    expect(this.violations, label).toEqual([]);
    expect(await this.#published(), label).toEqual(this.#committed);
    const rows = [await lake.ids(), await lake.ids("items")];
    expect(rows.flat(), label).toEqual(["a", "b", "a1", "a2"]);
    const { tables, audit } = await lake.json(`${LOAD}/manifest.json`);
    for (const table of Object.values(tables)) {
      expect(sha256(await lake.output.get(`${LOAD}/${table.file}`)), label).toBe(table.sha256);
    }
    expect(sha256(await lake.output.get(`_audit/${LOAD}.parquet`)), label).toBe(audit.sha256);

    const records = await Array.fromAsync(lake.output.listVersions("_headrace/shop/", { includeDeleted: true }));
    const named = (part) => records.filter(({ key }) => key.includes(part));
    expect([named("/claims/").length, named(".loaded.").length, named("/receipts/").length], label).toEqual([
      0,
      1,
      this.sources,
    ]);
    // The notes have told the index of everything that a listing finds.
    expect(await new Ledger(lake.output, "shop").index.compare(), label).toEqual({ missing: [], deleted: [] });
    if (!lake.settings.archive) return;
    expect(await lake.keys("", lake.input), label).toEqual([]);
    const copies = await Promise.all((await lake.keys("", lake.archive)).map((key) => lake.archive.get(key)));
    expect(
      copies.map((copy) => gunzipSync(copy).toString()),
      label,
    ).toEqual(range(this.sources).map(() => FILE));
  }
}

/** Runs one try for each of `faults`, as `[write, kind]`, then recovers. False if the last fault's write never came. */
async function withFaults(newLake, faults) {
  const scenario = await Scenario.start(newLake, { archive: true });
  const late = { "applied during the next try": [], "applied after the recovery": [] };
  const apply = async (writes) => {
    for (const write of writes.splice(0)) await write();
  };

  let injected = false;
  for (const [at, kind] of [...faults, []]) {
    const due = late["applied during the next try"].splice(0);
    let writes = 0;
    if (kind) injected = false;
    const results = await scenario.recover({}, async (request, send) => {
      if (!isWrite(request)) return send();
      await apply(due);
      if (writes++ !== at) return send();
      injected = true;
      const args = request.method === "delete" ? [request.args[0]] : [request.key, await bytesOf(request.args[1])];
      if (kind === "reply lost") await send(args);
      else late[kind]?.push(() => send(args));
      throw new StoreError("transient", "A fault.");
    });
    await apply(due);
    expect(results.some(({ status }) => status === "failed")).toBe(kind !== undefined && injected);
  }
  if (late["applied after the recovery"].length > 0) {
    await apply(late["applied after the recovery"]);
    await scenario.recover();
  }
  await scenario.verify(JSON.stringify(faults));
  return injected;
}

/** Pauses one worker before its request number `at` while another does all it can. False if there is no such request. */
async function withPause(newLake, at, { paused = "same", other = "same", archive, twin }) {
  const files = { "a.ndjson": FILE, ...(twin && { "b.ndjson": FILE }) };
  const scenario = await Scenario.start(newLake, archive ? { archive } : {}, files);
  const label = JSON.stringify({ at, paused, other, archive, twin });
  let requests = 0;
  const results = [];
  const frozen = await scenario.worker(REVISIONS[paused], async (_, send) => {
    if (requests++ === at) {
      const { jobs, load } = await scenario.worker(REVISIONS[other]);
      for (const job of twin ? jobs.slice(1) : jobs) results.push(await load(job));
    }
    return send();
  });
  results.push(await frozen.load(frozen.jobs[0]));
  if (requests <= at) return false;
  // The two alone must have finished the work, with no producer to clear up after them.
  expect(
    results.filter(({ status }) => status === "failed"),
    label,
  ).toEqual([]);
  // A stricter revision judges both jobs if it is registered before either has started.
  // One that has paused before its note has quarantined the file already.
  if (results.every(({ status }) => status === "quarantined")) {
    expect(
      [other === "stricter" ? at < REQUESTS_TO_START : at === requests - 1, await scenario.lake.keys("shop/")],
      label,
    ).toEqual([true, []]);
  } else await scenario.verify(label);
  return true;
}

const atOnce = pLimit(8);

/** Where requests are slow, leave out `thorough`: the protocol is the same, and only the store differs. */
export function faultSuite(newLake, { thorough }) {
  it.each(thorough ? FAULTS : ["reply lost"])("survives a write that is %s, at every write", async (kind) => {
    const injected = await atOnce.map(range(WRITES + 1), (at) => withFaults(newLake, [[at, kind]]));
    expect(injected).toEqual([...range(WRITES).map(() => true), false]);
  });

  it.runIf(thorough)("survives a fault at any write, and a second at any write of the recovery", async () => {
    // Every pair of writes, with the pairs of kinds in turn. A thorough run tries every pair of kinds at each.
    const kinds = FAULTS.flatMap((kind, index) => range(4).map((step) => [kind, FAULTS[(index + step) % 4]]));
    const kindsAt = (first) => (isThorough ? kinds : [kinds[(5 * first) % 16]]);
    const pairs = range(WRITES).flatMap((first) => kindsAt(first).map((pair) => [first, ...pair]));
    const tried = await atOnce.map(pairs, async ([first, kind, second]) => {
      let at = 0;
      while (
        await withFaults(newLake, [
          [first, kind],
          [at, second],
        ])
      )
        at++;
      return at;
    });
    expect(Math.max(...tried)).toBeGreaterThanOrEqual(WRITES - 1);
  });

  const races = [
    { other: "newer", archive: true },
    { other: "stricter", archive: true },
    { archive: true },
    {},
    { other: "newer" },
    { other: "stricter" },
    { paused: "newer" },
    { paused: "stricter", other: "looser" },
    { other: "newer", twin: true, archive: true },
  ].slice(0, thorough ? undefined : 1);
  it.each(races)("survives a worker that pauses at every step while another finishes: %j", async (race) => {
    const parallel = 4;
    const steps = await atOnce.map(range(parallel), async (at) => {
      while (await withPause(newLake, at, race)) at += parallel;
      return at;
    });
    expect(Math.min(...steps)).toBeGreaterThanOrEqual(race.paused === "stricter" ? 6 : 12);
  });
}
