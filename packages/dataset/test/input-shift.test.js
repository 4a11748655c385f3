import { cpSync, renameSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, it } from "vitest";
import { csv, freshFolder, Lake } from "../../load/test/lake.js";
import { inputShiftSuite, runAt } from "./input-shift-suite.js";

inputShiftSuite((settings) => Lake.at(freshFolder(), settings));

describe("a project that is moved", () => {
  async function loadAndMove({ record, move = renameSync }) {
    const lake = await Lake.at(freshFolder());
    await lake.deliver({ "x/y/a.csv": csv("a") });
    await runAt(lake, "x", { record });
    const root = join(freshFolder(), "moved");
    move(lake.root, root);
    return Lake.at(root);
  }

  it.each([true, false])("is refused if its input shifts in the same step (recorded: %s)", async (record) => {
    const lake = await loadAndMove({ record });
    for (const folder of ["", "x/y"]) await expect(runAt(lake, folder)).rejects.toThrow(`was ${lake.input.url("x")},`);
    expect(await runAt(lake, "x")).toMatchObject([{ status: "unchanged" }]);
  });

  it("is refused for such a shift even when its input is empty", async () => {
    const lake = await loadAndMove({ record: true });
    await lake.remove("", lake.input);
    await expect(runAt(lake, "")).rejects.toThrow(`was ${lake.input.url("x")},`);
    expect(await runAt(lake, "x")).toEqual([]);
  });

  it.each([true, false])("keeps working as a copy (recorded: %s)", async (record) => {
    const move = (from, to) => cpSync(from, to, { recursive: true, preserveTimestamps: true });
    const lake = await loadAndMove({ record, move });
    expect(await runAt(lake, "x")).toHaveLength(1);
    expect(await lake.ids()).toEqual(["a"]);
  });
});
