// Converts the taps the way Node programs usually do: csv-parse makes an object for each row, and parquetjs writes it.
import { createReadStream } from "node:fs";
import parquet from "@dsnp/parquetjs";
import { parse } from "csv-parse";
import { TAP_COLUMNS } from "../data/taps.js";

const TYPES = { string: "UTF8", int64: "INT64", timestamp: "TIMESTAMP_MICROS" };

const [source, sha256, target] = process.argv.slice(2);
const fields = Object.entries({ source_file_sha256: "string", source_record_number: "int64", ...TAP_COLUMNS }).map(
  ([name, type]) => [name, { type: TYPES[type], compression: "SNAPPY" }],
);
const writer = await parquet.ParquetWriter.openFile(new parquet.ParquetSchema(Object.fromEntries(fields)), target);
let record = 0;
for await (const row of createReadStream(source).pipe(parse({ columns: true }))) {
  await writer.appendRow({
    ...row,
    tapped_at: new Date(row.tapped_at),
    source_file_sha256: sha256,
    source_record_number: ++record,
  });
}
await writer.close();
