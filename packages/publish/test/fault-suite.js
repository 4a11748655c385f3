// Fails the store at every write of a publication and of a compaction, and pauses a publisher at every request while
// another finishes. Nothing here depends on timing: each scenario names the request at which it acts.
//
// A feed goes through three states: it has been published, it has new loads, and then something else happens meanwhile.
// Every version of a table must hold the rows of one of those states, and none may go back to an earlier state.
import { cpSync, readFileSync } from "node:fs";
import { expect } from "vitest";
import { findLoads, retract } from "#ops/retract";
import { Publisher } from "#publish";
import { openStore, StoreError } from "#store";
import { freshFolder, intercepted, Lake, loader, sha256 } from "../../load/test/lake.js";
import { DeltaTable, listCleanup } from "../src/delta/index.ts";
import { readRows, readVersions, toWords } from "./log-reader.js";
import { changes, csv, mergeContract, merged } from "./stories.js";
import { Player, publish, rootOf } from "./story-player.js";

/** `tables` has the columns to compare, children first. */
export const FEEDS = {
  "an appended table": {
    contract: { delivery: "replace" },
    tables: { orders: ["id", "qty"] },
    rowsOf: (orders) => ({ orders }),
    // The new loads fill a tier, so their publication is followed by a compaction.
    published: { files: { "a.csv": csv("a,1"), "b.csv": csv("b,1"), "c.csv": csv("c,1") }, rows: "a,1 b,1 c,1" },
    loaded: { files: { "d.csv": csv("d,1"), "e.csv": csv("e,1") }, rows: "a,1 b,1 c,1 d,1 e,1" },
    meanwhile: {
      "a new load": { file: ["f.csv", csv("f,1")], rows: "a,1 b,1 c,1 d,1 e,1 f,1" },
      "a replacement": { file: ["a.csv", csv("a,2")], rows: "a,2 b,1 c,1 d,1 e,1" },
      "a retraction": { retract: "d.csv", rows: "a,1 b,1 c,1 e,1" },
    },
  },
  "a merge": {
    contract: mergeContract(),
    tables: { tags: ["id", "tag"], customers: ["id", "name"] },
    rowsOf: merged,
    published: { files: { "1.ndjson": changes("a,1,p b,1,p c,1,p d,3 e,3") }, rows: "a,p b,p c,p" },
    loaded: {
      files: { "2.ndjson": changes("a,2,q b,3 d,4,q"), "3.ndjson": changes("f,1,q") },
      rows: "a,q c,p d,q f,q",
    },
    meanwhile: {
      "a new load": { file: ["4.ndjson", changes("a,1,r b,2,r d,3,r e,2,r f,2 c,2,r")], rows: "a,q c,r d,q" },
      "a replacement": { file: ["3.ndjson", changes("f,1,q b,4,r a,3")], rows: "b,r c,p d,q f,q" },
      "a retraction": { retract: "2.ndjson", rows: "a,p b,p c,p f,q" },
    },
  },
};

export const FAULTS = ["dropped", "crash", "reply lost", "applied during the next try", "applied after the recovery"];

export const isWrite = ({ method }) => ["create", "replace", "copy", "delete"].includes(method);
const describeRequest = ({ method, key }) => `${method} ${key}`;

/** Takes a feed to its second state, once. Each scenario starts from a copy of that output. */
export async function prepareFeed(feed) {
  const lake = await Lake.at(freshFolder(), { contract: feed.contract });
  const player = new Player(lake);
  await publish(await player.act({ deliver: feed.published.files }));
  await player.act({ deliver: feed.loaded.files });
  await lake.deliver(Object.fromEntries(Object.values(feed.meanwhile).flatMap(({ file }) => (file ? [file] : []))));
  const pending = (await lake.discover()).filter(({ state }) => state === "pending");

  async function start(meanwhile) {
    const output = freshFolder();
    cpSync(lake.output.location, output, { recursive: true });
    const copy = Object.assign(new Lake(), lake, { output: await openStore(output) });
    return new Scenario(copy, feed, feed.meanwhile[meanwhile], pending);
  }
  const requests = [];
  await (await start()).publish((request) => (requests.push(request), request.send()));
  return { start, requests };
}

class Scenario {
  #lake;
  #feed;
  #meanwhile;
  #pending;
  /** The keys of the objects that were created, in the order in which they appeared. */
  #created = [];

