// Every command takes names by one rule, orders deliveries in one way, and gives a source one status. On any store.
import { expect, it } from "vitest";
import { ListingCache, readAuditPage } from "#ops/console";
import { ignoreDeadLetters, listDeadLetters, replay, unignore } from "#ops/dlq";
import { withRejects } from "#ops/rejects";
import { findLoads } from "#ops/retract";
import { show } from "#ops/show";
import { csv, statuses } from "../../load/test/lake.js";
import { LENIENT, operatedLake, withBadRecord } from "./operated-lake.js";

export const BAD = "id,qty\nx,bad\ny,bad\n";
const quiet = { signal: new AbortController().signal, emit() {}, onResult() {} };

export async function contextOf(lake) {
  return { datasets: [await lake.open()], queues: null };
}

/** What `show` lists for a key, oldest first, and whether `dlq replay` skips its dead letter as corrected. */
export async function orderSeenFor(lake, key) {
  const context = await contextOf(lake);
  const { corrected } = await replay(context, { ids: [key] }, { ...quiet, dryRun: true });
  return { shown: statuses((await show(context, key)).deliveries), isCorrected: corrected.length > 0 };
}

export const rejectedRecords = (datasets, name) =>
  withRejects(datasets, name, {}, async (rejects) => (await Array.fromAsync(rejects.records())).map(({ raw }) => raw));

export function ledgerViewSuite(newLake) {
  it.each([
    ["a bad file after a good one", [csv("a"), BAD], { shown: ["loaded", "quarantined"], isCorrected: false }],
    ["a good file after a bad one", [BAD, csv("a")], { shown: ["quarantined", "loaded"], isCorrected: true }],
  ])("orders %s as they were delivered", async (_, contents, expected) => {
    const lake = await operatedLake(newLake, { archive: null });
    for (const content of contents) await lake.load({ "a.csv": content });
    expect(await orderSeenFor(lake, "a.csv")).toEqual(expected);
  });

  it("finds a load by the same names in every command and in the console", async () => {
    const lake = await operatedLake(newLake);
    const [{ load }] = await lake.load({ "day/a.csv": withBadRecord("a"), "other.csv": csv("b") });
    const context = await contextOf(lake);
    const [{ id }] = (await show(context, load)).deliveries;
    const listings = new ListingCache(() => context, quiet);

    const names = [load, load.slice(0, 5), load.slice(0, 8).toUpperCase(), id, id.slice(0, 5), `${id.slice(0, 8)}-v1`];
    for (const name of [...names, "day/a.csv", lake.input.url("day/a.csv")]) {
      expect((await show(context, name)).deliveries, name).toMatchObject([{ load }]);
      expect(await findLoads(context.datasets, [name]), name).toMatchObject([{ load }]);
      expect(await rejectedRecords(context.datasets, name), name).toEqual(["a2,secret"]);
      expect((await listings.loads({ q: name, offset: 0, limit: 9 })).items, name).toMatchObject([{ load }]);
    }
    for (const name of [load.slice(0, 3), "", "a.csv"]) {
      expect((await show(context, name)).deliveries, name).toEqual([]);
      await expect(findLoads(context.datasets, [name]), name).rejects.toThrow("No load is named");
    }
  });

  it("finds a dead letter by its key too, and lists the choices when a name stands for several things", async () => {
    const lake = await operatedLake(newLake, { contract: { delivery: "append" } });
    const [first, bad] = await lake.load({ "a.csv": csv("a"), "bad.csv": BAD });
    const [second] = await lake.load({ "a.csv": csv("b") });
    const context = await contextOf(lake);
    const error = await findLoads(context.datasets, ["a.csv"]).catch((thrown) => thrown);
    for (const part of ["More than one load", first.load, second.load]) expect(error.message).toContain(part);

    expect(await rejectedRecords(context.datasets, "bad.csv")).toEqual(["x,bad", "y,bad"]);
    await expect(listDeadLetters(context, { ids: [bad.id.replace("-v1", "-v2")] })).rejects.toThrow("No dead letter");
    expect(await ignoreDeadLetters(context, { ids: ["bad.csv"] })).toMatchObject([{ job: { id: bad.id } }]);
    expect(await unignore(context, { ids: ["bad.csv"] })).toMatchObject([{ id: bad.id }]);
    expect(await listDeadLetters(context, { ids: [bad.id.toUpperCase()] })).toHaveLength(1);
  });

  it("never lets a name that is meant for an unloaded file pick a load", async () => {
    const lake = await operatedLake(newLake, { archive: null, contract: { format: "csv" } });
    const [{ load }] = await lake.load({ "a.csv": csv("a") });
    const datasets = [await lake.open()];
    await lake.deliver({ "a.csv": BAD, [load.slice(0, 4)]: BAD });
    await expect(findLoads(datasets, ["a.csv"])).rejects.toThrow("has not been loaded or quarantined yet");
    await lake.run();
    await expect(findLoads(datasets, ["a.csv"])).rejects.toThrow("More than one");
    await expect(findLoads(datasets, [load.slice(0, 4)])).rejects.toThrow("No load is named");
  });

  it("says everywhere that an erased load is erased, under its own hash and its reload's", async () => {
    const lake = await operatedLake(newLake);
    const [{ load }] = await lake.load({ "a.csv": withBadRecord("a") });
    lake.contract = LENIENT;
    const reload = (await lake.reload(load)).load;
    await lake.erase(load);
    const context = await contextOf(lake);
    const paging = { offset: 0, limit: 9 };
    for (const name of [load, reload]) {
      expect(statuses((await show(context, name)).deliveries)).toEqual(["erased"]);
      expect(statuses((await new ListingCache(() => context, quiet).loads({ q: name, ...paging })).items)).toEqual([
        "erased",
      ]);
      await expect(rejectedRecords(context.datasets, name)).rejects.toThrow("was erased");
      await expect(readAuditPage(context.datasets[0], { version: 1, load: name }, paging)).rejects.toThrow(
        "was erased",
      );
    }
  });
}
