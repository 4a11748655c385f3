import { utimesSync } from "node:fs";
import { expect, it } from "vitest";
import { csv, freshFolder, Lake, loader } from "../../load/test/lake.js";
import { BAD, ledgerViewSuite, orderSeenFor, rejectedRecords } from "./ledger-view-suite.js";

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

it("does not apply limits.expansion to the archive's own gzip when it reads a source again for its rejects", async () => {
  const lake = await Lake.at(freshFolder(), { archive: true });
  // The limit applies from 256 MB on.
  const columns = { id: { type: "string", max_length: 1 } };
  await lake.deliver({ "a.csv": `id,qty\n${`a,${"0".repeat(999)}1\n`.repeat(260_000)}long,1\n` });
  await lake.run();
  const [{ source }] = await Promise.all((await lake.receipts()).map(({ object }) => lake.json(object)));
  const dataset = await lake.open({ version: 2, tables: { orders: { columns } } });
  const job = { id: `${source.id}-v2`, dataset: "shop", version: 2, revision: 0, source };
  expect(await loader.load(dataset, job)).toMatchObject({ error: { code: "too_many_bad_records" } });
  expect(await rejectedRecords([dataset], job.id)).toEqual(["long,1"]);
});
