// Writes a small store with this release, and saves it in test/fixtures/stores/ for every later release to open.
// The store has every kind of ledger record and table. When a release adds a kind, add it here and to
// test/earlier-stores.test.js.
//   node scripts/keep-store.js NAME
import assert from "node:assert";
import { spawnSync } from "node:child_process";
import { hash } from "node:crypto";
import fs from "node:fs";
import { tmpdir } from "node:os";
import path from "node:path";
import { gzipSync } from "node:zlib";
import { freePort } from "../infra/servers/launch.js";
import { ticketsContract } from "../test/support/tickets.js";
import { makeZip } from "../test/support/zip.js";

const [, , storeName] = process.argv;
assert(storeName, "Give the store a name that no earlier one has.");
const root = path.resolve(import.meta.dirname, "..");
const folder = fs.mkdtempSync(path.join(tmpdir(), "store-"));
const pathOf = (name) => path.join(folder, name);
let modifiedAt = Date.now() / 1000 - 3600;
// Nothing listens there, so the notifications stay in their outboxes.
const HOOK_URL = `http://127.0.0.1:${await freePort()}/`;

function write(files) {
  for (const [name, content] of Object.entries(files)) {
    fs.mkdirSync(path.dirname(pathOf(name)), { recursive: true });
    fs.writeFileSync(pathOf(name), content.constructor === Object ? JSON.stringify(content) : content);
    fs.utimesSync(pathOf(name), ++modifiedAt, modifiedAt);
  }
}

function headrace(...args) {
  const options = { cwd: folder, encoding: "utf8", env: { ...process.env, HOOK_URL } };
  const { status, stdout, stderr } = spawnSync(
    process.execPath,
    [`${root}/bin/headrace.js`, ...args, "--json"],
    options,
  );
  assert(status === 0 || (status === 1 && args[0] === "run"), `headrace ${args.join(" ")} failed: ${stderr}`);
  return stdout
    .split("\n")
    .slice(0, -1)
    .map((line) => JSON.parse(line));
}

/** Writes and loads the files, and returns the hash of each one's load by file name. */
function deliver(dataset, files) {
  write(Object.fromEntries(Object.entries(files).map(([name, content]) => [`in/${dataset}/${name}`, content])));
  const results = headrace("run", "--dataset", dataset);
  return Object.fromEntries(results.map(({ source, load }) => [path.basename(source), load]));
}

function writeConfig(keep) {
  const archive = { to: "archive" };
  const datasets = [
    { contract: "tickets.yaml", input: "in/tickets", archive, keep },
    { contract: "shop.yaml", input: "in/shop", archive, ready_marker: "{batch}/_READY" },
    { contract: "stock.yaml", input: "in/stock" },
    { contract: "log.yaml", input: "in/log", archive },
    { contract: "people.yaml", input: "in/people" },
    { contract: "bank.yaml", input: "in/bank", archive, checksum: "{key}.sha256" },
    { contract: "sales.yaml", input: "in/sales", expect: { each: "day", by: "07:00 UTC" }, volume: { within: "50%" } },
  ];
  const notify = [
    { webhook: "${HOOK_URL}", on: ["published", "dead_letter", "unhealthy", "drift"], datasets: ["sales"] },
  ];
  write({ "headrace.yaml": { output: "out", notify, datasets } });
}

const shopContract = (version) => ({
  dataset: "shop",
  version,
  tables: {
    orders: { file: "{batch}/orders.csv", key: ["id"], columns: { id: "int32" } },
    items: { file: "{batch}/items.csv", references: { id: "orders.id" }, columns: { id: "int32", qty: "int32" } },
  },
});
const stockContract = (version) => ({
  dataset: "stock",
  version,
  path: "{day}.csv",
  delivery: "snapshot",
  order_by: "day",
  tables: { stock: { columns: { day: { type: "int32", from_path: "day" }, units: "int32" } } },
});
write({
  "tickets.yaml": ticketsContract({ max_bad: 1 }),
  "shop.yaml": shopContract(1),
  "stock.yaml": stockContract(1),
  "log.yaml": {
    dataset: "log",
    version: 1,
    path: "day_{n}.csv",
    max_bad: 1,
    tables: { log: { columns: { n: "int32" } } },
  },
  "bank.yaml": { dataset: "bank", version: 1, zip: true, max_bad: 1, tables: { bank: { columns: { n: "int32" } } } },
  "sales.yaml": { dataset: "sales", version: 1, path: "{day}.csv", tables: { sales: { columns: { n: "int32" } } } },
  "people.yaml": {
    dataset: "people",
    version: 1,
    delivery: "merge",
    order_by: "at",
    delete_when: { op: ["D"] },
    tables: {
      people: {
        key: ["id"],
        partition_by: ["team"],
        columns: { id: "int32", at: "int32", op: "string", team: "string" },
      },
    },
  },
});

// Record the expiry of an original and an audit.
writeConfig({ originals: "1ms", audit: "1ms" });
deliver("tickets", { "expired.csv": "id,status\n10,open\n11,lost\n" });
headrace("prune", "--delete");
writeConfig();

