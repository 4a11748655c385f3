// Checksums beside files, on every back end.
import { hash } from "node:crypto";
import { gzipSync } from "node:zlib";
import { expect, it, onTestFinished, vi } from "vitest";
import { SourceStateIndex } from "#ledger";
import { operatedLake } from "../../ops/test/operated-lake.js";
import { batchContract } from "./batch-suite.js";
import { csv, dyingAt, intercepted, loader, sha256, statuses } from "./lake.js";

const checksum = "{key}.sha256";
export const signed = (key, text) => ({ [key]: text, [`${key}.sha256`]: `${sha256(text)}  ${key}\n` });
const BAD = { status: "quarantined", error: { code: "bad_checksum" } };

export async function deadLetters(lake) {
  return (await SourceStateIndex.read((await lake.open()).ledger, 1)).quarantined.size;
}

export function checksumSuite(newLake) {
  it("waits for a checksum that is late or empty, and records what it verified", async () => {
    const lake = await newLake({ checksum, include: ["*.csv*"] });
    const gzipped = gzipSync(csv("b"));
    await lake.deliver({ "a.csv": csv("a"), "b.csv.gz.sha256": hash("md5", gzipped) });
    expect(await lake.run()).toMatchObject([{ status: "waiting", reason: "its checksum a.csv.sha256 is missing" }]);
    await lake.deliver({ "a.csv.sha256": "", "b.csv.gz": gzipped });
    expect(await lake.run()).toMatchObject([{ reason: "its checksum a.csv.sha256 is empty" }, { status: "loaded" }]);
    await lake.deliver({ "a.csv.sha256": sha256(csv("a")) });
    expect(statuses(await lake.run()).sort()).toEqual(["loaded", "unchanged"]);
    expect(await lake.ids()).toEqual(["a", "b"]);
    const { sources } = await lake.json(`shop/v1/${sha256(csv("b"))}/manifest.json`);
    const url = lake.input.url("b.csv.gz.sha256");
    expect(sources[0].checksum).toEqual({ url, algorithm: "md5", digest: hash("md5", gzipped) });
  });

  it("takes no mismatch as a duplicate, even in a replay, and loads once the checksum is corrected", async () => {
    const lake = await newLake({ checksum });
    await lake.deliver({ ...signed("a.csv", csv("a")), "b.csv": csv("a"), "b.csv.sha256": "password=hunter2" });
    const [, refused] = await lake.run();
    expect(refused.error.summary).toBe("b.csv.sha256 holds no SHA-256 or MD5 for b.csv.");
    await lake.deliver({ "b.csv.sha256": sha256("other") });
    const [, again] = await lake.run();
    expect(again.error.summary).toBe(
      `The SHA-256 of b.csv is ${sha256(csv("a"))}, but b.csv.sha256 gives ${sha256("other")}.`,
    );
    const [, found] = await lake.discover();
    expect(found).toMatchObject({ state: "quarantined", isDue: false });
    expect(await loader.load(await lake.open(), found.job, { isReplay: true })).toMatchObject(BAD);
    await lake.deliver({ "b.csv.sha256": sha256(csv("a")) });
    expect(statuses(await lake.run())).toEqual(["unchanged", "duplicate"]);
    expect(await deadLetters(lake)).toBe(0);
  });

  it("commits nothing of a damaged file, and closes its dead letter when a sound copy comes", async () => {
    const lake = await newLake({ checksum });
    const whole = gzipSync(csv("a", "b"));
    await lake.deliver({ "a.csv.gz.sha256": sha256(whole) });
    for (const damaged of [whole.subarray(0, -9), gzipSync(csv("x"))]) {
      await lake.deliver({ "a.csv.gz": damaged });
      const found = (await lake.discover()).at(-1);
      expect(await loader.load(await lake.open(), found.job)).toMatchObject(BAD);
    }
    expect([await lake.keys("shop/"), await lake.keys("_headrace/shop/claims/")]).toEqual([[], []]);
    await lake.deliver({ "a.csv.gz": whole });
    await lake.run();
    expect([await lake.ids(), await deadLetters(lake)]).toEqual([["a", "b"], 0]);
  });

  it("keeps the dead letter of a damaged file when other data follows it, with its checksum first", async () => {
    const lake = await newLake({ checksum, contract: { delivery: "append" } });
    await lake.deliver({ "a.csv.sha256": sha256(csv("mon")), "a.csv": csv("m0n") });
    await lake.run();
    await lake.deliver({ "a.csv.sha256": sha256(csv("tue")) });
    await lake.run();
    await lake.deliver({ "a.csv": csv("tue") });
    await lake.run();
    expect([await lake.ids(), await deadLetters(lake)]).toEqual([["tue"], 1]);
  });

  it("lets a file that is sent again wait an hour for its new checksum, and loads it whenever that comes", async () => {
    const lake = await newLake({ checksum, contract: { delivery: "replace" } });
    const last = async () => (await lake.run()).findLast(({ status }) => status !== "unchanged");
    await lake.deliver(signed("a.csv", csv("a")));
    await lake.run();
    await lake.deliver({ "a.csv": csv("b", "c") });
    const waiting = { status: "waiting", reason: expect.stringContaining("is that of the last delivery") };
    expect(await last()).toMatchObject(waiting);
    expect(await loader.load(await lake.open(), (await lake.discover()).at(-1).job)).toMatchObject(waiting);

    onTestFinished(() => vi.restoreAllMocks());
    const dataset = await lake.open();
    vi.spyOn(Date, "now").mockReturnValue(Date.now() + 3_700_000);
    expect(await loader.load(dataset, (await lake.discover(dataset)).at(-1).job)).toMatchObject(BAD);
    vi.restoreAllMocks();
    await lake.deliver({ "a.csv.sha256": sha256(csv("b", "c")) });
    expect([await last(), await deadLetters(lake)]).toMatchObject([{ status: "loaded" }, 0]);
  });

  it("reads a checksum again if it was half written", async () => {
    const lake = await newLake({ checksum });
    await lake.deliver({ "a.csv": csv("a"), "a.csv.sha256": sha256(csv("a")).slice(0, 20) });
    const dataset = await lake.open({}, (store) =>
      intercepted(store, async ({ method, key, send }) => {
        const reply = await send();
        if (method === "get" && key === "a.csv.sha256" && reply.length === 20)
          await lake.deliver({ [key]: sha256(csv("a")) });
        return reply;
      }),
    );
    expect(statuses(await lake.run({ dataset }))).toEqual(["loaded"]);
  });

  it("archives a checksum with its file, wherever a worker dies", async () => {
    const lake = await newLake({ checksum, archive: true });
    const deaths = [
      ({ method, key }) => method === "create" && key.endsWith("_SUCCESS"),
      ({ method, key }) => method === "create" && key.endsWith(".checksum"),
      ({ method, key }) => method === "delete" && key.endsWith(".sha256"),
      ({ method, key }) => method === "delete" && key.endsWith(".csv"),
    ];
    for (const [index, when] of deaths.entries()) {
      await lake.deliver(signed(`${index}.csv`, csv(index)));
      expect(statuses(await lake.run({ dataset: await dyingAt(lake, when) }))).toEqual(["failed"]);
      expect(statuses(await lake.run())).toEqual([index === 0 ? "loaded" : "unchanged"]);
    }
    expect(await Array.fromAsync(lake.input.listVersions(""))).toEqual([]);
    const copies = (await lake.keys("", lake.archive)).filter((key) => key.endsWith(".checksum"));
    const texts = await Promise.all(copies.map(async (key) => String(await lake.archive.get(key))));
    expect(new Set(texts)).toEqual(new Set([0, 1, 2, 3].map((n) => `${sha256(csv(n))}  ${n}.csv\n`)));
  });

  it("leaves the checksum for a copy of the file that comes while it loads", async () => {
    const lake = await newLake({ checksum, archive: true });
    await lake.deliver(signed("a.csv", csv("a")));
    const dataset = await lake.open({}, (store) =>
      intercepted(store, async ({ method, key, send }) => {
        if (method === "create" && key.endsWith(".checksum")) await lake.deliver({ "a.csv": csv("a") });
        return send();
      }),
    );
    await lake.run({ dataset });
    expect(statuses(await lake.run())).toEqual(["duplicate"]);
    expect(await lake.keys("", lake.input)).toEqual([]);
  });

  it("rebuilds and reloads from the archive, and erases and expires the checksum with its file", async () => {
    const lake = await operatedLake(newLake, { checksum });
    const [a] = await lake.load({ ...signed("a.csv", csv("a")), ...signed("b.csv", csv("b")) });
    await lake.remove(`shop/v1/${a.load}/orders`);
    await lake.repair();
    expect(await lake.ids()).toEqual(["a", "b"]);
    const { load } = await lake.reload(a.load, await lake.open({ revision: 1 }));
    const [before, after] = await Promise.all([a.load, load].map((each) => lake.json(`shop/v1/${each}/manifest.json`)));
    expect([load === a.load, after.sources[0].checksum]).toEqual([false, before.sources[0].checksum]);
    lake.contract.revision = 1;
    await lake.erase(a.load);
    expect((await lake.keys("", lake.archive)).map((key) => key.split("-0-")[1])).toEqual([
      "b.csv.gz",
      "b.csv.gz.checksum",
    ]);
    lake.expireAll();
    await lake.prune({ delete: true });
    expect(await lake.keys("", lake.archive)).toEqual([]);
  });

  it("erases a quarantined file's checksum with it", async () => {
    const lake = await operatedLake(newLake, { checksum, contract: { max_bad: 0 } });
    const results = await lake.load({
      ...signed("a.csv", "id,qty\na,x\n"),
      ...signed("b.csv", "other"),
      "b.csv": csv("b"),
    });
    expect(results.map(({ error }) => error.code)).toEqual(["too_many_bad_records", "bad_checksum"]);
    for (const key of ["a.csv", "b.csv"]) await lake.erase(key);
    expect(await Array.fromAsync(lake.input.listVersions(""))).toEqual([]);
  });

  it("asks no checksum of what loaded before the setting, in any version", async () => {
    const lake = await newLake();
    await lake.deliver({ "a.csv": csv("a") });
    await lake.run();
    lake.settings.checksum = checksum;
    await lake.deliver({ "b.csv": csv("b") });
    expect(statuses(await lake.run())).toEqual(["unchanged", "waiting"]);
    expect(statuses(await lake.run({ contract: { version: 2 } }))).toEqual(["loaded", "waiting"]);
  });

  it.each(["fixed.csv", "a.csv"])("loads fixed rejects with no checksum, as %s", async (name) => {
    const lake = await newLake({ checksum, contract: { max_bad: 1 } });
    await lake.deliver(signed("a.csv", "id,qty\na,1\nb,x\n"));
    const [{ load }] = await lake.run();
    await lake.deliver({ [name]: `id,qty,_rejected_because\nb,2,"bad_value [load ${load} record 2]"\n` });
    expect((await lake.run()).at(-1)).toMatchObject({ status: "loaded" });
    expect(await lake.ids()).toEqual(["a", "b"]);

    // A job that was only to look for marks loads its file, if the checksum has come since.
    await lake.deliver({ "z.csv": csv("z") });
    const { job } = (await lake.discover()).at(-1);
    await lake.deliver({ "z.csv.sha256": sha256(csv("z")) });
    expect([!!job.unlessFix, (await loader.load(await lake.open(), job)).status]).toEqual([true, "loaded"]);
  });

  it("verifies each file of a batch against its own checksum", async () => {
    const lake = await newLake({ checksum, contract: batchContract(), archive: true });
    await lake.deliver({ ...signed("mon/orders.csv", csv("a")), "mon/items.csv": csv("a", "a") });
    expect(await lake.run()).toMatchObject([{ reason: "its checksum mon/items.csv.sha256 is missing" }]);
    await lake.deliver({ "mon/items.csv.sha256": sha256(csv("a")) });
    expect(await lake.run()).toMatchObject([{ error: { code: "bad_checksum", file: "mon/items.csv" } }]);
    await lake.deliver({ "mon/items.csv.sha256": sha256(csv("a", "a")) });
    expect(statuses(await lake.run())).toEqual(["loaded"]);
    expect(await Array.fromAsync(lake.input.listVersions(""))).toEqual([]);
  });

  it("verifies a batch against one list, which may be its marker too", async () => {
    const list = "{batch}/SHA256SUMS";
    const lake = await newLake({ checksum: list, readyMarker: list, contract: batchContract(), archive: true });
    const sums = (orders, items) => ({
      "mon/SHA256SUMS": `${sha256(orders)}  orders.csv\n${sha256(items)}  items.csv\n`,
    });
    await lake.deliver({
      "mon/orders.csv": csv("a"),
      "mon/items.csv": csv("a", "a"),
      ...sums(csv("a", "a"), csv("a")),
    });
    expect(await lake.run()).toMatchObject([BAD]);
    await lake.deliver(sums(csv("a"), csv("a", "a")));
    expect(statuses(await lake.run())).toEqual(["loaded"]);
    expect(await lake.keys("", lake.input)).toEqual([]);

    // The sound copy of a file needs no newer marker, however late it is.
    await lake.deliver({ "mon/orders.csv": csv("b"), "mon/items.csv": csv("x"), ...sums(csv("b"), csv("b", "b")) });
    expect(await lake.run()).toMatchObject([BAD]);
    lake.clock += 60;
    await lake.deliver({ "mon/items.csv": csv("b", "b") });
    expect([statuses(await lake.run()), await deadLetters(lake)]).toEqual([["loaded"], 0]);
  });
}
