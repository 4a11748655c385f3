// Archiving from a folder whose writers may still have their files open.
import fs from "node:fs";
import { dirname, join } from "node:path";
import { gzipSync } from "node:zlib";
import { afterEach, describe, expect, it, onTestFinished, vi } from "vitest";
import { readCurrentLoads, readDatasetHistory } from "#ledger";
import { endsMidRecordAside, sweepSetAside } from "#load";
import { batchContract } from "./batch-suite.js";
import { csv, freshFolder, intercepted, Lake, statuses } from "./lake.js";

const MINUTE = 60_000;
const [HALF, REST] = ["id,qty\na,1\nb,2", "50\nc,3\n"];
const NOTHING = { restored: [], blocked: [] };

afterEach(() => vi.restoreAllMocks());

async function newLake(settings) {
  const lake = await Lake.at(freshFolder(), { archive: true, contract: { delivery: "replace" }, ...settings });
  const root = lake.input.location;
  /** Opens the dataset at a time that is some minutes from now by the input's clock. */
  async function openLater(minutes) {
    const dataset = await lake.open();
    dataset.input.now = async () => Date.now() + minutes * MINUTE;
    return dataset;
  }
  return Object.assign(lake, {
    /** Starts a file whose writer has been idle for a minute. Returns a function that writes more, as long ago. */
    startWriting(key, text) {
      fs.mkdirSync(dirname(join(root, key)), { recursive: true });
      const fd = fs.openSync(join(root, key), "w");
      onTestFinished(() => fs.closeSync(fd));
      let seconds = Date.now() / 1000 - 60;
      const write = (more) => (fs.writeSync(fd, more), fs.futimesSync(fd, ++seconds, seconds));
      write(text);
      return write;
    },
    sweep: async (minutes = 0) => sweepSetAside(await openLater(minutes)),
    textOf: (key) => fs.readFileSync(join(root, key), "utf8"),
    textsOnDisk: () =>
      fs
        .readdirSync(root, { recursive: true, withFileTypes: true })
        .filter((entry) => entry.isFile())
        .map(({ parentPath, name }) => fs.readFileSync(join(parentPath, name), "utf8")),
    async currentRecords() {
      const { ledger } = await lake.open();
      const { current, decisions } = await readDatasetHistory(ledger);
      return Array.from(await readCurrentLoads(ledger, current, decisions), ({ deliveries }) => deliveries[0].read);
    },
  });
}

function failOnce(call, code) {
  vi.spyOn(fs, call).mockImplementationOnce(() => {
    throw Object.assign(new Error(code), { code });
  });
}

