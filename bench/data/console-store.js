// Builds a folder store with many loads and dead letters. One load and one dead letter are real. The rest are copies of
// their ledger records with new keys, hashes and times. Every file is still in the input. The copies have no Parquet
// files, because no list page reads those. The store has no index until a producer has run on it.
import { spawnSync } from "node:child_process";
import { hash } from "node:crypto";
import fs from "node:fs";
import { dirname, join } from "node:path";
import { Ledger, sourceOf } from "#ledger";
import { openStore } from "#store";
import { ticketsProject } from "../../test/support/tickets.js";

export const BIN = join(import.meta.dirname, "../../bin/headrace.js");
const MONTH_MS = 30 * 86_400_000;
const [GOOD, BAD] = ["id,status\n1,open\n", "id,status\n1,lost\n"];

export async function makeStore(folder, loads, deadLetters) {
  function write(name, content) {
    fs.mkdirSync(dirname(join(folder, name)), { recursive: true });
    fs.writeFileSync(join(folder, name), content);
  }
  for (const [name, content] of Object.entries(ticketsProject())) write(name, JSON.stringify(content));
  write("in/good.csv", GOOD);
  write("in/bad.csv", BAD);
  spawnSync(process.execPath, [BIN, "run"], { cwd: folder });

  const real = new Ledger(await openStore(join(folder, "out")), "tickets");
  const receipt = await real.receipts.read((await Array.fromAsync(real.receipts.list(1)))[0]);
  const [quarantined] = await Array.fromAsync(real.quarantine.list(1));
  const [record, values] = [await real.quarantine.read(quarantined), await real.quarantine.readValues(quarantined)];

  fs.rmSync(join(folder, "out", real.layout.records("index")), { recursive: true });

  for (let index = 1; index < loads; index++) write(`in/${index % 100}/good-${index}.csv`, GOOD);
  for (let index = 1; index < deadLetters; index++) write(`in/${index % 100}/bad-${index}.csv`, BAD);
  // The real ledger code chooses the keys, but writes to a stand-in store that skips fsync, for speed.
  const copies = new Ledger({ create: (key, bytes) => write(`out/${key}`, bytes) }, "tickets");
  for await (const file of (await openStore(join(folder, "in"))).listVersions("")) {
    if (!file.key.includes("/")) continue;
    const source = sourceOf("tickets", file.key, [file]);
    const load = hash("sha256", file.key);
    const time = new Date(Date.now() - (Number.parseInt(load.slice(0, 10), 16) % MONTH_MS)).toISOString();
    if (file.key.includes("bad")) await copies.quarantine.create({ ...record, source, failed_at: time }, values);
    else
      await copies.receipts.create({ ...receipt, source, manifest: { ...receipt.manifest, load, completed_at: time } });
  }
}
