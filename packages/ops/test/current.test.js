import { utimesSync } from "node:fs";
import { expect, it } from "vitest";
import { csv, freshFolder, Lake } from "../../load/test/lake.js";
import { currentSuite, select } from "./current-suite.js";

currentSuite((settings) => Lake.at(freshFolder(), settings));

it("takes a restored backup for the newest, although it kept its old time", async () => {
  const lake = await Lake.at(freshFolder(), { contract: { delivery: "replace" } });
  await lake.deliver({ "a.csv": csv("wrong") });
  await lake.run();
  await lake.deliver({ "a.csv": csv("backup") });
  utimesSync(lake.input.url("a.csv"), 1, 1);
  await lake.run();
  expect(await select(await lake.open())).toEqual(["backup"]);
});
