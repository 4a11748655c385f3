// Measures the requests, time and peak memory of `headrace produce` over many finished objects, including the AWS SDK
// and Redis. The bucket is a loopback server with synthetic listings, in which one object in 1,000 was once
// quarantined.
//   npm run bench:producer [-- OBJECTS]
import { execFile } from "node:child_process";
import { once } from "node:events";
import { mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { createServer } from "node:http";
import { tmpdir } from "node:os";
import path from "node:path";
import { buffer } from "node:stream/consumers";
import { promisify } from "node:util";
import { keyHash, sourceOf } from "#ledger";
import { awsVariables, startRedis } from "../infra/servers/index.js";

const PAGE_SIZE = 1000;
const TIME = Date.parse("2026-03-14T00:00:00Z");
const objects = Number(process.argv[2] ?? 1_000_000);
const stored = new Map();
const requests = { listings: 0, others: 0 };

const keyOf = (index) => `2026/device-${`${index}`.padStart(9, "0")}/fare-taps-export.csv.gz`;
const versionIdOf = (index) => `${index}`.padStart(32, "v");
const sourceIdOf = (index) => sourceOf("taps", "", [{ key: keyOf(index), id: versionIdOf(index) }]).id;
const entryXml = (tag, key, more = "") =>
  `<${tag}><Key>${key}</Key>${more}<LastModified>2026-03-14T00:00:00.000Z</LastModified>` +
  `<ETag>&quot;${"e".repeat(32)}&quot;</ETag><Size>10000</Size><StorageClass>STANDARD</StorageClass></${tag}>`;

/** Returns the number of entries under a prefix, and a function that gives each entry's XML. */
function listingOf(prefix) {
  const record = (index, name) => entryXml("Contents", `${prefix}${keyHash(keyOf(index))}/${TIME}.${name}.json`);
  if (prefix.startsWith("raw/")) {
    return [objects, (i) => entryXml("Version", `raw/${keyOf(i)}`, `<VersionId>${versionIdOf(i)}</VersionId>`)];
  }
  if (prefix.endsWith("/receipts/v1/")) {
    return [objects, (i) => record(i, `0.${sourceIdOf(i)}.${`${i}`.padStart(64, "0")}.loaded.r0.${TIME}.100.0.10000`)];
  }
  if (prefix.endsWith("/quarantine/v1/")) {
    return [Math.floor(objects / 1000), (i) => record(i, `${sourceIdOf(i)}.${TIME}.r0.bad_header`)];
  }
  return [0];
}

function pageXml(query) {
  const [count, entryAt] = listingOf(query.get("prefix"));
  const start = Number(query.get("continuation-token") ?? query.get("key-marker") ?? 0);
  const end = Math.min(count, start + Number(query.get("max-keys") ?? PAGE_SIZE));
  const entries = Array.from({ length: end - start }, (_, offset) => entryAt(start + offset));
  const next = query.has("versions") ? "NextKeyMarker" : "NextContinuationToken";
  return `<Result><IsTruncated>${end < count}</IsTruncated><${next}>${end}</${next}>${entries.join("")}</Result>`;
}

async function handleRequest(request) {
  const { pathname, searchParams } = new URL(request.url, "http://127.0.0.1");
  const body = await buffer(request);
  requests[searchParams.has("prefix") ? "listings" : "others"]++;
  if (searchParams.has("prefix")) return [200, pageXml(searchParams)];
  if (request.method !== "PUT") return stored.has(pathname) ? [200, stored.get(pathname)] : [404, ""];
  if (stored.has(pathname)) return [412, ""];
  stored.set(pathname, body);
  return [200, ""];
}

const server = createServer((request, reply) => {
  void handleRequest(request).then(([status, body]) => {
    const headers = { etag: '"e"', "last-modified": new Date(TIME).toUTCString(), "content-length": body.length };
    reply.writeHead(status, headers).end(body);
  });
});
await once(server.listen(0, "127.0.0.1"), "listening");
const redis = await startRedis();
const cwd = mkdtempSync(path.join(tmpdir(), "headrace-bench-"));
try {
  const datasets = [{ contract: "taps.yaml", input: "s3://lake/raw" }];
  writeFileSync(
    `${cwd}/headrace.yaml`,
    JSON.stringify({ output: "s3://lake/out", queue: { url: redis.url }, datasets }),
  );
  writeFileSync(`${cwd}/taps.yaml`, "{ dataset: taps, version: 1, tables: { taps: { columns: { id: string } } } }");
  const env = awsVariables({ endpoint: `http://127.0.0.1:${server.address().port}`, user: "test", password: "test" });
  const printUsage =
    "data:text/javascript,process.on('exit', () => console.log(JSON.stringify(process.resourceUsage())))";
  const args = ["--import", printUsage, path.resolve(import.meta.dirname, "../bin/headrace.js"), "produce", "--json"];
  const { stdout } = await promisify(execFile)(process.execPath, args, { cwd, env });
  const [{ finished }, usage] = stdout
    .trim()
    .split("\n")
    .map((line) => JSON.parse(line));
  const report = {
    objects,
    finished,
    ...requests,
    listings_per_thousand: (requests.listings / objects) * 1000,
    peak_mb: Math.round((usage.maxRSS * 1024) / 1e6),
    cpu_seconds: Math.round((usage.userCPUTime + usage.systemCPUTime) / 1e6),
  };
  console.log(JSON.stringify(report));
  // The only requests that are not listings come at start-up, for the write probe and the contract.
  const isWithinLimits = report.listings_per_thousand <= 3 && requests.others <= 4 && report.peak_mb <= 400;
  if (finished !== objects || !isWithinLimits) process.exitCode = 1;
} finally {
  server.close();
  await redis.stop();
  rmSync(cwd, { recursive: true });
}
