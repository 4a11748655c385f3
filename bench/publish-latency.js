// Measures the time from a small file's `_SUCCESS` until its rows are in the Delta table, in an idle fleet. The clock
// runs from the worker's log line, which comes just after `_SUCCESS` and the receipt, to the end of the publisher's pass.
//   npm run bench:publish-latency [-- FILES]
import { spawn } from "node:child_process";
import { EventEmitter, once } from "node:events";
import { mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import path from "node:path";
import { createInterface } from "node:readline";
import { createBucket, removeProductionVariables, s3Client, startServers } from "../infra/servers/index.js";

const BIN = path.resolve(import.meta.dirname, "../bin/headrace.js");
const MAX_MS = 5000;
const ROWS_PER_FILE = 100;
const files = Number(process.argv[2] ?? 11);

removeProductionVariables();
const { redisUrl, s3Env, stop } = await startServers();
const cwd = mkdtempSync(path.join(tmpdir(), "headrace-bench-"));
const children = [];
const log = new EventEmitter();
const logged = async (event) => (await once(log, event, { signal: AbortSignal.timeout(60_000) }))[0];

function start(...args) {
  const child = spawn(process.execPath, [BIN, ...args], { cwd, env: s3Env });
  children.push(child);
  for (const stream of [child.stdout, child.stderr]) {
    createInterface(stream).on("line", (line) => {
      if (!line.startsWith("{")) return console.error(line);
      const entry = JSON.parse(line);
      log.emit(entry.event ?? `table ${entry.table}`, entry);
    });
  }
  return child;
}

const median = (numbers) => numbers.toSorted((a, b) => a - b)[numbers.length >> 1];

try {
  const s3 = await s3Client(s3Env);
  const Bucket = await createBucket(s3, { versioned: true });
  const datasets = [{ contract: "taps.yaml", input: `s3://${Bucket}/raw` }];
  const config = { output: `s3://${Bucket}/out`, queue: { url: redisUrl, name: Bucket }, datasets };
  writeFileSync(`${cwd}/headrace.yaml`, JSON.stringify(config));
  writeFileSync(`${cwd}/taps.yaml`, "{ dataset: taps, version: 1, tables: { taps: { columns: { id: string } } } }");
  const produce = () => once(start("produce", "--json"), "close");
  await produce();
  start("work");
  // With this interval, only the worker's requests can bring a pass.
  start("publish", "--every", "1d", "--json");
  await Promise.all([logged("worker_started"), logged("table taps")]);

  const trials = [];
  for (let file = 1; file <= files; file++) {
    const ids = Array.from({ length: ROWS_PER_FILE }, (_, row) => `${file}-${row}\n`);
    await s3.putObject({ Bucket, Key: `raw/${file}.csv`, Body: `id\n${ids.join("")}` });
    const outcomes = ["source_settled", "dataset_published", "table taps"].map(logged);
    const [settled, published, { rows }] = await Promise.all([...outcomes, produce()]);
    if (rows !== file * ROWS_PER_FILE) throw new Error(`After ${file} files, the table has ${rows} rows.`);
    trials.push({ total: Date.parse(published.time) - Date.parse(settled.time), pass: published.ms });
  }
  const report = {
    files,
    median_ms: median(trials.map(({ total }) => total)),
    slowest_ms: Math.max(...trials.map(({ total }) => total)),
    pass_median_ms: median(trials.map(({ pass }) => pass)),
  };
  console.log(JSON.stringify(report));
  if (report.slowest_ms > MAX_MS) process.exitCode = 1;
} finally {
  for (const child of children) child.kill("SIGKILL");
  await stop();
  rmSync(cwd, { recursive: true });
}
