// Plays a random sequence of deliveries and operators' commands into a real dataset and into the model, and compares them.
import { Readable } from "node:stream";
import { text as readText } from "node:stream/consumers";
import * as fc from "fast-check";
import { expect } from "vitest";
import { isDue } from "#discover";
import { loadHash } from "#ledger";
import { backfill } from "#ops/backfill";
import { ignoreDeadLetters, listDeadLetters } from "#ops/dlq";
import { query, readSnapshots } from "#ops/query";
import { withRejects } from "#ops/rejects";
import { eraseAll, findLoads, planErasure, retract, undoRetraction } from "#ops/retract";
import { loader, sha256 } from "../../packages/load/test/lake.js";
import { byId, COLUMNS, MAX_BAD, Model, rowsOf } from "./model.js";
import { TableJudge } from "./tables.js";

const HEADER = `${COLUMNS.join()}\n`;
const KEYS = ["a.csv", "b.csv"];
const VENDOR_ACTS = ["new", "repeat", "grow", "grow", "growBadly", "correct", "bad"];
const OPERATOR_ACTS = [
  "load",
  "load",
  "load",
  "fix",
  "fix",
  "retry",
  "ignore",
  "retract",
  "undo",
  "erase",
  "loosen",
  "reload",
  "state",
];

class Game {
  #nextId = 0;
  #revision = 0;
  #version = 1;
  /** By key, the vendor's last file. */
  #sent = new Map();
  /** The files that the next load will find, as `[key, text]`. */
  #pending = [];
  /** By key, the text that is in the input, for a folder. */
  #inInput = new Map();

  constructor(lake, { rule, partitionBy, random }, judge) {
    this.lake = lake;
    this.partitionBy = partitionBy;
    this.tables = new TableJudge(lake, judge);
    this.model = new Model(rule);
    this.random = [...random];
    this.isVersioned = lake.input.kind === "s3";
  }

  // What a vendor does.
  new(key) {
    return this.#send(key, HEADER + this.#rows("open", "held"));
  }
  repeat(key) {
    return this.#send(key, this.#last(key));
  }
  grow(key) {
    return this.#send(key, this.#last(key) + this.#rows("open"));
  }
  growBadly(key) {
    return this.#send(key, this.#last(key) + this.#rows("held"));
  }
  correct(key) {
    return this.#send(key, HEADER + this.#rows("open") + this.#last(key).slice(HEADER.length));
  }
  bad(key) {
    return this.#send(key, HEADER + this.#rows("held", "open", "held"));
  }

