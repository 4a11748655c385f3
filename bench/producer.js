// Measures the requests, time and peak memory of `headrace produce` over many finished objects, including the AWS SDK
// and Redis. A proxy in front of MinIO makes up the listings of the input and of its records, in which one object in
// 1,000 was once quarantined. The first pass builds the index, and the second is idle. It then adds a last key, and
// counts the passes that it takes to enqueue that if each is killed.
//   npm run bench:producer [-- OBJECTS, at least 200000]
import { execFile } from "node:child_process";
import { mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import path from "node:path";
import { promisify } from "node:util";
import { Redis } from "ioredis";
import { keyHash, Ledger, sourceOf } from "#ledger";
import { openStore } from "#store";
import { createBucket, removeProductionVariables, s3Client, startServers } from "../infra/servers/index.js";
import { faults, startFaultyProxy } from "../test/support/faulty-proxy.js";

const PAGE_SIZE = 1000;
const TIME = Date.parse("2026-03-14T00:00:00Z");
const objects = Number(process.argv[2] ?? 1_000_000);
let newObjects = 0;
let onInputPage = () => {};

const keyOf = (index) => `2026/device-${`${index}`.padStart(9, "0")}/fare-taps-export.csv.gz`;
const versionIdOf = (index) => `${index}`.padStart(32, "v");
const sourceIdOf = (index) => sourceOf("taps", "", [{ key: keyOf(index), id: versionIdOf(index) }]).id;
const indexes = Array.from({ length: objects }, (_, index) => index);
/** A long listing of receipts is split by the first digit of the key's hash. */
const indexesByDigit = { "": indexes, ...Object.groupBy(indexes, (index) => keyHash(keyOf(index))[0]) };
const entryXml = (tag, key, more = "") =>
  `<${tag}><Key>${key}</Key>${more}<LastModified>2026-03-14T00:00:00.000Z</LastModified>` +
  `<ETag>&quot;${"e".repeat(32)}&quot;</ETag><Size>10000</Size><StorageClass>STANDARD</StorageClass></${tag}>`;

/** Returns the number of entries under a made-up prefix, and a function that gives each entry's XML. */
function listingOf(prefix) {
  const [, folder, kind, digit] = /^(.*\/(receipts|quarantine)\/v1\/)([0-9a-f]?)$/.exec(prefix) ?? [];
  const record = (index, name) => entryXml("Contents", `${folder}${keyHash(keyOf(index))}/${TIME}.${name}.json`);
  if (prefix.startsWith("raw/")) {
    return [
      objects + newObjects,
      (i) => entryXml("Version", `raw/${keyOf(i)}`, `<VersionId>${versionIdOf(i)}</VersionId>`),
    ];
  }
  if (kind === "receipts") {
    const nameOf = (i) => `0.${sourceIdOf(i)}.${`${i}`.padStart(64, "0")}.loaded.r0.${TIME}.100.0.10000`;
    const listed = indexesByDigit[digit];
    return [listed.length, (place) => record(listed[place], nameOf(listed[place]))];
  }
  if (kind === "quarantine") {
    return [Math.floor(objects / 1000), (i) => record(i, `${sourceIdOf(i)}.${TIME}.r0.bad_header`)];
  }
  return undefined;
}

function pageXml(query) {
  const [count, entryAt] = listingOf(query.get("prefix"));
  const marker = /device-(\d+)/.exec(query.get("key-marker"));
  const start = marker ? Number(marker[1]) + 1 : Number(query.get("continuation-token"));
  const end = Math.min(count, start + Number(query.get("max-keys") ?? PAGE_SIZE));
  const entries = Array.from({ length: end - start }, (_, offset) => entryAt(start + offset));
  const [tag, next] = query.has("versions")
    ? ["NextKeyMarker", `raw/${keyOf(end - 1)}`]
    : ["NextContinuationToken", end];
  return `<Result><IsTruncated>${end < count}</IsTruncated><${tag}>${next}</${tag}>${entries.join("")}</Result>`;
}

removeProductionVariables();
const { redisUrl, s3Env, stop } = await startServers();
Object.assign(process.env, s3Env);
const bucket = await createBucket(await s3Client(s3Env));
const proxy = await startFaultyProxy(s3Env.AWS_ENDPOINT_URL_S3);
function answerListing({ request: { query }, reply }) {
  if (query.get("prefix") === "raw/") onInputPage();
  reply({ status: 200, body: pageXml(query) });
}
proxy.inject(answerListing, { when: ({ query }) => listingOf(query.get("prefix") ?? ""), times: Infinity });
// The records have no bodies, so the index knows them only by name.
proxy.inject(faults.error(404, "NoSuchKey"), {
  when: (request) => /\/(receipts|quarantine)\//.test(request.path),
  times: Infinity,
});
const redis = new Redis(redisUrl);
const cwd = mkdtempSync(path.join(tmpdir(), "headrace-bench-"));

function startPass() {
  const printUsage =
    "data:text/javascript,process.on('exit', () => console.log(JSON.stringify(process.resourceUsage())))";
  const args = ["--import", printUsage, path.resolve(import.meta.dirname, "../bin/headrace.js"), "produce", "--json"];
  return promisify(execFile)(process.execPath, args, { cwd, env: { ...s3Env, AWS_ENDPOINT_URL_S3: proxy.url } });
}

async function measurePass() {
  proxy.requests.length = 0;
  const lines = (await startPass()).stdout.trim().split("\n");
  const [{ finished }, usage] = lines.map((line) => JSON.parse(line));
  return {
    finished,
    requests: proxy.requests.length,
    peak_mb: Math.round((usage.maxRSS * 1024) / 1e6),
    cpu_seconds: Math.round((usage.userCPUTime + usage.systemCPUTime) / 1e6),
  };
}

/** Kills each pass once it has listed 40% of the input, and gives up after ten. */
async function countKilledPasses() {
  newObjects = 1;
  let passes = 0;
  for (; passes < 10 && (await redis.zcard(`{${bucket}}:${bucket}:prioritized`)) === 0; passes++) {
    const pass = startPass();
    let pages = 0;
    onInputPage = () => ++pages > (0.4 * objects) / PAGE_SIZE && pass.child.kill("SIGKILL");
    await pass.catch(() => {});
  }
  return passes;
}

try {
  const [input, output] = [`s3://${bucket}/raw`, `s3://${bucket}/out`];
  const config = { output, queue: { url: redisUrl, name: bucket }, datasets: [{ contract: "taps.yaml", input }] };
  writeFileSync(`${cwd}/headrace.yaml`, JSON.stringify(config));
  writeFileSync(`${cwd}/taps.yaml`, "{ dataset: taps, version: 1, tables: { taps: { columns: { id: string } } } }");
  // Without this record, a producer would read some receipts to see whether the input has shifted.
  await new Ledger(await openStore(output), "taps").contracts.inputs.add(1, input);

  const [first, idle] = [await measurePass(), await measurePass()];
  const report = { objects, first, idle, killed_passes: await countKilledPasses() };
  console.log(JSON.stringify(report));
  // The pod has 512 MiB. bench/history.js measures the memory of a pass that has little to list.
  const isWithinLimits = idle.requests <= 30 + (6 * objects) / 1000 && idle.peak_mb <= 512 && report.killed_passes <= 3;
  if (first.finished !== objects || idle.finished !== objects || !isWithinLimits) process.exitCode = 1;
} finally {
  redis.disconnect();
  await Promise.all([proxy.close(), stop()]);
  rmSync(cwd, { recursive: true });
}
