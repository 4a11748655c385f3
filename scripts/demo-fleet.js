// Uploads the examples to a real MinIO, loads them with a producer and two workers over a real Redis, and publishes
// their Delta tables.
import { spawn } from "node:child_process";
import { once } from "node:events";
import { readdir, readFile } from "node:fs/promises";
import { join, relative } from "node:path";
import { createBucket, removeProductionVariables, s3Client, startServers } from "../infra/servers/index.js";

const ROOT = join(import.meta.dirname, "..");
const interrupted = new AbortController();
for (const signal of ["SIGINT", "SIGTERM"]) process.once(signal, () => interrupted.abort());

const printStep = (text) => console.log(`\n== ${text}`);

async function headrace(...args) {
  const command = [
    join(ROOT, "bin/headrace.js"),
    ...args,
    "--log-level",
    "warn",
    "--config",
    join(ROOT, "infra/fleet.yaml"),
  ];
  const [code] = await once(spawn(process.execPath, command, { stdio: "inherit", signal: interrupted.signal }), "exit");
  if (code !== 0) throw new Error(`headrace ${args.join(" ")} failed.`);
}

async function uploadExamples(s3, Bucket) {
  const input = join(ROOT, "examples/input");
  const files = (await readdir(input, { recursive: true, withFileTypes: true })).filter((entry) => entry.isFile());
  for (const { parentPath, name } of files) {
    const path = join(parentPath, name);
    await s3.putObject({ Bucket, Key: `raw/${relative(input, path)}`, Body: await readFile(path) });
  }
  console.log(`${files.length} files are in s3://${Bucket}/raw/`);
}

async function runDemo({ redisUrl, s3Env }) {
  const s3 = await s3Client(s3Env);
  const bucket = await createBucket(s3, { versioned: true });
  Object.assign(process.env, s3Env, { REDIS_URL: redisUrl, HEADRACE_BUCKET: bucket });

  printStep("Uploading the examples");
  await uploadExamples(s3, bucket);
  printStep("headrace produce");
  await headrace("produce");
  printStep("headrace work --until-empty, in two processes");
  await Promise.all([headrace("work", "--until-empty"), headrace("work", "--until-empty")]);
  printStep("headrace produce, which now finds nothing to do");
  await headrace("produce");
  printStep("headrace publish");
  await headrace("publish");
}

let servers;
try {
  removeProductionVariables();
  printStep("Starting Redis and MinIO");
  servers = await startServers();
  await runDemo(servers);
} catch (error) {
  console.error(error.message);
  process.exitCode = 1;
} finally {
  interrupted.abort();
  await servers?.stop();
}
