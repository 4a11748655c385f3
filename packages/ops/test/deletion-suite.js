// What is expired or erased goes in every version of its object, and stays gone. On every back end.
import { expect, it, onTestFinished, vi } from "vitest";
import { csv, statuses } from "../../load/test/lake.js";
import { FOR_EVER, withBadRecord, operatedLake, LENIENT } from "./operated-lake.js";

const DAY = 86_400_000;
const REFUSED = "id,qty\nx,secret\ny,secret\n";

/** On a versioned bucket this leaves two versions. */
async function writeAgain(store, prefix) {
  for (const key of await Array.fromAsync(store.list(prefix))) await store.replace(key, await store.get(key));
}

export function deletionSuite(newLake) {
  it("expires what is old and nothing else, and no rerun or repair misses it or restores it", async () => {
    const lake = await operatedLake(newLake);
    await lake.load({ "a.csv": withBadRecord("a"), "refused.csv": REFUSED });
    await lake.archive.create("shop/notes.txt", Buffer.from("not ours"));
    await Promise.all([writeAgain(lake.archive, "shop/"), writeAgain(lake.output, "_audit/")]);
    expect(await lake.prune({ delete: true })).toEqual([]);

    lake.expireAll();
    const listed = await lake.prune();
    expect(new Set(listed.map(({ what, deleted }) => `${what} ${deleted}`))).toEqual(
      new Set(["audit false", "values false", "original false"]),
    );
    expect(await lake.prune({ delete: true })).toEqual(listed.map((one) => ({ ...one, deleted: true })));
    expect(await lake.keys("", lake.archive)).toEqual(["shop/notes.txt"]);
    await lake.remove("shop/notes.txt", lake.archive);
    expect(await lake.storedData()).toEqual(["shop"]);

    lake.settings.keep = FOR_EVER;
    await lake.remove("shop/");
    await lake.deliver({ "a.csv": withBadRecord("a") });
    expect(statuses(await lake.repair())).toEqual(["repaired"]);
    expect([await lake.storedData(), await lake.ids()]).toEqual([["shop"], ["a"]]);
  });

  it("deletes nothing early when its clock is a year ahead", async () => {
    const lake = await operatedLake(newLake, { keep: { originalsMs: 30 * DAY, auditMs: 30 * DAY } });
    await lake.load({ "a.csv": withBadRecord("a"), "refused.csv": REFUSED });
    const dataset = await lake.open();
    const { now } = Date;
    const clock = vi.spyOn(Date, "now").mockImplementation(() => now() + 365 * DAY);
    onTestFinished(() => clock.mockRestore());
    expect(await lake.prune({ delete: true }, dataset)).toEqual([]);
    clock.mockRestore();
    expect(await lake.keys("_headrace/shop/expiries/")).toEqual([]);
  });

  it("applies an expiry that is dated next year only to what existed when it was stored", async () => {
    const lake = await operatedLake(newLake);
    const { ledger } = await lake.open();
    for (const what of ["originals", "audit"]) await ledger.expiries.add(what, Date.now() + 365 * DAY);
    const [audit, originals] = await Array.fromAsync(lake.output.listVersions("_headrace/shop/expiries/"));
    expect(await ledger.expiries.read()).toEqual({ audit: audit.modifiedAt, originals: originals.modifiedAt });

    await lake.load({ "a.csv": withBadRecord("a"), "refused.csv": REFUSED });
    expect(await lake.prune({ delete: true })).toEqual([]);
    expect(await lake.storedData()).toEqual(["audit", "original", "shop", "values"]);
  });

  it("erases a load with its duplicates, reloads, other versions and earlier refusals, for good", async () => {
    const lake = await operatedLake(newLake, { contract: { max_bad: 0 } });
    await lake.load({ "refused-first.csv": withBadRecord("a") });
    await lake.remove("refused-first.csv", lake.input);
    lake.contract = { max_bad: 1, revision: 1 };
    lake.settings.archive = null;
    const [{ load }] = await lake.load({ "a.csv": withBadRecord("a"), "copy.csv": withBadRecord("a") });
    lake.contract = { ...LENIENT, revision: 2 };
    const reloaded = await lake.reload(load);
    lake.contract = { max_bad: 1, version: 2 };
    lake.settings.archive = { to: lake.archive.location };
    await lake.run();
    await Promise.all([writeAgain(lake.archive, "shop/"), writeAgain(lake.output, "shop/v2/")]);
    expect(await lake.storedData()).toEqual(["audit", "original", "shop", "values"]);

    await lake.erase(reloaded.load.slice(0, 8));
    expect(await lake.storedData()).toEqual([]);
    expect(statuses(await lake.load({ "again.csv": withBadRecord("a") }))).toEqual(["ignored"]);
    expect(await lake.repair()).toEqual([]);
    expect(await lake.reload(load)).toMatchObject({ status: "failed", error: { code: "erased" } });
    await expect(lake.undo(load)).rejects.toThrow("cannot be undone");
    expect([await lake.storedData(), await lake.current(1), await lake.current(2)]).toEqual([[], [], []]);
  });

  it("deletes again what a paused worker writes of an erased load", async () => {
    const lake = await operatedLake(newLake);
    await lake.deliver({ "a.csv": withBadRecord("a") });
    const worker = await lake.pausedWorker(({ key }) => key.includes("/claims/"));
    lake.settings.archive = null;
    const [{ load }] = await lake.run();
    lake.settings.archive = { to: lake.archive.location };
    await lake.erase(load);
    const [other] = (await lake.load({ "b.csv": csv("b") })).filter(({ status }) => status === "loaded");
    await worker.wake();
    expect([await lake.ids(), await lake.current()]).toEqual([["a", "b"], [other.load]]);

    await lake.prune({ delete: true });
    expect([await lake.ids(), await lake.storedData()]).toEqual([["b"], ["original", "shop"]]);
    expect(await lake.keys("", lake.archive)).toHaveLength(1);
    expect(statuses(await lake.verify())).toEqual(["ok"]);
  });
}