// Create loads, a duplicate, audits, quarantined files and archived originals, and record decisions about them.
const loads = deliver("tickets", {
  "clean.csv": "id,status\n1,open\n",
  "copy.csv.gz": gzipSync("id,status\n1,open\n"),
  "partly.csv": "id,status\n2,open\n3,lost\n",
  "refused.csv": "id,status\n4,lost\n5,lost\n",
  "ignored.csv": "x\n1\n",
  "retracted.csv": "id,status\n20,open\n",
  "restored.csv": "id,status\n21,open\n",
  "erased.csv": "id,status\n22,open\n",
  "reloaded.csv": "id,status\n30,open\n31,moved\n",
});
headrace("dlq", "ignore", "--code", "bad_header", "--no-queue");
headrace("retract", loads["retracted.csv"], loads["restored.csv"]);
headrace("retract", loads["restored.csv"], "--undo");
headrace("retract", loads["erased.csv"], "--erase", "--yes");
deliver("tickets", { "erased-again.csv": "id,status\n22,open\n" });
write({ "tickets.yaml": ticketsContract({ max_bad: 1, revision: 1, statuses: ["open", "closed", "moved"] }) });
headrace("reload", loads["reloaded.csv"]);

// Link deliveries: a file that grows, comes again and changes, its fixed rejects, and a file that holds none.
const grown = ["n\n1\nx\n", "n\n1\nx\n3\n", "n\n1\nx\n3\n", "n\n9\n"].map((text) =>
  deliver("log", { "day_1.csv": text }),
);
deliver("log", {
  "fixed.csv": `_rejected_because,n\n[load ${grown[0]["day_1.csv"]} record 2],2\n`,
  "notes.csv": "n\n",
});
headrace("dlq", "ignore", "--code", "changed_file", "--no-queue");

// Merge into a partitioned table often enough for a compaction and a checkpoint, and delete the first key.
for (let id = 1; id <= 10; id++) deliver("people", { [`${id}.csv`]: `id,at,op,team\n${id},1,U,${"ab"[id % 2]}\n` });
deliver("people", { "delete.csv": "id,at,op,team\n1,3,D,\n" });

// Load and archive a zip of several members, with its checksum.
const zip = makeZip({ "a.csv": "n\n1\n", "b.csv": "n\n2\nx\n", "README.txt": "Two parts." });
deliver("bank", { "march.zip": zip, "march.zip.sha256": hash("sha256", zip) });

// Give a feed missing days, empty files, new fields and a dead letter, and dismiss a day, a file and a field.
const daysAgo = (days) => new Date(Date.now() - days * 86_400_000).toISOString().slice(0, 10);
deliver("sales", { [`${daysAgo(6)}.csv`]: "n\n1\n" });
deliver("sales", {
  [`${daysAgo(5)}.csv`]: "n,tip\n",
  [`${daysAgo(4)}.csv`]: "n,coupon\n",
  [`${daysAgo(3)}.csv`]: "x\n1\n",
});
const dismissed = ["--day", daysAgo(2), "--file", `${daysAgo(5)}.csv`, "--field", "tip"];
headrace("dismiss", "--dataset", "sales", ...dismissed, "--reason", "Agreed");

// Load a batch, backfill it into a second version, and pause its dataset.
deliver("shop", { "mon/orders.csv": "id\n1\n", "mon/items.csv": "id,qty\n1,2\n1,3\n", "mon/_READY": "" });
write({ "shop.yaml": shopContract(2) });
headrace("backfill", "--dataset", "shop");
headrace("pause", "shop");

// Load ordered snapshots, and promote a version that lacks the newest one.
deliver("stock", { "99.csv": "units\n99\n" });
fs.rmSync(pathOf("in/stock/99.csv"));
write({ "stock.yaml": stockContract(2) });
deliver("stock", { "10.csv": "units\n10\n", "9.csv": "units\n9\n" });
headrace("promote", "--dataset", "stock");

// Leave a claim behind: a file blocks the dataset's output folder, so the load commits but cannot be published.
fs.rmSync(pathOf("in/stock"), { recursive: true });
fs.renameSync(pathOf("out/stock"), pathOf("aside"));
write({ "out/stock": "" });
deliver("stock", { "11.csv": "units\n11\n" });
fs.rmSync(pathOf("out/stock"));
fs.renameSync(pathOf("aside"), pathOf("out/stock"));
fs.rmSync(pathOf("in"), { recursive: true });

const names = fs.readdirSync(folder, { recursive: true }).filter((name) => fs.statSync(pathOf(name)).isFile());
const files = Object.fromEntries(names.map((name) => [name, fs.readFileSync(pathOf(name), "base64")]));
fs.writeFileSync(`${root}/test/fixtures/stores/${storeName}.json.gz`, gzipSync(JSON.stringify(files)), { flag: "wx" });
fs.rmSync(folder, { recursive: true });
