// Runs every case in fixtures/*.yaml, whole and a byte at a time, and in a thorough run 7 bytes at a time.
import { createHash } from "node:crypto";
import { readFileSync } from "node:fs";
import { gzipSync } from "node:zlib";
import { describe, expect, test } from "vitest";
import { isThorough } from "../../../test/support/thorough.js";
import { makeContract, convertFiles, countsAddUp, readProblems, readRows, select, tinyBounds } from "./conversions.js";
import { caseSchema, FIXTURES, readBinary } from "./fixtures.js";

const sha256 = (bytes) => createHash("sha256").update(bytes).digest("hex");
const TYPES = { string: "VARCHAR", int32: "INTEGER", int64: "BIGINT", timestamp: "TIMESTAMP WITH TIME ZONE" };

function inputFiles(example) {
  return Object.entries(example.files ?? { [example.file ?? "in.csv"]: example.text }).map(([name, text]) => {
    const texts = typeof text !== "string" ? [readBinary(text)] : example.gzip ? text.split("\0") : [text];
    const parts = texts.map((part) => Buffer.from(part, example.encode));
    const bytes = Buffer.concat(example.gzip ? parts.map((part) => gzipSync(part)) : parts);
    return { name, bytes: bytes.subarray(0, bytes.length - (example.cut ?? 0)), hash: sha256(Buffer.concat(parts)) };
  });
}

async function expectLoad(example, contract, result, files) {
  expect(result.error).toBeUndefined();
  expect(result.hashes).toEqual(files.map(({ hash }) => hash));
  expect(countsAddUp(result.counts)).toBe(true);
  expect(result.counts).toMatchObject({
    repaired: 0,
    quarantined: 0,
    duplicates: 0,
    filtered: 0,
    skipped: 0,
    ...example.counts,
  });
  expect({
    complete: result.counts.quarantined === 0,
    tables: result.tables,
    dialect: { delimiter: result.dialect?.delimiter, header_line: result.dialect?.headerLine },
    unknown_fields: result.unknownFields,
  }).toMatchObject(example.manifest ?? {});

  for (const { name, columns } of contract.tables) {
    const written = result.tables[name];
    expect(written.sha256).toBe(sha256(readFileSync(written.path)));
    const hashes = result.hashes.map((hash) => `'${hash}'`).join();
    expect(await select(result, `SELECT count(*)::INT FROM "${name}" WHERE source_file_sha256 IN (${hashes})`)).toEqual(
      [[written.rows]],
    );
    const types = new Map(await select(result, `SELECT column_name, column_type FROM (DESCRIBE "${name}")`));
    for (const { name, type, precision, scale } of columns) {
      expect(types.get(name)).toBe(
        type === "decimal" ? `DECIMAL(${precision},${scale})` : (TYPES[type] ?? type.toUpperCase()),
      );
    }
  }
  for (const [table, rows] of Object.entries(example.tables ?? (example.rows ? { t: example.rows } : {}))) {
    expect(await readRows(result, table)).toEqual(
      rows.map((row) => row.map((value) => (value === null ? null : String(value)))),
    );
  }
  for (const [sql, value] of Object.entries(example.sql ?? {}))
    expect(String((await select(result, sql))[0][0]), sql).toBe(String(value));
}

test("a case with an unknown key, or with an expectation that would go unchecked, is invalid", () => {
  const example = { name: "a case", columns: { id: "int32" }, text: "id\n1\n", rows: [[1]] };
  expect(caseSchema.safeParse(example).success).toBe(true);
  for (const change of [{ row: [[2]] }, { refused: "bad_header" }, { counts: { loded: 1 } }])
    expect(caseSchema.safeParse({ ...example, ...change }).success).toBe(false);
});

for (const [fixture, examples] of Object.entries(FIXTURES)) {
  describe(fixture, () => {
    for (const example of examples) {
      test.for([undefined, tinyBounds(1), ...(isThorough ? [tinyBounds(7)] : [])])(
        `${example.name} (%#)`,
        async (bounds) => {
          caseSchema.parse(example);
          const contract = makeContract({ columns: example.columns, table: example.table, ...example.contract });
          const files = inputFiles(example);
          const result = await convertFiles(
            contract,
            Object.fromEntries(files.map(({ name, bytes }) => [name, bytes])),
            {
              bounds,
            },
          );
          if (example.refused) expect(result.error?.code, result.error?.message).toBe(example.refused);
          else await expectLoad(example, contract, result, files);

          const problems = await readProblems(result);
          const sorted = (list) => list.map((problem) => JSON.stringify(problem)).toSorted();
          if (example.problems)
            expect(sorted(problems.map(({ line, column, code }) => [line, column, code]))).toEqual(
              sorted(example.problems),
            );
          const messages = [result.error, ...problems].map((problem) => problem?.message).join("\n");
          for (const word of example.mentions ?? []) expect(messages).toContain(word);
        },
      );
    }
  });
}
