import { test } from "vitest";
import { freshFolder, Lake } from "../packages/load/test/lake.js";
import { checkAgainstModel } from "./model/play.js";
import { isThorough } from "./support/thorough.js";

test("in folders, any sequence of deliveries and commands leaves the rows that the model has", () =>
  checkAgainstModel((settings) => Lake.at(freshFolder(), settings), {
    rules: [null, null, "append", "replace", "snapshot", "replace_by", "merge", "merge"],
    runs: isThorough ? 64 : 8,
  }));
