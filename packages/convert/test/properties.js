// Helpers for the property tests, which are seeded and quick. `FUZZ=50 FUZZ_SEED=7` runs fifty times as many cases,
// from another seed.
import { rmSync } from "node:fs";
import * as fc from "fast-check";
import { vi } from "vitest";
import { convert } from "#convert";
import { makeRequest, select } from "./conversions.js";

const runsFactor = Number(process.env.FUZZ ?? 1);
const seed = Number(process.env.FUZZ_SEED ?? 1);
if (runsFactor > 1) vi.setConfig({ testTimeout: 0 });

export const forAll = (runs, arbitraries, property) =>
  fc.assert(fc.asyncProperty(fc.record(arbitraries), property), {
    seed,
    numRuns: runs * runsFactor,
    includeErrorInReport: true,
  });

export const oneOf = fc.constantFrom;
export const listOf = (item, maxLength) => fc.array(item, { maxLength, size: "max" });

/** Generates text from these pieces, in any order. */
export const textFrom = (pieces, maxPieces) => listOf(oneOf(...pieces), maxPieces).map((chosen) => chosen.join(""));

export const anyBounds = fc.record({
  scanBytes: oneOf(1, 2, 3, 5, 16, 61, 4096),
  rowGroupBytes: oneOf(300, 1 << 20),
  keyBytes: oneOf(1, 20_000, 1 << 20),
  batchRows: oneOf(8192, 3, 0),
});

/** Returns a conversion's result with its files read back: `rows` for each table, and `audited` for the audit. */
export async function convertAndRead(contract, files, options) {
  const request = makeRequest(contract, files, options);
  try {
    const result = await convert(request);
    if (result.status === "refused") return result;
    const { tables, audit, ...rest } = result;
    const rows = {};
    for (const name of Object.keys(tables)) {
      const values = `SELECT COLUMNS(* EXCLUDE source_file_sha256)::VARCHAR FROM "${name}"`;
      rows[name] = await select({ tables: { [name]: tables[name] } }, values);
    }
    const auditQuery = `SELECT {record: record::INT, line: line::INT, byte: byte::INT, outcome: outcome, code: code,
      "table": "table", "column": "column", message: message, value: value, raw: raw} FROM audit`;
    const totals = Object.values(tables).map((table) => table.totals);
    return { ...rest, rows, totals, audited: audit ? (await select({ audit }, auditQuery)).flat() : [] };
  } finally {
    rmSync(request.scratch, { recursive: true });
  }
}

/** Lists, for each record in order, its row of table `t` or the code of the problem that kept it from loading. */
export function recordResults({ rows, audited }) {
  const results = [];
  for (const { record, outcome, code } of audited) if (outcome !== "skipped") results[record - 1] = code;
  for (const [record, ...values] of rows.t) results[record - 1] = values;
  return results;
}

/** Generates functions that edit some bytes in a few places. Each edit deletes bytes and inserts one of `pieces`. */
export function mutations(pieces) {
  const edit = fc.record({
    position: fc.noBias(fc.nat(9999)),
    deleteCount: oneOf(0, 0, 0, 1, 1, 2, 9),
    insert: oneOf("", ...pieces),
  });
  return listOf(edit, 3).map((edits) => Object.assign((bytes) => edits.reduce(applyEdit, bytes), { edits }));
}

function applyEdit(bytes, { position, deleteCount, insert }) {
  const at = position % (bytes.length + 1);
  return Buffer.concat([bytes.subarray(0, at), Buffer.from(insert), bytes.subarray(at + deleteCount)]);
}
