// Measures the requests, CPU time and peak memory of each command on a long history, with the AWS SDK and Redis.
//   npm run bench:history [-- SOURCES [FILES_IN_THE_INPUT]]
// The store is as the first release would leave it, with no index: every source has a load in each of two versions.
// The loads have no Parquet files, so the dataset has `publish: false`.
import { hash } from "node:crypto";
import { rmSync } from "node:fs";
import { parseContract } from "#contract/parse";
import { keyHash, sourceOf } from "#ledger";
import { awsVariables, removeProductionVariables, startRedis } from "../infra/servers/index.js";
import { freshFolder, HEADRACE, saveYaml, WORK_FOLDER } from "./contenders.js";
import { measure } from "./measure.js";
import { startMemoryS3, TIME } from "./memory-s3.js";
import { markGoal, megabytes, printRow, seconds } from "./report.js";

const [sources = 500_000, inInput = 1000] = process.argv.slice(2).map(Number);
const [RELOADS, DEAD_LETTERS] = [3000, 200];
const RECORDS = "out/_headrace/taps";
const COUNTS = { read: 100, loaded: 100, repaired: 0, quarantined: 0, duplicates: 0, filtered: 0, skipped: 0 };
const AT = new Date(TIME).toISOString();

const contractOf = (version) => ({ dataset: "taps", version, tables: { taps: { columns: { id: "string" } } } });
const keyOf = (index) => `2026/device-${`${index}`.padStart(9, "0")}/fare-taps-export.csv.gz`;
const loadOf = (index) => hash("sha256", `${index}`);
const manifestOf = (version, load) => ({
  version,
  revision: 0,
  load,
  counts: COUNTS,
  captures: {},
  completed_at: AT,
  complete: true,
});

async function startBucket(sourceAt) {
  const keys = [];
  const bodies = new Map();
  const add = (key, record) => keys.push(key) && bodies.set(key, JSON.stringify({ format: 1, ...record }));
  for (const version of [1, 2]) {
    const text = JSON.stringify(contractOf(version));
    const { sha256 } = parseContract(text, "");
    add(`${RECORDS}/contracts/v${version}/r0.json`, { version, revision: 0, registered_at: AT, sha256, text });
  }
  for (let index = 0; index < sources; index++) {
    const [{ id, key }, load] = [sourceAt(index), loadOf(index)];
    // The number of bytes carries the index, from which the body is made.
    const name = `${keyHash(key)}/${TIME}.0.${id}.${load}.loaded.r0.${TIME}.100.0.${index}.json`;
    keys.push(`${RECORDS}/receipts/v1/${name}`, `${RECORDS}/receipts/v2/${name}`);
    for (const file of ["_SUCCESS", "manifest.json", "taps.parquet"]) keys.push(`out/taps/v2/${load}/${file}`);
    if (index >= sources - inInput) keys.push(`raw/${key}`);
  }
  for (let number = 1; number <= Math.min(RELOADS, sources - inInput); number++) {
    const replacement = loadOf(-number);
    const reload = {
      kind: "reload",
      version: 2,
      load: loadOf(number - 1),
      replacement,
      manifest: manifestOf(2, replacement),
    };
    add(`${RECORDS}/decisions/${`${number}`.padStart(10, "0")}.json`, { number, decided_at: AT, ...reload });
  }
  for (let index = sources; index < sources + DEAD_LETTERS; index++) {
    const source = sourceAt(index);
    const error = { code: "bad_header", message: "It has no column id." };
    const record = { source, version: 2, revision: 0, load: null, hashes: null, error, problems: [], counts: null };
    add(`${RECORDS}/quarantine/v2/${keyHash(source.key)}/${TIME}.${source.id}.${TIME}.r0.bad_header.json`, record);
    keys.push(`raw/${source.key}`);
  }
  return startMemoryS3(keys, (key) => {
    const [, version, index] = /receipts\/v(\d).*\.(\d+)\.json$/.exec(key) ?? [];
    if (!index) return bodies.get(key) ?? "";
    const source = sourceAt(index);
    source.files[0].size = Number(index);
    const manifest = {
      ...manifestOf(Number(version), loadOf(index)),
      sources: [{ url: `s3://lake/raw/${source.key}` }],
    };
    return JSON.stringify({ format: 1, outcome: "loaded", source, rank: 0, order: null, originals: [], manifest });
  });
}

/** A source's id depends on how the store describes its file, so that is learnt from one object. */
async function describeSeededFile() {
  const bucket = await startMemoryS3(["a"], () => "");
  Object.assign(process.env, awsVariables({ endpoint: bucket.url, user: "test", password: "test" }));
  const [file] = await Array.fromAsync((await (await import("#store")).openStore("s3://lake")).listVersions(""));
  bucket.close();
  return file;
}

removeProductionVariables();
const file = await describeSeededFile();
const bucket = await startBucket((index) => sourceOf("taps", keyOf(index), [{ ...file, key: keyOf(index) }]));
const redis = await startRedis();
process.env.AWS_ENDPOINT_URL_S3 = bucket.url;
try {
  freshFolder("history");
  const datasets = [{ contract: saveYaml("taps.yaml", contractOf(2)), input: "s3://lake/raw", publish: false }];
  const config = saveYaml("headrace.yaml", { output: "s3://lake/out", queue: { url: redis.url }, datasets });
  const idle = 30 + 6 * Math.ceil((inInput + DEAD_LETTERS) / 1000);
  const checksOfSuccess = Math.min(inInput, Math.ceil((3 * sources) / 1000));
  const trials = [
    { name: "The first `run`, which builds the index", args: ["run"], maxRequests: Infinity },
    { name: "Idle `run`", args: ["run"], maxRequests: idle + checksOfSuccess },
    { name: "Idle `produce`", args: ["produce"], maxRequests: idle },
    { name: "`status`", args: ["status"], maxRequests: idle },
    { name: "`files`", args: ["files", "taps"] },
    { name: "`dlq list`", args: ["dlq", "list"] },
    { name: "`show` by key", args: ["show", keyOf(7)] },
    { name: "`show` by hash", args: ["show", loadOf(7).slice(0, 12)] },
  ];
  for (const { name, args, maxRequests = 30 } of trials) {
    bucket.requests = 0;
    const command = [process.execPath, HEADRACE, ...args, "--config", config, "--log-level", "error"];
    // The dead letters make `run` and `status` exit 1.
    const { cpu, memory, stdout, stderr } = await measure("sh", "-c", '"$@"; [ $? -le 1 ]', "sh", ...command);
    if (args[0] === "files" && stdout.split("\n").length !== sources + 1)
      throw new Error("files listed the wrong loads.");
    if (stdout === "") throw new Error(`${name} printed nothing. ${stderr}`);
    const hasGoals = maxRequests < Infinity;
    printRow({
      Command: name,
      Requests: markGoal(`${bucket.requests}`, bucket.requests <= maxRequests),
      "CPU s": markGoal(seconds(cpu), !hasGoals || cpu <= 10),
      "Peak MB": markGoal(megabytes(memory), !hasGoals || memory <= 400e6),
    });
  }
} finally {
  bucket.close();
  await redis.stop();
  rmSync(WORK_FOLDER, { recursive: true, force: true });
}
