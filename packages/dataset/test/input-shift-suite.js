// What must hold on every kind of store when a dataset's `input` is changed.
import { expect, it } from "vitest";
import { checkConfigIsCurrent, checkInputFitsEarlierVersions, whyInputIsShifted } from "#dataset";
import { batchContract } from "../../load/test/batch-suite.js";
import { csv } from "../../load/test/lake.js";

/** Opens the lake's dataset with its input at `folder`, below the lake's own input. */
export function openAt(lake, folder, contract) {
  lake.settings.input = folder === "" ? lake.input.location : lake.input.url(folder);
  return lake.open(contract);
}

/** What `run` does. The first release recorded no location, which `record: false` imitates. */
export async function runAt(lake, folder, { record = true, contract } = {}) {
  const dataset = await openAt(lake, folder, contract);
  if (record) await checkConfigIsCurrent(dataset);
  return lake.run({ dataset });
}

export function inputShiftSuite(newLake) {
  async function lakeWith(files, settings) {
    const lake = await newLake(settings);
    await lake.deliver(files);
    return lake;
  }
  const shiftedFrom = (lake, folder) => `was ${lake.input.url(folder)}, and is now`;

  it.each([true, false])("refuses a folder up or down, and accepts it back (recorded: %s)", async (record) => {
    const lake = await lakeWith({ "x/y/a.csv": csv("a") }, { contract: { delivery: "replace" } });
    await runAt(lake, "x", { record });
    const listRecords = async () => (await lake.keys()).filter((key) => !key.includes("/index/"));
    const stored = await listRecords();
    for (const folder of ["", "x/y"]) await expect(runAt(lake, folder)).rejects.toThrow(shiftedFrom(lake, "x"));
    expect(await listRecords()).toEqual(stored);
    expect(await runAt(lake, "x")).toMatchObject([{ status: "unchanged" }]);
  });

  it("refuses a shift when the loaded files have been archived", async () => {
    const lake = await lakeWith({ "x/a.csv": csv("a") });
    await runAt(lake, "x");
    await lake.remove("", lake.input);
    await expect(runAt(lake, "")).rejects.toThrow(shiftedFrom(lake, "x"));
  });

  it("is not misled by another file that has a loaded key in the new input", async () => {
    const lake = await lakeWith({ "x/a.csv": csv("a"), "x/y/a.csv": csv("b"), "a.csv": csv("c") });
    await runAt(lake, "x");
    for (const folder of ["", "x/y"]) await expect(runAt(lake, folder)).rejects.toThrow(shiftedFrom(lake, "x"));
  });

  it("refuses a shift of batches", async () => {
    const lake = await lakeWith(
      { "x/mon/orders.csv": csv("a"), "x/mon/items.csv": csv("a") },
      { contract: batchContract() },
    );
    await runAt(lake, "x", { record: false });
    await expect(runAt(lake, "")).rejects.toThrow(shiftedFrom(lake, "x"));
  });

  it("accepts any input while nothing has loaded, and then forgets the mistaken one", async () => {
    const lake = await lakeWith({ "x/a.csv": csv("a") }, { contract: { path: "a.csv" } });
    expect(await runAt(lake, "")).toMatchObject([{ status: "unmatched" }]);
    expect(await runAt(lake, "x")).toMatchObject([{ status: "loaded" }]);
    await expect(runAt(lake, "")).rejects.toThrow(shiftedFrom(lake, "x"));
    expect(await runAt(lake, "empty")).toEqual([]);
  });

  it.each(["z/new", "x/y"])("follows files that move to %s, and refuses a later shift from there", async (folder) => {
    const lake = await lakeWith({ "x/a.csv": csv("a") });
    await runAt(lake, "x");
    await lake.remove("", lake.input);
    await lake.deliver({ [`${folder}/a.csv`]: csv("a") });
    await runAt(lake, folder);
    expect(await lake.ids()).toEqual(["a"]);
    await lake.remove("", lake.input);
    expect(await runAt(lake, folder)).toEqual([]);
    await expect(runAt(lake, folder.split("/")[0])).rejects.toThrow(shiftedFrom(lake, folder));
  });

  it("lets a new version start afresh from a shifted input, but not be backfilled", async () => {
    const lake = await lakeWith({ "x/a.csv": csv("a") });
    await runAt(lake, "x");
    await checkInputFitsEarlierVersions(await openAt(lake, "x", { version: 2 }));
    expect(await runAt(lake, "", { contract: { version: 2 } })).toMatchObject([{ status: "loaded" }]);
    const dataset = await openAt(lake, "", { version: 2 });
    expect(await whyInputIsShifted(dataset)).toBeNull();
    await expect(checkInputFitsEarlierVersions(dataset)).rejects.toThrow("Version 1 of shop was loaded from");
  });
}