describe("a source that was written lately", () => {
  it.for([true, { delete: true }])("is loaded whole after an hour's pause in mid-row (%j)", async (archive) => {
    const lake = await newLake({ archive });
    const write = lake.startWriting("day/a.csv", HALF);
    expect(statuses(await lake.run())).toEqual(["loaded"]);
    expect([await lake.sweep(60), await lake.discover()]).toEqual([NOTHING, []]);

    write(REST);
    fs.rmdirSync(lake.input.url("day"));
    expect(await lake.sweep(600)).toEqual({ restored: ["day/a.csv"], blocked: [] });
    expect(lake.textOf("day/a.csv")).toBe(HALF + REST);
    expect([statuses(await lake.run()), await lake.currentRecords()]).toEqual([["loaded"], [3]]);

    await lake.sweep(110);
    expect(lake.textsOnDisk()).toEqual([HALF + REST]);
    await lake.sweep(120);
    expect(fs.readdirSync(lake.input.location, { recursive: true })).toEqual(["day"]);
  });

  it("is deleted at once if it is old, has a ready marker, or was erased", async () => {
    const lake = await newLake();
    await lake.deliver({ "old.csv": csv("a") });
    const [{ load }] = await lake.run();
    await (await lake.open()).ledger.decisions.add({ kind: "erase", loads: [load], sources: [] });
    lake.startWriting("erased.csv", csv("a"));
    await lake.run();
    lake.settings.readyMarker = "{key}.done";
    lake.startWriting("marked.csv", csv("b"));
    lake.startWriting("marked.csv.done", "done");
    await lake.run();
    expect(lake.textsOnDisk()).toEqual(["done"]);
  });

  it("waits aside, however long, until a newer upload under its key has been archived", async () => {
    const lake = await newLake();
    const write = lake.startWriting("a.csv", HALF);
    await lake.run();
    lake.startWriting("a.csv", csv("newer"));
    write(REST);
    expect(await lake.sweep(600)).toEqual({ restored: [], blocked: ["a.csv"] });
    expect(lake.textOf("a.csv")).toBe(csv("newer"));
    await lake.run();
    lake.settings.archive = null;
    await lake.sweep(600);
    expect([lake.textOf("a.csv"), lake.textsOnDisk()]).toEqual([HALF + REST, [HALF + REST]]);
  });

  it("returns once if several processes sweep, or one dies, or it cannot be hard linked", async () => {
    const faults = [() => {}, () => failOnce("rmSync", "EIO"), () => failOnce("linkSync", "EPERM")];
    for (const fault of faults) {
      const lake = await newLake();
      const write = lake.startWriting("a.csv", HALF);
      await lake.run();
      write(REST);
      const dataset = await lake.open();
      await dataset.input.now();
      fault();
      await sweepSetAside(dataset).catch((error) => expect(error.message).toContain("EIO"));
      await Promise.all([sweepSetAside(dataset), sweepSetAside(dataset), sweepSetAside(dataset)]);
      expect([lake.textOf("a.csv"), fs.readdirSync(lake.input.location)]).toEqual([HALF + REST, ["a.csv"]]);
    }
  });

  it("stays in the input until it is old, if it cannot be renamed", async () => {
    const lake = await newLake();
    lake.startWriting("a.csv", HALF);
    const { renameSync } = fs;
    vi.spyOn(fs, "renameSync").mockImplementation((from, to) => {
      if (from === lake.input.url("a.csv")) throw Object.assign(new Error("EXDEV"), { code: "EXDEV" });
      renameSync(from, to);
    });
    expect([statuses(await lake.run()), lake.textOf("a.csv")]).toEqual([["loaded"], HALF]);
    vi.restoreAllMocks();
    const dataset = await lake.open();
    dataset.input.now = async () => Date.now() + 120 * MINUTE;
    expect([statuses(await lake.run({ dataset })), lake.textsOnDisk()]).toEqual([["unchanged"], []]);
  });

  it("does not return once it has been erased", async () => {
    const lake = await newLake();
    const write = lake.startWriting("a.csv", HALF);
    await lake.run();
    const [{ load, sourceId }] = await lake.receipts();
    await (await lake.open()).ledger.decisions.add({ kind: "erase", loads: [load], sources: [sourceId] });
    write(REST);
    expect([await lake.sweep(), lake.textsOnDisk()]).toEqual([NOTHING, []]);
  });

  it("tells whether it ends in the middle of a line", async () => {
    const lake = await newLake({ contract: { format: "csv" } });
    const files = { "half.csv": HALF, "whole.csv": csv("a"), "z.csv.gz": gzipSync(csv("z")), y: gzipSync(csv("y")) };
    for (const [key, text] of Object.entries(files)) lake.startWriting(key, text);
    await lake.run();
    const dataset = await lake.open();
    const answers = [...Object.keys(files), "other.csv"].map((key) => endsMidRecordAside(dataset, key));
    expect(await Promise.all(answers)).toEqual([true, false, false, false, false]);
  });
});

describe("a batch that was written lately", () => {
  async function startBatch() {
    const lake = await newLake({ contract: batchContract() });
    await lake.deliver({ "mon/orders.csv": csv("a") });
    return { lake, write: lake.startWriting("mon/items.csv", "id,qty\na,2") };
  }

  it("returns whole when one of its files changes, even if a sweep dies half way", async () => {
    const { lake, write } = await startBatch();
    await lake.run();
    expect([await lake.sweep(60), await lake.keys("", lake.input)]).toEqual([NOTHING, []]);
    write("50\na,3\n");
    const dataset = await lake.open();
    const { linkSync } = fs;
    vi.spyOn(fs, "linkSync").mockImplementationOnce(linkSync);
    failOnce("linkSync", "EIO");
    await expect(sweepSetAside(dataset)).rejects.toThrow("EIO");
    await lake.sweep();
    expect([statuses(await lake.run()), await lake.currentRecords()]).toEqual([["loaded"], [3]]);
  });

  it("keeps its other files if one changes just before it is archived", async () => {
    const { lake, write } = await startBatch();
    const dataset = await lake.open({}, (store) =>
      intercepted(store, ({ method, key, send }) => {
        if (method === "create" && key.includes("/receipts/")) write("50\n");
        return send();
      }),
    );
    await lake.run({ dataset });
    await lake.sweep(600);
    expect(await lake.keys("", lake.input)).toEqual(["mon/items.csv", "mon/orders.csv"]);
  });
});
