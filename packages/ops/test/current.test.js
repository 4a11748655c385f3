import { utimesSync } from "node:fs";
import { expect, it } from "vitest";
import { readSnapshots } from "#ops/query";
import { csv, freshFolder, Lake, sha256 } from "../../load/test/lake.js";
import { currentSuite } from "./current-suite.js";

currentSuite((settings) => Lake.at(freshFolder(), settings));

it("takes a restored backup for the newest, although it kept its old time", async () => {
  const lake = await Lake.at(freshFolder(), { contract: { delivery: "replace" } });
  await lake.deliver({ "a.csv": csv("wrong") });
  await lake.run();
  await lake.deliver({ "a.csv": csv("backup") });
  utimesSync(lake.input.url("a.csv"), 1, 1);
  await lake.run();
  const loads = [...(await readSnapshots([await lake.open()]))[0].loads];
  expect(loads.map(({ load }) => load)).toEqual([sha256(csv("backup"))]);
});
