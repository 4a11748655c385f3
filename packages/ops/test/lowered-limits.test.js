import { expect, onTestFinished, test } from "vitest";
import { DEFAULT_LIMITS } from "#contract";
import { csv, freshFolder, Lake, statuses } from "../../load/test/lake.js";
import { LENIENT, operatedLake } from "./operated-lake.js";

test.for([false, true])("a load outlives a release that lowers a default limit (archive: %s)", async (archive) => {
  const lake = await operatedLake((settings) => Lake.at(freshFolder(), settings), { archive });
  const [{ load }] = await lake.load({ "a.csv": csv("a".repeat(100)) });
  const { recordBytes } = DEFAULT_LIMITS;
  onTestFinished(() => void Object.assign(DEFAULT_LIMITS, { recordBytes }));
  Object.assign(DEFAULT_LIMITS, { recordBytes: 50 });

  await lake.output.replace(`shop/v1/${load}/orders.parquet`, Buffer.from("damaged"));
  expect(statuses(await lake.repair())).toEqual(["repaired"]);
  lake.contract = { ...lake.contract, ...LENIENT, max_bad: archive ? 7 : 8 };
  expect(await lake.reload(load)).toMatchObject({ status: "reloaded" });
  const outcomes = await lake.load({ "b.csv": csv("b".repeat(100)) });
  expect(outcomes.at(-1)).toMatchObject({ status: "quarantined", error: { option: "limits.record_bytes" } });
});
