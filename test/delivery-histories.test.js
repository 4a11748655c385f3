// Longer histories of one file, in which the rules for deliveries, fixed rejects and operators' decisions meet.
import fs from "node:fs";
import { gzipSync } from "node:zlib";
import { expect, test } from "vitest";
import { sqlRows } from "../packages/ops/test/query-support.js";
import { openDatasetsIn } from "./support/feeds.js";
import { workspace } from "./support/headrace.js";

const csv = (...rows) => `id,amount\n${rows.map((row) => `${row}\n`).join("")}`;

function project({ key, ...rules } = {}) {
  const contract = { dataset: "pay", version: 1, max_bad: 5, ...rules };
  const tables = { pay: { ...(key && { key }), columns: { id: "int64", amount: "int64" } } };
  const config = { output: "out", datasets: [{ contract: "pay.yaml", input: "in" }] };
  const { headrace, write, folder } = workspace({ "pay.yaml": { ...contract, tables }, "headrace.yaml": config });
  const flags = ([command]) => ["--json", ...(["dlq", "show", "status"].includes(command) ? ["--no-queue"] : [])];
  const json = async (...args) => (await headrace(...args, ...flags(args))).lines;
  return {
    headrace,
    json,
    folder,
    revise: (changes) => write({ "pay.yaml": { ...contract, tables, ...changes } }),
    /** Resolves to the result of the file. */
    deliver: async (name, content) => {
      write({ [`in/${name}`]: content });
      return (await json("run")).find(({ source }) => source.endsWith(name));
    },
    rejects: async (name) => (await headrace("rejects", name)).stdout,
    rows: async () =>
      (await sqlRows(await openDatasetsIn(folder), "SELECT id, amount FROM pay ORDER BY ALL")).map(String),
  };
}

test("a growing file that is compressed where it lies replaces its earlier load", async () => {
  const { deliver, rows } = project();
  await deliver("a.csv", csv("1,1"));
  await deliver("a.csv.gz", gzipSync(csv("1,1", "2,2")));
  expect(await rows()).toEqual(["1,1", "2,2"]);
});

test("the stages of a grown file are shown as replaced, and its key names them all", async () => {
  const { deliver, json, rows, rejects, folder } = project();
  const loads = [];
  for (const count of [2, 3, 4])
    loads.push((await deliver("a.csv", csv(...["1,1", "2,secret", "3,3", "4,y"].slice(0, count)))).load);
  expect((await json("show", "a.csv")).map(({ replaced_by }) => replaced_by)).toEqual([loads[2], loads[2], undefined]);
  expect(await rejects("a.csv")).toContain(`[load ${loads[2]} record 4]`);

  const [plan] = (await json("retract", loads[1], "--erase", "--dry-run")).filter(({ still_in }) => still_in);
  expect(plan.still_in.map(({ load }) => load)).toEqual([loads[0], loads[2]]);
  const changed = await deliver("a.csv", csv("1,100"));
  expect(changed.error.message).toContain(`retract ${loads.map((load) => load.slice(0, 12)).join(" ")}`);
  await json("retract", changed.id, "--erase");

  await json("retract", ...loads, "--erase");
  expect([await rows(), fs.globSync("out/**/*.parquet", { cwd: folder })]).toEqual([[], []]);
});

test("retracting the key of a grown file withdraws every stage", async () => {
  const { deliver, json, rows } = project();
  await deliver("a.csv", csv("1,1"));
  await deliver("a.csv", csv("1,1", "2,2"));
  expect(await json("retract", "a.csv")).toMatchObject([{ becomes_current: [] }, { becomes_current: [] }]);
  expect(await rows()).toEqual([]);
});

test("a load that has become a conflict is a dead letter, and does not count while it is ignored", async () => {
  const { deliver, json, rows, revise } = project();
  const first = await deliver("a.csv", csv("1,100"));
  await json("retract", first.load);
  await deliver("a.csv", csv("1,250"));
  await json("retract", first.load, "--undo");
  expect([await rows(), await json("dlq", "list")]).toMatchObject([["1,100"], [{ code: "changed_file" }]]);

  await json("dlq", "ignore", "a.csv");
  revise({ revision: 1, delivery: "replace" });
  await deliver("a.csv", csv("1,250"));
  expect([await rows(), await json("dlq", "list")]).toEqual([["1,100"], []]);
  expect((await json("show", "a.csv")).map(({ status }) => status)).toEqual(["loaded", "ignored", "ignored"]);

  await json("dlq", "ignore", "--undo", "--all");
  expect([await rows(), await json("status")]).toMatchObject([["1,250"], [{ unpublished_since: null }]]);
});

