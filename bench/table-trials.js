// The trials of publishing: its share of a run, the compaction of many small loads, and a merge into a large table.

import { globSync, mkdirSync, readFileSync, utimesSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { readConfig } from "#contract/parse";
import { openDatasets, registerContract } from "#dataset";
import { discover } from "#discover";
import { Loader } from "#load";
import { Publisher } from "#publish";
import { query } from "../test/support/duckdb.js";
import { freshFolder, HEADRACE, saveYaml } from "./contenders.js";
import { makeInput } from "./inputs.js";
import { measure, measureInTurns } from "./measure.js";
import { markGoal, megabytes, printRow, seconds } from "./report.js";
import { TAPS } from "./workloads.js";

function saveConfig(contract, input, output, publish) {
  return saveYaml("headrace.yaml", {
    output,
    datasets: [{ contract: saveYaml("contract.yaml", contract), input, publish }],
  });
}

const headrace = (config, ...args) => measure(process.execPath, HEADRACE, ...args, "--config", config, "--json");

/** Headrace waits before it reads a file that was just modified. */
function backdate(path) {
  const earlier = new Date(Date.now() - 60_000);
  utimesSync(path, earlier, earlier);
}

/** Replays a table's commits. Gives its live files, and the rows that each commit wrote and removed. */
function readLog(table) {
  const live = new Map();
  const commits = globSync("_delta_log/*.json", { cwd: table })
    .sort()
    .map((name) => {
      const actions = readFileSync(join(table, name), "utf8")
        .trimEnd()
        .split("\n")
        .map((line) => JSON.parse(line));
      const added = actions.flatMap(({ add }) => add ?? []);
      const removed = actions.flatMap(({ remove }) => remove ?? []);
      for (const { path } of removed) live.delete(path);
      for (const add of added) live.set(add.path, add);
      return { added, removed, liveFiles: live.size };
    });
  return { commits, rows: `read_parquet([${Array.from(live.keys(), (path) => `'${join(table, path)}'`).join()}])` };
}

async function assertEqual(name, actual, expected) {
  const [[got], [wanted]] = [await query(actual), await query(expected)];
  if (JSON.stringify(got) !== JSON.stringify(wanted)) throw new Error(`${name}: ${JSON.stringify({ got, wanted })}`);
}

export async function measurePublishingShare({ runs, scaled }) {
  const input = await makeInput(TAPS, scaled(TAPS.records));
  const run = (publish) => headrace(saveConfig(TAPS.contract, input.folder, freshFolder("publish"), publish), "run");
  const [without, published] = await measureInTurns(2 * runs, [() => run(false), () => run(true)]);
  const added = (key) =>
    markGoal(`${(100 * (published[key] / without[key] - 1)).toFixed(1)}%`, published[key] <= 1.05 * without[key]);
  printRow({ "Run, CPU s": seconds(without.cpu), "Publishing adds, CPU": added("cpu"), "By the clock": added("wall") });
}

export async function measureCompaction({ scaled }) {
  const [passes, loadsPerPass, rowsPerLoad] = [scaled(1000), 10, 20];
  const folder = freshFolder("compaction");
  const contract = { dataset: "log", version: 1, tables: { lines: { columns: { id: "int64" } } } };
  const config = await readConfig(saveConfig(contract, join(folder, "in"), join(folder, "out")), {});
  const [dataset] = await openDatasets(config);
  const [loader, publisher] = [new Loader({ threads: 1 }), new Publisher(dataset)];
  mkdirSync(join(folder, "in"));
  await registerContract(dataset);
  let next = 0;
  for (let pass = 0; pass < passes; pass++) {
    const keys = Array.from({ length: loadsPerPass }, (_, index) => `${pass}/${index}.csv`);
    mkdirSync(join(folder, "in", `${pass}`));
    for (const key of keys) {
      writeFileSync(dataset.input.url(key), `id\n${Array.from({ length: rowsPerLoad }, () => `${next++}\n`).join("")}`);
      backdate(dataset.input.url(key));
    }
    await Promise.all((await Array.fromAsync(discover(dataset, { keys }))).map(({ job }) => loader.load(dataset, job)));
    await publisher.publish({ emit: console.error });
  }
  await loader.close();

  const { commits, rows } = readLog(join(folder, "out/log/tables/lines"));
  await assertEqual(
    "compaction",
    `SELECT count(*) n, count(DISTINCT id) ids FROM ${rows}`,
    `SELECT ${next}::BIGINT n, n ids`,
  );
  // A file holds whole loads, and its tag lists them by the steps between their ids.
  const writes = new Map();
  for (const { tags } of commits.flatMap(({ added }) => added)) {
    let id = 0;
    for (const run of tags["headrace.loads"].split(","))
      writes.set((id += Number.parseInt(run)), (writes.get(id) ?? 0) + 1);
  }
  const [mostFiles, mostWrites] = [
    Math.max(...commits.map(({ liveFiles }) => liveFiles)),
    Math.max(...writes.values()),
  ];
  printRow({
    Loads: `${passes * loadsPerPass} in ${passes} passes`,
    "Live files at the end": commits.at(-1).liveFiles,
    "At most": markGoal(`${mostFiles}`, mostFiles <= 40),
    "Most writes of a row": markGoal(`${mostWrites}`, mostWrites <= 6),
  });
}

const CUSTOMERS = {
  dataset: "crm",
  version: 1,
  delivery: "merge",
  order_by: "updated_at",
  delete_when: { op: ["D"] },
  tables: {
    customers: {
      key: ["id"],
      columns: {
        id: "int64",
        op: "string",
        updated_at: "timestamp",
        name: "string",
        country: "string",
        balance: { type: "decimal", scale: 2 },
      },
    },
  },
};

/** One change in ten is a delete. The changes are spread over all the keys, or lie together. */
export async function measureMerge({ scaled }, size = 10_000_000) {
  const [rows, changes] = [scaled(size), scaled(100_000)];
  const folder = freshFolder("merge");
  const [input, output] = [join(folder, "in"), join(folder, "out")];
  mkdirSync(input);
  const deliver = async (day, ids, op) => {
    const columns = `id, ${op} AS op, '2026-03-0${day}T00:00:00Z' AS updated_at, 'Customer ' || hash(id, ${day}) % 1000000007 AS name`;
    const path = join(input, `${day}.csv`);
    await query(
      `COPY (SELECT ${columns}, 'c' || id % 40 AS country, (hash(id) % 100000 / 100)::DECIMAL(9, 2) AS balance FROM ${ids} t(id)) TO '${path}'`,
    );
    backdate(path);
    await headrace(saveConfig(CUSTOMERS, input, output, false), "run");
    return headrace(saveConfig(CUSTOMERS, input, output, true), "publish");
  };
  const deletes = "CASE WHEN hash(id) % 10 = 0 THEN 'D' ELSE 'U' END";
  const steps = [
    ["The first load", `range(${rows})`, "'I'"],
    ["Changes all over", `range(0, ${rows}, ${rows / changes})`, deletes],
    ["Changes together", `range(${rows / 2}, ${rows / 2 + changes})`, deletes],
  ];
  for (const [index, [name, ids, op]] of steps.entries()) {
    const { cpu, memory } = await deliver(index + 1, ids, op);
    const log = readLog(join(output, "crm/tables/customers"));
    const sum = "count(*) n, sum(hash(id, name)) hashes";
    const winners = `FROM read_csv('${input}/*.csv') QUALIFY row_number() OVER (PARTITION BY id ORDER BY updated_at DESC) = 1`;
    if (index === steps.length - 1)
      await assertEqual(name, `SELECT ${sum} FROM ${log.rows}`, `SELECT ${sum} FROM (${winners}) WHERE op <> 'D'`);
    printRow({
      Merge: `${name}, ${rows.toLocaleString("en")} rows`,
      "CPU s": markGoal(seconds(cpu), index === 0 || cpu <= (30 * size) / 10_000_000),
      "Peak MB": markGoal(megabytes(memory), memory <= 512e6),
      "Files rewritten": `${log.commits.at(-1).removed.length} of ${log.commits.at(-2)?.liveFiles ?? 0}`,
    });
  }
}
