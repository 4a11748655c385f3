// Exports a conversion's rejects, and converts them again as a file of fixed rejects.
import { readFileSync } from "node:fs";
import { buffer } from "node:stream/consumers";
import { expect } from "vitest";
import { convert } from "#convert";
import { AuditReader, writeRejects } from "#convert/rejects";
import { makeRequest } from "./conversions.js";

export const LOAD = "9f86".repeat(16);

export const mark = (record, table) => `[load ${LOAD} record ${record}${table ? ` table ${table}` : ""}]`;

/** Writes a file of fixed rejects. Each row is its original number, or 0 for none, and then its cells. */
export const fixedCsv = (header, rows, table) =>
  [`_rejected_because,${header}`, ...rows.map(([record, ...cells]) => [record ? mark(record, table) : "", ...cells])]
    .map((row) => `${row}\n`)
    .join("");

function rangesOf(path) {
  const bytes = readFileSync(path);
  return { size: bytes.length, read: async (start, end) => bytes.subarray(start, end) };
}

export async function exportRejects(contract, { audit }, table) {
  const { size, read } = rangesOf(audit.path);
  const reader = await AuditReader.open(size, read);
  const { tables, layout } = reader.files.find((file) => !table || file.tables[0] === table);
  const rejects = (await Array.fromAsync(reader.rejects())).filter((reject) => reject.table === tables[0]);
  const owner = { load: reader.fixedLoad ?? LOAD, isFix: reader.fixedLoad !== undefined };
  return buffer(writeRejects(rejects, layout, contract, owner));
}

/** The `LoadedRows` of a conversion. */
export function loadedRows({ tables, fix }, without = [], names = Object.keys(tables)) {
  const files = names.map((name) => [name, { name, openRanges: async () => rangesOf(tables[name].path) }]);
  return { tables: Object.fromEntries(files), originals: fix?.originals, without };
}

/** Converts a file of fixed rejects. If it is accepted, this also checks that its stored violations rebuild it. */
export async function convertFix(contract, files, against, { table, ...options } = {}) {
  const run = (fix) => {
    const request = makeRequest(contract, files, options);
    return convert({ ...request, files: [{ ...request.files[0], table }], fix: { load: LOAD, ...fix } });
  };
  const result = await run({ against });
  if (result.status === "refused") return result;
  const withoutPaths = (value) => JSON.stringify(value, (key, member) => (key === "path" ? undefined : member));
  const rebuilt = await run({ violations: JSON.parse(JSON.stringify(result.fix.violations)) });
  expect(withoutPaths(rebuilt)).toBe(withoutPaths(result));
  return result;
}
