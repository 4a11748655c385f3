// Measures the requests, time and peak memory of discovery over many finished objects, on a store with synthetic
// listings.
//   npm run bench:discovery [-- OBJECTS]
// It fails above 3 requests per thousand objects or 400 MB, and on any request that is not a listing.
import { parseContract } from "#contract/parse";
import { Ledger, sourceOf } from "#ledger";
import { openDataset } from "#dataset";
import { discover } from "#discover";

const PAGE_SIZE = 1000;
const objects = Number(process.argv[2] ?? 1_000_000);
const contractFile = parseContract("{ dataset: taps, version: 1, tables: { taps: { columns: { id: string } } } }", "");
let requests = 0;

function versionOf(index) {
  const key = `2026/device-${String(index).padStart(9, "0")}/fare-taps-export.csv.gz`;
  const versionId = `${index}`.padStart(32, "v");
  return { key, id: versionId, versionId, etag: '"etag"', size: 10_000, modifiedAt: 1.77e12 + index, order: index };
}

/** Returns the key under which the ledger itself would store this object's receipt. */
async function receiptName(index) {
  let name;
  const version = versionOf(index);
  const load = `${index}`.padStart(64, "0");
  const counts = { read: 100, quarantined: 0 };
  const manifest = { version: 1, revision: 0, load, counts, completed_at: "2026-03-14T00:00:00Z" };
  const receipt = {
    outcome: "loaded",
    source: sourceOf("taps", version.key, [version]),
    rank: 0,
    order: null,
    manifest,
  };
  await new Ledger({ create: (key) => (name = key) }, "taps").receipts.create(receipt);
  return name;
}

/**
 * Each page is joined into one string and split again, as a real response is parsed. Code that keeps a substring of a
 * key then keeps the whole page in memory, as it would in production.
 */
async function* paged(count, itemAt, decode) {
  for (let start = 0; start === 0 || start < count; start += PAGE_SIZE) {
    requests++;
    const page = [];
    for (let index = start; index < Math.min(count, start + PAGE_SIZE); index++) page.push(await itemAt(index));
    if (page.length > 0) yield* page.join("\n").split("\n").map(decode);
  }
}

const store = {
  url: (key) => `s3://lake/raw/taps/${key}`,
  list: (prefix) => paged(prefix.includes("/receipts/") ? objects : 0, receiptName, String),
  listVersions: () =>
    paged(
      objects,
      (index) => JSON.stringify(versionOf(index)),
      (text) => JSON.parse(text),
    ),
};
const settings = { name: "taps", contractFile, include: ["**/*"], exclude: [], readyMarker: null, archive: null };
const dataset = await openDataset({}, settings, async () => store);

let finished = 0;
for await (const { state } of discover(dataset)) if (state === "finished") finished++;
const { maxRSS, userCPUTime, systemCPUTime } = process.resourceUsage();
const report = {
  objects,
  finished,
  requests,
  requests_per_thousand: (requests / objects) * 1000,
  peak_mb: Math.round((maxRSS * 1024) / 1e6),
  cpu_seconds: Math.round((userCPUTime + systemCPUTime) / 1e5) / 10,
};
console.log(JSON.stringify(report));
if (finished !== objects || report.requests_per_thousand > 3 || report.peak_mb > 400) process.exitCode = 1;
