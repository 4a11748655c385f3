// What is checked before a source is read, and before it is deleted.
import { appendFileSync, statSync, utimesSync } from "node:fs";
import { expect, it } from "vitest";
import { StoreError } from "#store";
import { contractOf, csv, freshFolder, intercepted, Lake, loader, statuses } from "./lake.js";

const newLake = (settings) => Lake.at(freshFolder(), settings);

it("reads a fresh file only once it is two seconds old, and gives up on one that changes", async () => {
  const lake = await newLake();
  await lake.deliver({ "a.csv": csv("a"), "b.csv": csv("b") });
  utimesSync(lake.input.url("a.csv"), new Date(), new Date());
  const [a, b] = await lake.discover();
  const dataset = await lake.open();
  const { load } = await loader.settle(dataset, a);
  const { started_at } = await lake.json(`shop/v1/${load}/manifest.json`);
  expect(Date.parse(started_at) - statSync(lake.input.url("a.csv")).mtimeMs).toBeGreaterThanOrEqual(1990);
  appendFileSync(lake.input.url("b.csv"), "c,1\n");
  expect(await loader.settle(dataset, b)).toMatchObject({ status: "failed", error: { kind: "gone" } });
});

it("refuses a job for a key outside the input, or one that was altered, before any request", async () => {
  const lake = await newLake({ archive: { delete: true } });
  await lake.deliver({ "a.csv": csv("a") });
  const [{ job }] = await lake.discover();
  const requests = [];
  const dataset = await lake.open({}, (store) => intercepted(store, ({ key, send }) => requests.push(key) && send()));
  requests.length = 0;
  const withKey = (key) => ({ ...job, source: { ...job.source, key, files: [{ ...job.source.files[0], key }] } });
  const jobs = [
    withKey("../output/a.csv"),
    withKey("b.csv"),
    { ...job, dataset: "other" },
    { ...job, version: "1/.." },
  ];
  const results = await Promise.all(jobs.map((altered) => loader.load(dataset, altered)));
  expect(results.map(({ error }) => `${error.kind} ${error.code}`)).toEqual([
    "refused outside_input",
    ...Array(3).fill("refused bad_job"),
  ]);
  expect(requests).toEqual([]);
});

it("registers a contract once, and says when a change needs a revision or a version", async () => {
  const lake = await newLake();
  const { contracts } = (await lake.open()).ledger;
  const unchanged = contractOf();
  await contracts.register({ ...unchanged, text: `# A comment.\n${unchanged.text}` });
  await expect(lake.open({ max_bad: 1 })).rejects.toThrow("Set `revision: 1`");
  const tables = { orders: { columns: { id: "string", qty: "int64" } } };
  await expect(lake.open({ revision: 1, tables })).rejects.toThrow(/changes from int32 to int64.*`version: 2`/);
  await lake.open({ version: 2, tables });
  await lake.open({ revision: 1, max_bad: 1 });
  expect((await contracts.read(1, 1)).contract.maxBad).toEqual({ count: 1 });
  await expect(contracts.read(1, 2)).rejects.toMatchObject({ code: "contract_missing" });
});

it("never deletes a source that the store, for a moment, said was gone", async () => {
  const lake = await newLake({ archive: true });
  await lake.deliver({ "a.csv": csv("a") });
  const forgetful = ({ method, key, send }) => {
    if (key === "a.csv" && method === "read") throw new StoreError("gone", "not found");
    return key === "a.csv" && method === "stat" ? undefined : send();
  };
  const dataset = await lake.open({}, (store) => intercepted(store, forgetful));
  expect(await lake.run({ dataset })).toMatchObject([{ error: { code: "archive_failed" } }]);
  expect(await lake.keys("", lake.input)).toEqual(["a.csv"]);
  expect([statuses(await lake.run()), (await lake.keys("", lake.archive)).length]).toEqual([["unchanged"], 1]);
});
