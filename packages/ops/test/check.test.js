import { expect, it } from "vitest";
import { check } from "#ops/check";
import { batchContract } from "../../load/test/batch-suite.js";
import { contractOf, csv, freshFolder, Lake } from "../../load/test/lake.js";

const options = { signal: new AbortController().signal };

it("checks local files, matching a path against their ends, and writes nothing", async () => {
  const lake = await Lake.at(freshFolder());
  const files = {
    "x/mon/orders.csv": csv("a"),
    "x/mon/items.csv": csv("b"),
    "x/tue/orders.csv": csv("a"),
    "a.txt": "",
  };
  await lake.deliver(files);
  const paths = Object.keys(files).map((key) => lake.input.url(key));
  const statusesUnder = (changes) =>
    Array.fromAsync(check(paths, contractOf(changes), options), ({ result }) => result.status);
  expect(await statusesUnder({ path: "{day}/orders.csv" })).toEqual(["valid", "unmatched", "valid", "unmatched"]);
  expect(await statusesUnder(batchContract())).toEqual(["unmatched", "quarantined", "waiting"]);
  expect(await lake.keys()).toEqual([]);
  await expect(check([lake.root], contractOf(), options).next()).rejects.toThrow("is not a file");
});

it("matches a file in the input as a run does, and says when it has guessed the key of another", async () => {
  const [lake, elsewhere] = [await Lake.at(freshFolder()), await Lake.at(freshFolder())];
  const keys = [
    "2026-03-02/a.csv",
    "a.csv",
    "old/2026-03-02/a.csv",
    "2026-03-02/_a.csv",
    "2026-03-02/skip.csv",
    "x/a.csv",
  ];
  await lake.deliver(Object.fromEntries([...keys, "x/a.csv.done"].map((key) => [key, "id\n1\n"])));
  await elsewhere.deliver({ "2026-03-02/a.csv": "id\n1\n", "scratch/a.csv": "id\n1\n" });
  const columns = { id: "int32", day: { type: "date", from_path: "day" } };
  const contractFile = contractOf({ path: "{day}/*.csv", tables: { t: { columns } } });
  const input = lake.input.location;
  const settings = { contractFile, input, include: ["**/*"], exclude: ["**/skip.csv"], readyMarker: "{key}.done" };
  const paths = [
    ...[...keys, "x/a.csv.done"].map((key) => lake.input.url(key)),
    ...["2026-03-02/a.csv", "scratch/a.csv"].map((key) => elsewhere.input.url(key)),
  ];
  const checked = await Array.fromAsync(check(paths, contractFile, { ...options, settings }));
  expect(checked.map(({ result, caveat }) => [result.status, caveat])).toEqual([
    ["valid", undefined],
    ...Array(4).fill(["unmatched", undefined]),
    ["quarantined", undefined],
    ["valid", undefined],
    ["quarantined", expect.stringContaining("guessed to be scratch/a.csv, so {day} is scratch.")],
  ]);
});

it("does not advise making a merge's key optional", async () => {
  const lake = await Lake.at(freshFolder());
  await lake.deliver({ "a.csv": "id,age\nNA,1\n,2\n3,NA\n" });
  const tables = { t: { key: ["id"], columns: { id: "int32", age: "int32" } } };
  const contract = contractOf({ delivery: "merge", order_by: "arrival", tables });
  const [{ findings }] = await Array.fromAsync(check([lake.input.url("a.csv")], contract, { ...options, rows: 0 }));
  expect(findings.causes.map(({ column, remedy }) => [column, remedy?.choices[0].keys])).toEqual([
    ["id", undefined],
    ["age", 'optional: true, nulls: ["", NA]'],
    ["id", undefined],
  ]);
});

it("gives each check its own cause, with both sides in the examples and not in the message", async () => {
  const lake = await Lake.at(freshFolder());
  await lake.deliver({ "a.csv": "a,b\n71,2\n72,2\n-1,-1\n" });
  const contract = contractOf({ tables: { t: { columns: { a: "int32", b: "int32" }, checks: ["a = b", "b > 0"] } } });
  const [{ findings }] = await Array.fromAsync(check([lake.input.url("a.csv")], contract, { ...options, rows: 0 }));
  expect(findings.causes.map(({ message, examples }) => [message, ...examples.map(({ sides }) => sides)])).toEqual([
    ["Fails the check a = b.", "left 71, right 2", "left 72, right 2"],
    ["Fails the check b > 0.", "left -1, right 0"],
  ]);
});

it("shows both figures of a wrong control total beside the footer, and not in the result", async () => {
  const lake = await Lake.at(freshFolder());
  await lake.deliver({ "a.csv": "a\n0.10\n0.20\nT7.77\n" });
  const columns = { a: { type: "decimal", scale: 2 } };
  const contract = contractOf({ csv: { footer: "T(?<a>.*)" }, tables: { t: { columns } } });
  const checked = check([lake.input.url("a.csv")], contract, { ...options, rows: 0 });
  const [{ result, findings }] = await Array.fromAsync(checked);
  expect(findings.excerpt).toMatchObject({ before: "T7.77", sides: "total 7.77, sum 0.30" });
  expect(JSON.stringify(result)).not.toContain("7.77");
});
