// The taps in a zip, against the same under gzip.

import { existsSync, mkdirSync, readFileSync, utimesSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { makeZip } from "../test/support/zip.js";
import { assertRowCount, assertSameRows, selectTable } from "./check-output.js";
import { runHeadrace } from "./contenders.js";
import { makeInput } from "./inputs.js";
import { measureInTurns } from "./measure.js";
import { markGoal, megabytes, printRow, ratio, seconds } from "./report.js";
import { TAPS } from "./workloads.js";

const MAX_COST_RATIO = 1.1;
const MAX_MEMORY_BYTES = 256e6;
const GZIPPED = { ...TAPS, name: "taps-gzip", file: "taps.csv.gz" };
const ZIPPED = { name: "taps-zip", contract: { ...TAPS.contract, zip: true } };

/** A gzip file is a header of 10 bytes, a Deflate stream, its CRC and its size. So the zip gets the very same stream. */
function zipOf(gzipped) {
  const folder = `${gzipped.folder}-zip`;
  const path = join(folder, "taps.zip");
  if (existsSync(path)) return { folder };
  const bytes = readFileSync(gzipped.path);
  const [crc, size] = [bytes.readUInt32LE(bytes.length - 8), bytes.readUInt32LE(bytes.length - 4)];
  mkdirSync(folder, { recursive: true });
  writeFileSync(path, makeZip([{ name: "taps.csv", stored: bytes.subarray(10, -8), crc, size }]));
  const earlier = new Date(Date.now() - 60_000);
  utimesSync(path, earlier, earlier);
  return { folder };
}

export async function compareZipWithGzip({ runs, scaled }) {
  const records = scaled(TAPS.records);
  const fewer = Math.ceil(records / 10);
  const gzipped = await makeInput(GZIPPED, records);
  const [zipped, smaller] = [zipOf(gzipped), zipOf(await makeInput(GZIPPED, fewer))];
  const [zip, gzip, tenth] = await measureInTurns(runs, [
    () => runHeadrace(ZIPPED, zipped),
    () => runHeadrace(GZIPPED, gzipped),
    () => runHeadrace({ ...ZIPPED, name: "taps-zip-tenth" }, smaller),
  ]);
  await assertSameRows("taps-zip", selectTable(zip, "taps"), TAPS.sql(gzipped).tables.taps);
  await assertRowCount("taps-zip, a tenth", selectTable(tenth, "taps"), fewer);
  printRow({
    Workload: ZIPPED.name,
    "CPU s": seconds(zip.cpu),
    "gzip CPU s": seconds(gzip.cpu),
    Cost: ratio(zip.cpu / gzip.cpu),
    Goal: markGoal(`at most ${ratio(MAX_COST_RATIO)}`, zip.cpu / gzip.cpu <= MAX_COST_RATIO),
    "Peak MB": markGoal(megabytes(zip.memory), zip.memory <= MAX_MEMORY_BYTES),
    "At a tenth of the size": megabytes(tenth.memory),
    "gzip peak MB": megabytes(gzip.memory),
  });
}