  // What an operator does.
  async load(key, { retry = false } = {}) {
    const { model } = this;
    const again = retry ? model.retriable().filter((delivery) => this.#isReadable(delivery)) : [];
    for (const delivery of again) model.judge(delivery);
    for (const [key, text] of this.#pending.splice(0)) model.receive(key, text);

    const dataset = await this.#open();
    const due = (await this.lake.discover(dataset)).filter((found) => isDue(found, retry));
    while (due.length > 0) {
      // Unless one delivery simply replaces another, a job waits for the earlier ones of its key.
      const { job } = this.#pick(due);
      const isOrdered = [null, "append", "merge"].includes(model.rule);
      const index = due.findIndex((found) => (isOrdered ? found.job.source.key === job.source.key : found.job === job));
      expect(await loader.settle(dataset, due.splice(index, 1)[0], { retry })).not.toMatchObject({ status: "failed" });
    }
  }
  async retry(key) {
    await this.load();
    await this.load(key, { retry: true });
  }
  async fix(key) {
    await this.load();
    const { model } = this;
    const isFixable = ({ text, state }) => state === "loaded" && !model.loads.get(text) && text.includes("held");
    const owner = this.#pick(model.deliveries.filter((it) => isFixable(it) && !this.model.erased.has(it.text)));
    if (!owner) return;
    const status = `fixed${this.#nextId++}`;
    const rejects = await withRejects([await this.#open()], this.#loadOf(owner.text), {}, (it) =>
      readText(Readable.from(it.file())),
    );
    const name = this.#pick([key, `${status}.csv`]);
    await this.lake.deliver({ [name]: rejects.replace(/held(?=\r?$)/gm, status) });
    this.#inInput.delete(name);
    for (const row of rowsOf(owner.text).filter((each) => each.endsWith("held"))) {
      model.fixes.push({ owner: owner.text, row: row.replace("held", status) });
    }
    await this.load();
  }
  async ignore() {
    await this.load();
    const delivery = this.#pick(this.model.retriable());
    if (!delivery) return;
    const context = { datasets: [await this.#open()], queues: null };
    const ids = [];
    for (const { dataset, job, refusals } of await listDeadLetters(context)) {
      if (refusals[0] && (await dataset.ledger.quarantine.read(refusals[0])).load === this.#loadOf(delivery.text))
        ids.push(job.id);
    }
    expect(ids).not.toEqual([]);
    await ignoreDeadLetters(context, { ids });
    for (const other of this.model.retriable()) if (other.text === delivery.text) other.state = "ignored";
  }
  retract() {
    return this.#withLoad(async (text, named) => {
      await retract(named);
      this.model.retracted.add(text);
    });
  }
  undo() {
    return this.#withLoad(async (text, named) => {
      await undoRetraction(named);
      this.model.retracted.delete(text);
    }, this.model.retracted);
  }
  erase() {
    return this.#withLoad(async (text, named) => {
      await this.tables.judgeVersions();
      await Array.fromAsync(eraseAll(named.dataset, [(await planErasure(named)).erasure]));
      this.model.erased.add(text);
      this.model.retracted.add(text);
      this.model.fixes = this.model.fixes.filter(({ owner }) => owner !== text);
    });
  }
  reload() {
    return this.#withLoad(async (text, { dataset, deliveries }) => {
      if (!this.#canReadLoad(text)) return;
      await loader.reload(dataset, deliveries, this.#revision, {});
      this.model.loads.set(text, this.model.isLoose);
    });
  }
  loosen() {
    this.#revision++;
    this.model.isLoose = true;
  }
  async state() {
    await this.load();
    const { model } = this;
    if (model.rule) return;
    this.#revision++;
    model.rule = this.#pick(["append", "replace"]);
    for (const delivery of model.retriable())
      if (delivery.state === "changed" && this.#isReadable(delivery)) model.judge(delivery);
    await this.load();
  }

  /** A new version with a looser rule has the same rows, and also the rejects that nobody has fixed. */
  async backfill() {
    [this.#version, this.#revision, this.model.isLoose] = [2, 0, true];
    const options = { signal: new AbortController().signal, emit() {}, onResult() {} };
    expect(await backfill([await this.#open()], options)).toEqual([]);
    for (const text of this.model.loads.keys()) this.model.loads.set(text, true);
  }

  /** `pass` is what the publisher does first: `publish`, `crash` or `skip`. */
  async compare(pass) {
    await this.tables[pass]((wrap) => this.#open(wrap), this.model.tables());
    const rows = [];
    await query(
      await readSnapshots([await this.#open()]),
      "SELECT id || ',' || status FROM tickets",
      async ({ chunks }) => {
        for await (const chunk of chunks) rows.push(...chunk.flat());
      },
    );
    expect(rows.sort(byId)).toEqual(this.model.tables().tickets);
  }

  #open(wrap) {
    const { rule, isLoose } = this.model;
    const status = { type: "string", pattern: isLoose ? String.raw`\w+` : String.raw`open|fixed\d+` };
    const columns = { id: "int64", customer: "string", at: "int32", op: "string", status };
    const tickets = { columns, partition_by: this.partitionBy };
    const notes = {
      parent: "tickets",
      each: "notes",
      inherit: ["status"],
      columns: { id: { type: "int64", from: "." } },
    };
    const contract = {
      version: this.#version,
      revision: this.#revision,
      max_bad: MAX_BAD,
      tables: { tickets },
      ...(rule && { delivery: rule }),
      ...(rule === "snapshot" && { order_by: "arrival" }),
      // Every file has the same suffix, so they all form one group.
      ...(rule === "replace_by" && { delivery: "replace", path: "*.{suffix}", replace_by: ["suffix"] }),
      ...(rule === "merge" && {
        order_by: "at",
        delete_when: { op: ["D"] },
        csv: { embedded: { notes: "notes" } },
        tables: { tickets: { ...tickets, key: ["customer"] }, notes },
      }),
    };
    return this.lake.open(contract, wrap);
  }

  /** A folder keeps only the last file of each name. */
  async #send(key, text) {
    if (!this.isVersioned) this.#pending = this.#pending.filter(([other]) => other !== key);
    this.#pending.push([key, text]);
    this.#sent.set(key, text);
    this.#inInput.set(key, text);
    await this.lake.deliver({ [key]: text });
  }

  async #withLoad(act, among = this.model.loads) {
    await this.load();
    const text = this.#pick([...among.keys()].filter((each) => !this.model.erased.has(each)));
    if (text) await act(text, (await findLoads([await this.#open()], [this.#loadOf(text)]))[0]);
  }

  #loadOf(text) {
    return loadHash([{}], [sha256(text)], this.model.rule === "replace_by" ? { suffix: "csv" } : {});
  }

  #isReadable({ key, text }) {
    return this.isVersioned || this.#inInput.get(key) === text;
  }

  #canReadLoad(text) {
    return this.lake.settings.archive || this.model.deliveries.some((it) => it.text === text && this.#isReadable(it));
  }

  #last(key) {
    return this.#sent.get(key) ?? HEADER + this.#rows("open");
  }

  #rows(...statuses) {
    const rowOf = (status, id = this.#nextId++) => {
      // Few customers and times make many conflicts and ties.
      const [customer, at, op] = Buffer.from(sha256(`${id} ${this.random.length}`), "hex");
      return `${id},c${customer % 3},${at % 2},${op % 4 ? "U" : "D"},[${id}],${status}\n`;
    };
    return statuses.map((status) => rowOf(status)).join("");
  }

  #pick(items) {
    return items[(this.random.shift() ?? 0) % items.length];
  }
}

/**
 * `passes` are what the publisher may do after a step, and `judge` is a further reader for the tables' versions.
 * `MODEL_RUNS` and `MODEL_SEED` give a longer or a different search.
 */
export function checkAgainstModel(newLake, { rules, runs, passes = ["publish", "publish", "crash", "skip"], judge }) {
  const act = fc.tuple(
    fc.oneof(fc.constantFrom(...VENDOR_ACTS), fc.constantFrom(...OPERATOR_ACTS)),
    fc.constantFrom(...KEYS),
    fc.constantFrom(...passes),
  );
  const games = fc.record({
    rule: fc.constantFrom(...rules),
    archive: fc.boolean(),
    partitionBy: fc.constantFrom(undefined, undefined, ["customer"], ["at"]),
    acts: fc.array(act, { maxLength: 24, size: "max" }),
    random: fc.noShrink(fc.array(fc.nat(99), { minLength: 60, maxLength: 60 })),
  });
  async function play({ archive, acts, ...settings }) {
    const game = new Game(await newLake(archive ? { archive } : {}), settings, judge);
    for (const [name, key, pass] of [["new", KEYS[0]], ...acts, ["load", KEYS[0], "publish"]]) {
      await game[name](key);
      if (OPERATOR_ACTS.includes(name)) await game.compare(pass);
    }
    if (archive || game.isVersioned) {
      await game.backfill();
      await game.compare("publish");
    }
    await game.tables.judgeVersions();
  }
  const { MODEL_RUNS = runs, MODEL_SEED = 1 } = process.env;
  return fc.assert(fc.asyncProperty(games, play), { seed: Number(MODEL_SEED), numRuns: Number(MODEL_RUNS) });
}