  constructor(lake, feed, meanwhile, pending) {
    [this.#lake, this.#feed, this.#meanwhile, this.#pending] = [lake, feed, meanwhile, pending];
  }

  /** Makes a pass, as a new process would. `around(request)` stands between it and the store. */
  async publish(around = ({ send }) => send()) {
    let hasStarted = false;
    const dataset = await this.#lake.open({}, (store) =>
      intercepted(store, (request) =>
        hasStarted ? around({ ...request, send: (args) => this.#send(request, args) }) : request.send(),
      ),
    );
    hasStarted = true;
    return new Publisher(dataset).publish({ emit() {} });
  }

  /** Fails one write, and then lets the feed move on and a healthy publisher recover. Resolves to that write. */
  async failWrite(index, fault) {
    const failure = new StoreError("transient", "The store did not answer.");
    const late = [];
    let [count, failed] = [0];
    await this.publish(async (request) => {
      if (failed && fault === "crash") throw failure;
      if (!isWrite(request) || count++ !== index) return request.send();
      failed = request;
      if (fault === "reply lost") await request.send();
      // A write that is applied late must not need the scratch folder.
      const args = request.args.map((arg) => (arg?.[0]?.path ? readFileSync(arg[0].path) : arg));
      if (fault.startsWith("applied")) late.push(() => request.send(args));
      throw failure;
    }).catch((error) => expect(error).toBe(failure));

    await this.#moveOn();
    await this.publish(async (request) => {
      // The recovery has read the tables and prepared its files by then.
      const isCommit = request.method === "create" && request.key.includes("/_delta_log/");
      if (isCommit && fault === "applied during the next try") await late.pop()?.();
      return request.send();
    });
    await late.pop()?.();
    return describeRequest(failed);
  }

  /** Holds one request of a publisher while the feed moves on and another publisher finishes. Resolves to that request. */
  async pauseAt(index) {
    let [count, held] = [0];
    let other = Promise.resolve();
    await this.publish(async (request) => {
      if (count++ === index) {
        held = request;
        other = this.#moveOn().then(() => this.publish());
        await other;
      }
      return request.send();
    });
    // The held request may be one whose failure the publisher passes over.
    await other;
    return describeRequest(held);
  }

  /** Asserts all that must hold, and resolves to a check of each version, as `playStory` does. */
  async verify(label) {
    const { tables, rowsOf, published, loaded } = this.#feed;
    const store = this.#lake.output;
    const states = [published, loaded, this.#meanwhile].filter(Boolean).map(({ rows }) => rowsOf(rows));
    const [checks, statesByCommit] = [[], new Map()];
    for (const [table, columns] of Object.entries(tables)) {
      const root = rootOf(table);
      const expected = states.map((rows) => rows[table].split(" ").sort());
      let state = 0;
      for (const [version, contents] of (await readVersions(store, root)).entries()) {
        const rows = toWords(await readRows(store, root, contents), columns);
        expect(expected.slice(state), `${label}: version ${version} of ${table}`).toContainEqual(rows);
        state = expected.findIndex((each) => each.join() === rows.join());
        statesByCommit.set(`${root}/_delta_log/${String(version).padStart(20, "0")}.json`, { table, state });
        checks.push({ label, table, url: store.url(root), version, columns, rows });
      }
      expect(state, `${label}: the last state of ${table}`).toBe(states.length - 1);
    }

    const reached = Object.fromEntries(Object.keys(tables).map((table) => [table, 0]));
    for (const { table, state } of this.#created.flatMap((key) => statesByCommit.get(key) ?? [])) {
      reached[table] = state;
      expect(reached.tags ?? 0, `${label}: a child is behind its parent`).toBeGreaterThanOrEqual(
        reached.customers ?? 0,
      );
    }
    await this.#verifyLoads(label);
    await this.#verifyOrphans(label);
    return checks;
  }

  async #verifyLoads(label) {
    const store = this.#lake.output;
    const { file, retract: retracted } = this.#meanwhile ?? {};
    const files = { ...this.#feed.published.files, ...this.#feed.loaded.files, ...(file && { [file[0]]: file[1] }) };
    delete files[retracted];
    const rows = await readRows(store, rootOf("loads"), (await readVersions(store, rootOf("loads"))).at(-1));
    const expected = Object.entries(files).map(([key, text]) => `${key},${sha256(text)}`);
    expect(toWords(rows, ["key", "source_file_sha256"]), label).toEqual(expected.sort());
  }

  /** Once a table has its next commit, the orphans are exactly the files that no version has. */
  async #verifyOrphans(label) {
    const store = this.#lake.output;
    const files = (await this.#lake.keys("shop/")).concat(await this.#lake.keys("_headrace/"));
    const byRoot = Map.groupBy(
      files.filter((key) => key.includes("/part-")),
      (key) => key.split("/part-")[0],
    );
    for (const [root, keys] of byRoot) {
      const named = (await readVersions(store, root)).flatMap(({ files }) =>
        files.map(({ path }) => `${root}/${path}`),
      );
      const unnamed = keys.filter((key) => !named.includes(key));
      expect(keys, label).toEqual(expect.arrayContaining(named));
      if (unnamed.length === 0) continue;
      const table = new DeltaTable(store, root);
      const base = await table.read();
      const next = await table.commit(base, { publication: base.publication, add: [], remove: [], dataChange: false });
      const { orphans } = await listCleanup(table, next, 0);
      expect(new Set(orphans.map(({ key }) => key)), label).toEqual(new Set(unnamed));
    }
  }

  async #moveOn() {
    if (!this.#meanwhile) return;
    const dataset = await this.#lake.open();
    const { file, retract: name } = this.#meanwhile;
    if (name) return retract((await findLoads([dataset], [sha256(this.#feed.loaded.files[name])]))[0]);
    const found = this.#pending.find(({ job }) => job.source.key === file[0]);
    expect(await loader.settle(dataset, found, {})).toMatchObject({ status: "loaded" });
  }

  async #send({ store, method, key, send }, otherArgs) {
    const reply = await (otherArgs ? store[method](...otherArgs) : send());
    if (method === "create" && reply) this.#created.push(key);
    return reply;
  }
}
