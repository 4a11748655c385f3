// Measures the time from an event to `_SUCCESS` for a small file, in an idle fleet of one producer and one worker. It
// stops the clock at the worker's log line, which comes just after `_SUCCESS` and the receipt.
//   npm run bench:events [-- FILES]
import { spawn } from "node:child_process";
import { randomUUID } from "node:crypto";
import { EventEmitter, once } from "node:events";
import { mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import path from "node:path";
import { createInterface } from "node:readline";
import { setTimeout as sleep } from "node:timers/promises";
import { createBucket, removeProductionVariables, s3Client, startServers } from "../infra/servers/index.js";
import { freePort } from "../infra/servers/launch.js";
import { postEvents, s3Message } from "../test/support/events.js";

const BIN = path.resolve(import.meta.dirname, "../bin/headrace.js");
const MAX_MEDIAN_MS = 1000;
const files = Number(process.argv[2] ?? 21);

removeProductionVariables();
const { redisUrl, s3Env, stop } = await startServers();
const cwd = mkdtempSync(path.join(tmpdir(), "headrace-bench-"));
const port = await freePort();
const webhook = { url: `http://127.0.0.1:${port}/events`, token: randomUUID() };
const children = [];
const log = new EventEmitter();
const logged = async (event) => (await once(log, event, { signal: AbortSignal.timeout(60_000) }))[0];

function start(...args) {
  const env = { ...s3Env, HEADRACE_EVENTS_TOKEN: webhook.token };
  const child = spawn(process.execPath, [BIN, ...args], { cwd, env, stdio: ["ignore", "ignore", "pipe"] });
  children.push(child);
  createInterface(child.stderr).on("line", (line) => {
    if (!line.startsWith("{")) return console.error(line);
    const entry = JSON.parse(line);
    log.emit(entry.event, entry);
  });
}

const median = (numbers) => Math.round(numbers.toSorted((a, b) => a - b)[numbers.length >> 1]);

try {
  const s3 = await s3Client(s3Env);
  const Bucket = await createBucket(s3, { versioned: true });
  const datasets = [{ contract: "taps.yaml", input: `s3://${Bucket}/raw` }];
  const config = { output: `s3://${Bucket}/out`, queue: { url: redisUrl, name: Bucket }, datasets };
  writeFileSync(`${cwd}/headrace.yaml`, JSON.stringify(config));
  writeFileSync(`${cwd}/taps.yaml`, "{ dataset: taps, version: 1, tables: { taps: { columns: { id: string } } } }");
  start("produce", "--listen", `${port}`, "--every", "1d");
  start("work");
  await Promise.all([logged("dataset_produced"), logged("worker_started")]);

  const trials = [];
  for (let file = 0; file < files; file++) {
    const Key = `raw/${file}.csv`;
    const ids = Array.from({ length: 100 }, (_, row) => `${file}-${row}\n`);
    await s3.putObject({ Bucket, Key, Body: `id\n${ids.join("")}` });
    // An idle worker polls every second, so the events come at every phase of that.
    await sleep((file * 370) % 1000);
    const outcomes = Promise.all([logged("events_produced"), logged("source_settled")]);
    const startedAt = performance.now();
    await postEvents(webhook, s3Message(Bucket, [Key]));
    const [produced, settled] = await outcomes;
    if (settled.status !== "loaded") throw new Error(`${Key} ended as ${settled.status}.`);
    trials.push({ total: performance.now() - startedAt, producer: produced.ms, worker: settled.ms });
  }
  const report = {
    files,
    median_ms: median(trials.map(({ total }) => total)),
    slowest_ms: Math.round(Math.max(...trials.map(({ total }) => total))),
    producer_median_ms: median(trials.map(({ producer }) => producer)),
    worker_median_ms: median(trials.map(({ worker }) => worker)),
  };
  console.log(JSON.stringify(report));
  if (report.median_ms > MAX_MEDIAN_MS) process.exitCode = 1;
} finally {
  for (const child of children) child.kill("SIGKILL");
  await stop();
  rmSync(cwd, { recursive: true });
}
