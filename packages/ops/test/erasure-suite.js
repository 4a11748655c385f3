// After an erasure, nothing from inside the file is left in any byte of any version of any object. On every back end.
import { randomUUID } from "node:crypto";
import fs from "node:fs";
import { dirname, join } from "node:path";
import { gzipSync } from "node:zlib";
import { expect, it, onTestFinished, vi } from "vitest";
import { updateStates } from "#dataset";
import { diagnose } from "#ops/console";
import { listDeadLetters } from "#ops/dlq";
import { show } from "#ops/show";
import { csv, freshFolder, sha256, statuses } from "../../load/test/lake.js";
import { operatedLake } from "./operated-lake.js";
import { storedTexts } from "./stored-text.js";

const [CELL, TOTAL, KEY, HEADER] = ["cell@secret", "7654321.09", "key@secret", "header@secret"];
const columns = { id: "string", qty: { type: "decimal", scale: 2, total: true } };
const CONTRACT = { max_bad: 1, tables: { orders: { columns } } };
const AS_JSON = `{"id":"${CELL}","qty":${TOTAL},"${KEY}":1}\n{"id":"b","qty":"${CELL}"}\n`;
const AS_CSV = `id,qty,${HEADER}\n${CELL},${TOTAL},1\nb,${CELL},1\n`;

/** The planted secrets that the stores hold. */
async function findSecrets(...stores) {
  let text = "";
  for (const store of stores) for await (const [, own] of storedTexts(store)) text += own;
  return [CELL, TOTAL, KEY, HEADER].filter((secret) => text.includes(secret));
}

const everywhere = (lake) => findSecrets(lake.input, lake.output, lake.archive);
const showOne = async (dataset, name) => (await show({ datasets: [dataset] }, name)).deliveries;

export function erasureSuite(newLake) {
  it("leaves no cell, total or JSON key in a load's receipts, reloads or earlier refusals", async () => {
    const lake = await operatedLake(newLake, { contract: { ...CONTRACT, unknown_fields: "refuse", max_bad: 0 } });
    await lake.load({ "refused.ndjson": AS_JSON });
    lake.contract = { ...CONTRACT, revision: 1 };
    const [{ load }] = await lake.load({ "a.ndjson": AS_JSON });
    lake.contract = { ...CONTRACT, revision: 2 };
    await lake.reload(load);
    const [{ object }] = await lake.receipts();
    await lake.output.replace(object, Buffer.from(JSON.stringify({ ...(await lake.json(object)), later: "kept" })));
    const longRunning = await lake.open();
    expect(JSON.stringify(await showOne(longRunning, load))).toContain(KEY);
    expect(await findSecrets(lake.output)).toEqual([CELL, TOTAL, KEY]);

    await lake.erase(load);
    expect(await everywhere(lake)).toEqual([]);
    expect(await lake.json(object)).toMatchObject({
      format: 1,
      later: "kept",
      manifest: { load, counts: { read: 2 } },
    });
    const shown = await showOne(longRunning, load);
    expect(shown).toMatchObject([{ status: "erased" }]);
    expect(JSON.stringify(shown)).not.toContain(KEY);
    expect([await lake.verify(), await lake.prune()]).toEqual([[], []]);
  });

  it("deletes the cache of refusals that quotes a file, and finds nothing of the file in the index", async () => {
    const lake = await operatedLake(newLake, { contract: { ...CONTRACT, max_bad: 0 } });
    const others = Object.fromEntries(["b", "c", "d"].map((name) => [`${name}.csv`, `id\n${name}\n`]));
    await lake.load({ "a.csv": AS_CSV, ...others });
    await updateStates(await lake.open(), { emit: () => {} });
    const texts = await Array.fromAsync(storedTexts(lake.output));
    const textIn = (folder) => texts.flatMap(([key, text]) => (key.includes(folder) ? text : [])).join();
    expect(textIn("/cache/refusals")).toContain(HEADER);
    expect([textIn("/index/").includes("a.csv"), textIn("/index/").includes("secret")]).toEqual([true, false]);

    await lake.erase("a.csv");
    expect(await everywhere(lake)).toEqual([]);
  });

  it("erases a quarantined file, and what the records of its bytes under other captures say", async () => {
    const path = {
      path: "{day}.csv",
      tables: { orders: { columns: { ...columns, day: { type: "string", from_path: "day" } } } },
    };
    const lake = await operatedLake(newLake, { contract: { ...path, max_bad: 0 } });
    const [{ id }] = await lake.load({ "mon.csv": AS_CSV, "tue.csv": AS_CSV, "wed.csv": "id,qty\na,other\n" });
    expect(await findSecrets(lake.output)).toEqual([CELL, HEADER]);

    const plan = await lake.planErasure("mon.csv");
    expect(plan).toMatchObject({ retraction: { id, sources: [lake.input.url("mon.csv")] }, inInput: [] });
    await lake.carryOut(plan);
    expect([await findSecrets(lake.output), await lake.keys("", lake.input)]).toEqual([[], ["tue.csv", "wed.csv"]]);
    const dataset = await lake.open();
    expect(await dataset.ledger.decisions.list()).toMatchObject([
      { kind: "erase", loads: [plan.retraction.load], sources: [id.slice(0, 32)] },
    ]);
    expect(await showOne(dataset, "mon.csv")).toMatchObject([{ refusals: [{ problems: [] }] }]);
    const [letter] = await listDeadLetters({ datasets: [dataset] }, { ids: ["tue.csv"] });
    expect(await diagnose(letter, new AbortController().signal)).toMatchObject({ problems: [], causes: [] });
    expect(await showOne(dataset, "wed.csv")).toMatchObject([{ refusals: [{ problems: [{ column: "qty" }] }] }]);
  });
}

