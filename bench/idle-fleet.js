// What the benchmarks of latency share: real servers, a dataset of one column in a versioned bucket, and its processes.
import { spawn } from "node:child_process";
import { EventEmitter, once } from "node:events";
import { mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import path from "node:path";
import { createInterface } from "node:readline";
import { createBucket, removeProductionVariables, s3Client, startServers } from "../infra/servers/index.js";
import { HEADRACE } from "./contenders.js";

export const ROWS_PER_FILE = 100;

/**
 * Calls `work` with `{ Bucket, start, logged, upload }`, and then removes everything. `logged(event)` resolves to the next
 * log line of that event, or for `table NAME`, to the next line that `publish --json` prints for that table.
 */
export async function withIdleFleet(env, work) {
  removeProductionVariables();
  const { redisUrl, s3Env, stop } = await startServers();
  const cwd = mkdtempSync(path.join(tmpdir(), "headrace-bench-"));
  const children = [];
  const log = new EventEmitter();
  const logged = async (event) => (await once(log, event, { signal: AbortSignal.timeout(60_000) }))[0];

  function start(...args) {
    const child = spawn(process.execPath, [HEADRACE, ...args], { cwd, env: { ...s3Env, ...env } });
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

  try {
    const s3 = await s3Client(s3Env);
    const Bucket = await createBucket(s3, { versioned: true });
    const datasets = [{ contract: "taps.yaml", input: `s3://${Bucket}/raw` }];
    const config = { output: `s3://${Bucket}/out`, queue: { url: redisUrl, name: Bucket }, datasets };
    writeFileSync(`${cwd}/headrace.yaml`, JSON.stringify(config));
    writeFileSync(`${cwd}/taps.yaml`, "{ dataset: taps, version: 1, tables: { taps: { columns: { id: string } } } }");

    /** Resolves to the key of the file with this number. */
    async function upload(file) {
      const Key = `raw/${file}.csv`;
      const ids = Array.from({ length: ROWS_PER_FILE }, (_, row) => `${file}-${row}\n`);
      await s3.putObject({ Bucket, Key, Body: `id\n${ids.join("")}` });
      return Key;
    }
    await work({ Bucket, start, logged, upload });
  } finally {
    for (const child of children) child.kill("SIGKILL");
    await stop();
    rmSync(cwd, { recursive: true });
  }
}