test("a contract that numbers records differently converts no file that has fixed rejects", async () => {
  const { deliver, json, rows, rejects, revise } = project();
  const { load } = await deliver("a.csv", csv("# note", "1,1", "2,x", "3,3"));
  const exported = (await rejects(load)).replace(/^.*# note.*\n/m, "");
  const fix = await deliver("fix.csv", exported.replace(",x", ",2"));
  const error = { code: "bad_rejects", message: expect.stringContaining(`retract ${fix.load.slice(0, 12)}`) };
  revise({ revision: 1, csv: { comment: "#" } });
  expect(await json("reload", load)).toMatchObject([{ status: "refused", error }]);
  expect(await deliver("a.csv", csv("# note", "1,1", "2,x", "3,3", "4,4"))).toMatchObject({ error });
  expect(await rows()).toEqual(["1,1", "2,2", "3,3"]);

  await json("retract", fix.load, "--erase");
  await json("dlq", "replay", "--all");
  expect(await deliver("late.csv", exported.replace(",x", ",22"))).toMatchObject({ error: { code: "bad_rejects" } });
  expect(await rows()).toEqual(["1,1", "3,3", "4,4"]);
});

test("a file that grows by the key of a fixed record is a dead letter until that fix is retracted", async () => {
  const { deliver, json, rows, rejects } = project({ key: ["id"] });
  await deliver("a.csv", csv("1,1", "2,x"));
  const fix = await deliver("fix.csv", (await rejects("a.csv")).replace(",x", ",2"));
  expect(await deliver("a.csv", csv("1,1", "2,x", "3,3"))).toMatchObject({ status: "loaded" });
  expect(await deliver("a.csv", csv("1,1", "2,x", "3,3", "2,200"))).toMatchObject({ error: { code: "bad_rejects" } });
  expect(await rows()).toEqual(["1,1", "2,2", "3,3"]);
  await json("retract", fix.load);
  await json("dlq", "replay", "--all");
  expect(await rows()).toEqual(["1,1", "2,200", "3,3"]);
});

test("a row with no mark needs a replay, and counts once when its file is edited and delivered again", async () => {
  const { deliver, json, rows, rejects } = project();
  await deliver("a.csv", csv("1,1", "2,x"));
  const exported = await rejects("a.csv");
  for (const amount of [2, 3]) {
    const result = await deliver("fix.csv", `${exported.replace(",x", `,${amount}`)},9,9\r\n`);
    expect(result).toMatchObject({ error: { code: "bad_rejects" } });
    await json("dlq", "replay", result.id);
  }
  expect(await rows()).toEqual(["1,1", "2,3", "9,9"]);
});

test("a file that has grown from an erased one does not bring its records back", async () => {
  const { deliver, json, rows } = project();
  await json("retract", (await deliver("a.csv", csv("1,1"))).load, "--erase");
  expect(await deliver("a.csv", csv("1,1"))).toMatchObject({ status: "ignored" });
  expect([await deliver("a.csv", csv("1,1", "2,2")), await rows()]).toMatchObject([
    { error: { code: "erased_content" } },
    [],
  ]);
});

test("a change of permissions does not reorder fixed rejects in a new version", async () => {
  const { deliver, json, rows, rejects, revise, folder } = project();
  await deliver("a.csv", csv("1,1", "2,x"));
  const exported = await rejects("a.csv");
  for (const amount of [7, 8]) await deliver(`${amount}.csv`, exported.replace(",x", `,${amount}`));
  fs.chmodSync(`${folder}/in/7.csv`, 0o600);
  revise({ version: 2 });
  await json("run");
  expect([await json("status"), await rows()]).toMatchObject([[{ current_version: 2 }], ["1,1", "2,8"]]);
});

test("fixed rejects of a load that the dataset does not have are a dead letter", async () => {
  const { deliver } = project();
  const result = await deliver("fix.csv", `_rejected_because,id,amount\n[load ${"9f86".repeat(16)} record 1],1,1\n`);
  expect(result).toMatchObject({ status: "quarantined", error: { code: "bad_rejects" } });
});

test("--retry says that it passes over a corrected file, even one that has been overwritten", async () => {
  const { deliver, headrace, rows, revise } = project({ max_bad: 0 });
  await deliver("a.csv", csv("1,1", "2,x"));
  await deliver("a.csv", csv("1,1", "2,2"));
  revise({ revision: 1, max_bad: 1 });
  expect((await headrace("run", "--retry")).stderr).toContain("Passed over 1 quarantined file");
  expect(await rows()).toEqual(["1,1", "2,2"]);
});

test("a snapshot that is named for next year does not outrank today's, unless it is replayed", async () => {
  const { deliver, json, rows, revise } = project();
  const columns = { id: "int64", amount: "int64", day: { type: "date", from_path: "day" } };
  revise({ delivery: "snapshot", order_by: "day", path: "{day}.csv", tables: { pay: { columns } } });
  const nameIn = (days) => `${new Date(Date.now() + days * 86_400_000).toISOString().slice(0, 10)}.csv`;
  expect(await deliver(nameIn(365), csv("1,365"))).toMatchObject({ error: { code: "future_snapshot" } });
  await deliver(nameIn(30), csv("1,30"));
  expect(await rows()).toEqual(["1,30"]);
  await json("dlq", "replay", "--all");
  expect(await rows()).toEqual(["1,365"]);
});

test("rejects whose marks have been cleared do not replace their file", async () => {
  const { deliver, rows } = project({ delivery: "replace" });
  await deliver("a.csv", csv("1,1", "2,x"));
  expect(await deliver("a.csv", "_rejected_because,id,amount\n,2,2\n")).toMatchObject({
    error: { code: "bad_rejects" },
  });
  expect(await rows()).toEqual(["1,1"]);
});
