import fs from "node:fs";
import { tmpdir } from "node:os";
import path from "node:path";
import { matchPath } from "#contract";
import { convert } from "#convert";
import { draftContract } from "#draft";
import { query } from "../../../test/support/duckdb.js";

/** Streams each file in small chunks, so that chunk boundaries fall inside characters, cells and tokens. */
function toSamples(files) {
  async function* chunks(bytes) {
    const step = bytes.length > 10_000 ? 65_536 : 61;
    for (let offset = 0; offset < bytes.length; offset += step) yield bytes.subarray(offset, offset + step);
  }
  return Object.entries(files).map(([name, content]) => ({
    name,
    key: name,
    open: async () => ({ bytes: chunks(Buffer.from(content)) }),
  }));
}

export function draft(files, options) {
  return draftContract(toSamples(files), { dataset: "t", encoding: "utf-8", ...options });
}

/** Drafts a contract, and loads its own samples with it. */
export async function draftAndLoad(files, options) {
  const { contract, text, questions, warnings } = await draft(files, options);
  return { contract, text, questions, warnings, ...(await load(contract, files)) };
}

/** Converts each file, and reads every table back with DuckDB, with all values as text. A refusal throws its code. */
export async function load(contract, files) {
  const tables = Object.fromEntries(contract.tables.map(({ name }) => [name, []]));
  const unknownFields = [];
  for (const file of toSamples(files)) {
    const scratch = fs.mkdtempSync(path.join(tmpdir(), "headrace-test-"));
    try {
      const captures = contract.path === null ? {} : matchPath(contract.path, file.name);
      const conversion = await convert({
        contract,
        files: [file],
        captures,
        scratch,
        compression: "zstd",
        writer: "test",
      });
      if (conversion.status === "refused") throw new Error(`${conversion.error.code}: ${conversion.error.message}`);
      unknownFields.push(...conversion.unknownFields);
      for (const [name, table] of Object.entries(conversion.tables)) {
        const columns = "COLUMNS(* EXCLUDE (source_file_sha256))::VARCHAR";
        const rows = await query(`SELECT ${columns} FROM '${table.path}'`);
        for (const row of rows) delete row.source_record_number;
        tables[name].push(...rows);
      }
    } finally {
      fs.rmSync(scratch, { recursive: true });
    }
  }
  return { tables, unknownFields };
}
