import { utimesSync } from "node:fs";
import { expect, it } from "vitest";
import { csv, freshFolder, Lake } from "../../load/test/lake.js";
import { BAD, ledgerViewSuite, orderSeenFor } from "./ledger-view-suite.js";

ledgerViewSuite((settings) => Lake.at(freshFolder(), settings));

it.each([
  ["bad", [csv("a"), BAD], { shown: ["loaded", "quarantined"], isCorrected: false }],
  ["good", [BAD, csv("a")], { shown: ["quarantined", "loaded"], isCorrected: true }],
])(
  "takes a %s file for the newest if it came last, although its modification time is older",
  async (_, contents, expected) => {
    const lake = await Lake.at(freshFolder());
    for (const [index, content] of contents.entries()) {
      await lake.deliver({ "a.csv": content });
      utimesSync(lake.input.url("a.csv"), 100 - index, 100 - index);
      await lake.run();
    }
    expect(await orderSeenFor(lake, "a.csv")).toEqual(expected);
  },
);