/** These need many lakes, or files that only a folder can have. */
export function folderErasureSuite(newLake) {
  it("is finished by a rerun or by prune, wherever it was cut off", async () => {
    for (let write = 2; ; write++) {
      const lake = await operatedLake(newLake, { contract: { ...CONTRACT, max_bad: 0 } });
      await lake.load({ "refused.csv": AS_CSV });
      lake.contract = { ...CONTRACT, revision: 1 };
      const [{ load }] = await lake.load({ "a.csv": AS_CSV });
      const { dataset, died } = await lake.dyingAtWrite(write);
      await lake.erase(load, dataset).catch((error) => expect(error.message).toBe("died"));
      if (!died()) return expect(write).toBeGreaterThan(10);
      await (write % 2 === 0 ? lake.prune({ delete: true }) : lake.erase(load));
      expect(await everywhere(lake)).toEqual([]);
    }
  });

  it("deletes set-aside copies, staged files and a dead process's scratch, and spares a later write", async () => {
    const lake = await operatedLake(newLake, { contract: CONTRACT });
    await lake.deliver({ "a.csv": AS_CSV });
    fs.utimesSync(lake.input.url("a.csv"), Date.now() / 1000 - 60, Date.now() / 1000 - 60);
    const [{ load }] = await lake.run();
    const stage = (store, text) => fs.writeFileSync(store.url(".headrace-tmp/killed"), text);
    for (const store of [lake.output, lake.archive]) stage(store, AS_CSV);
    const scratch = join(freshFolder(), `headrace-scratch-${"0".repeat(16)}-1-${randomUUID()}`);
    fs.mkdirSync(scratch);
    fs.utimesSync(scratch, 0, 0);
    vi.stubEnv("TMPDIR", dirname(scratch));
    onTestFinished(() => vi.unstubAllEnvs());
    expect([await lake.keys("", lake.input), await findSecrets(lake.input)]).toEqual([[], [CELL, TOTAL, HEADER]]);

    await lake.erase(load);
    expect([await everywhere(lake), fs.existsSync(scratch)]).toEqual([[], false]);

    for (const store of [lake.output, lake.archive]) stage(store, "x");
    fs.utimesSync(lake.output.url(".headrace-tmp/killed"), Date.now() / 1000 + 9, Date.now() / 1000 + 9);
    fs.utimesSync(lake.archive.url(".headrace-tmp/killed"), Date.now() / 1000 - 600, Date.now() / 1000 - 600);
    expect(await lake.prune({ delete: true })).toMatchObject([{ url: lake.archive.url(".headrace-tmp/killed") }]);
  });

  it("erases a quarantined file that has no hash, and the load of one whose bytes loaded later", async () => {
    const lake = await operatedLake(newLake, { archive: null, contract: { ...CONTRACT, max_bad: 0 } });
    await lake.load({ "a.csv": AS_CSV, "broken.csv.gz": gzipSync(csv("a")).subarray(0, 20) });
    lake.contract = { ...CONTRACT, revision: 1 };
    expect(statuses(await lake.load({ "copy.csv": AS_CSV }))).toContain("loaded");
    expect((await lake.planErasure("broken.csv.gz")).retraction).toMatchObject({ load: null });
    expect((await lake.erase("broken.csv.gz")).map(({ what }) => what)).toEqual(["quarantine"]);

    const plan = await lake.planErasure("a.csv");
    expect(plan.retraction.load).toBe(sha256(AS_CSV));
    expect(plan.inInput).toEqual(["copy.csv", "a.csv"].map((key) => lake.input.url(key)));
    await lake.carryOut(plan);
    expect([await findSecrets(lake.output), await lake.current()]).toEqual([[], []]);
  });
}
