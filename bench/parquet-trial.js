// Loads the taps from Parquet at two sizes, to show that memory does not grow with the file or with its row groups.

import { createHash } from "node:crypto";
import { createReadStream, statSync, utimesSync } from "node:fs";
import { join } from "node:path";
import { pipeline } from "node:stream/promises";
import { assertSameRows, selectTable } from "./check-output.js";
import { freshFolder, runHeadrace } from "./contenders.js";
import { makeInput } from "./inputs.js";
import { measure, measureInTurns } from "./measure.js";
import { markGoal, megabytes, printRow, ratio, seconds } from "./report.js";
import { TAPS } from "./workloads.js";

const MAX_MEMORY_BYTES = 512e6;
const WORKLOAD = { name: "parquet", contract: { ...TAPS.contract, format: "parquet" } };

/** The first is DuckDB's default. It gives each column of a row group as few pages as it can, of up to 100 MiB. */
const ROW_GROUPS = { "122,880 rows": 122_880, "one for the file": 2 ** 30 };

export async function measureParquetInput({ runs, scaled }) {
  const records = scaled(TAPS.records / 10);
  const csvs = [await makeInput(TAPS, records), await makeInput(TAPS, 10 * records)];
  for (const [label, rowGroupRows] of Object.entries(ROW_GROUPS)) {
    const inputs = [await toParquet(csvs[0], "small", rowGroupRows), await toParquet(csvs[1], "large", rowGroupRows)];
    const [small, large] = await measureInTurns(
      runs,
      inputs.map((input) => () => runHeadrace(WORKLOAD, input)),
    );
    const expected = TAPS.sql({ path: csvs[1].path, sha256: inputs[1].sha256 }).tables.taps;
    await assertSameRows("parquet", selectTable(large, "taps"), expected);
    printRow({
      "Taps as Parquet": (10 * records).toLocaleString("en"),
      "Row groups": label,
      "Input MB": megabytes(inputs[1].bytes),
      "CPU s": seconds(large.cpu),
      "Peak MB": markGoal(megabytes(large.memory), large.memory <= MAX_MEMORY_BYTES),
      "At a tenth of the size": megabytes(small.memory),
      Growth: markGoal(ratio(large.memory / small.memory), large.memory / small.memory <= 1.2),
    });
  }
}

async function toParquet(csv, name, rowGroupRows) {
  const folder = freshFolder(`parquet-${name}`);
  const path = join(folder, "taps.parquet");
  const rows = `SELECT * EXCLUDE (source_file_sha256, source_record_number) FROM (${TAPS.sql(csv).tables.taps})`;
  const copy = `COPY (${rows}) TO '${path}' (ROW_GROUP_SIZE ${rowGroupRows})`;
  await measure(process.execPath, join(import.meta.dirname, "peers/duckdb.js"), copy, "1");
  // Headrace waits before it reads a file that was just modified.
  const earlier = new Date(Date.now() - 60_000);
  utimesSync(path, earlier, earlier);
  const hash = createHash("sha256");
  await pipeline(createReadStream(path), hash);
  return { folder, bytes: statSync(path).size, sha256: hash.digest("hex") };
}
