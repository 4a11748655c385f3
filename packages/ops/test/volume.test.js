import { expect, test } from "vitest";
import { csv } from "../../load/test/lake.js";
import { watchedLake } from "./watched-lake.js";

/** A file for each name, with that many records, which no other file has. */
const sized = (sizes) =>
  Object.fromEntries(
    Object.entries(sizes).map(([name, length]) => [`${name}.csv`, csv(...Array.from({ length }, (_, n) => name + n))]),
  );
const unusual = async (lake) =>
  (await lake.status()).unusual_volumes.map(({ key, records, median }) => [key, records, median]);

test("a file is compared with the median of those before it, until it is corrected, retracted or dismissed", async () => {
  const lake = await watchedLake({ delivery: "replace" }, { volume: { within: "50%", of_last: 3 } });
  await lake.loadInTurn(sized({ a: 10, b: 40, c: 8, d: 15, e: 7, f: 13, g: 2 }));
  expect(await unusual(lake)).toEqual([
    ["g.csv", 2, 13],
    ["f.csv", 13, 8],
    ["e.csv", 7, 15],
  ]);
  await lake.load(sized({ g: 9 }));
  await lake.dismiss({ files: ["e.csv"] });
  await lake.retract(await lake.loadOf("f.csv"));
  expect(await lake.status()).toMatchObject({ healthy: true });

  await lake.undoDismissal({ files: ["e.csv"] });
  const { troubles, unusual_volumes } = await lake.status();
  const message = "e.csv has 7 records, against a median of 15.";
  expect(troubles).toEqual([{ code: "unusual_volume", subject: unusual_volumes[0].source_id, message }]);
  await expect(lake.dismiss({ files: ["a.csv"] })).rejects.toThrow("no file of unusual volume named a.csv");
  lake.now = new Date(Date.now() + 57 * 86_400_000).toISOString();
  expect(await unusual(lake)).toEqual([]);
});

test("a file with only a header is found with no history, whatever the margin, and as a duplicate", async () => {
  const lake = await watchedLake({}, { volume: { within: "300%" } });
  await lake.load(sized({ a: 0 }));
  expect((await lake.status()).troubles).toMatchObject([{ message: "a.csv has no records." }]);
  await lake.dismiss({ all: true });
  await lake.load(sized({ a: 0 }));
  await lake.loadInTurn(sized({ b: 4, c: 4, d: 0 }));
  expect(await unusual(lake)).toEqual([["d.csv", 0, 4]]);
});

test("with per, each store has its own median, which may be no records", async () => {
  const lake = await watchedLake(
    { path: "{store}_{n}.csv" },
    { volume: { within: "10%", of_last: 1, per: ["store"] } },
  );
  await lake.loadInTurn(sized({ big_1: 20, shut_1: 0, big_2: 21, shut_2: 0, big_3: 2 }));
  expect(await unusual(lake)).toEqual([
    ["big_3.csv", 2, 21],
    ["shut_1.csv", 0, null],
  ]);
});

test("blank lines are no records, and a file that is sent again is still unusual", async () => {
  const lake = await watchedLake({}, { volume: { within: "50%" } });
  for (let times = 0; times < 2; times++) await lake.load({ "a.csv": `${csv()}\n\n` });
  expect(await unusual(lake)).toEqual([["a.csv", 0, null]]);
});

test("a file that grows is compared with other files, and with its own stages only if there is no other", async () => {
  const lake = await watchedLake({ delivery: "replace" }, { volume: { within: "50%", of_last: 2 } });
  for (const a of [18, 19, 20, 2]) await lake.load(sized({ a }));
  expect(await unusual(lake)).toEqual([["a.csv", 2, 19.5]]);
  await lake.loadInTurn(sized({ a: 20, b: 20 }));
  for (const c of [3, 4, 5]) await lake.load(sized({ c }));
  expect(await unusual(lake)).toEqual([["c.csv", 5, 20]]);
  await lake.load(sized({ c: 20 }));
  expect(await unusual(lake)).toEqual([]);
});
