// Times `headrace init` on the taps and the orders. Its draft must have the benchmark's own types, and count every record.

import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { parse } from "yaml";
import { freshFolder, HEADRACE } from "./contenders.js";
import { makeInput } from "./inputs.js";
import { measure, measureInTurns } from "./measure.js";
import { markGoal, megabytes, printRow, seconds } from "./report.js";
import { ORDERS, TAPS } from "./workloads.js";

const MIN_BYTES_PER_SECOND = 30e6;
const MAX_MEMORY = 256e6;

/** Each table's types, by the field that a column reads. A draft chooses its own names. */
function typesOf({ tables }) {
  const typeOf = ([name, column]) => [column.from ?? name, [column.type ?? column, column.scale, column.optional]];
  return Object.values(tables).map(({ columns }) => Object.fromEntries(Object.entries(columns).map(typeOf)));
}

async function runInit(input) {
  const folder = freshFolder("init");
  const flags = ["--config", join(folder, "headrace.yaml"), "--dataset", "bench", "--json"];
  const result = await measure(process.execPath, HEADRACE, "init", input.path, ...flags);
  return { ...result, contract: parse(readFileSync(join(folder, "contracts/bench.yaml"), "utf8")) };
}

export async function measureInit({ runs, scaled }) {
  for (const workload of [TAPS, ORDERS]) {
    const records = scaled(workload.records);
    const input = await makeInput(workload, records);
    const [{ cpu, memory, stdout, contract }] = await measureInTurns(runs, [() => runInit(input)]);
    assert.deepEqual(typesOf(contract), typesOf(workload.contract));
    assert.equal(JSON.parse(stdout).counts.loaded, records);
    const speed = input.bytes / cpu;
    printRow({
      Workload: `init, ${workload.name}`,
      "Input MB": megabytes(input.bytes),
      "CPU s": seconds(cpu),
      "MB/s": megabytes(speed),
      Goal: markGoal(`at least ${megabytes(MIN_BYTES_PER_SECOND)}`, speed >= MIN_BYTES_PER_SECOND),
      "Peak MB": markGoal(megabytes(memory), memory <= MAX_MEMORY),
    });
  }
}
