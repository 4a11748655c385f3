// Plugs in a binary format that needs random access, to show that a format needs nothing but its entry in the registry.
import { createHash } from "node:crypto";
import { readFileSync } from "node:fs";
import { text } from "node:stream/consumers";
import { expect, test } from "vitest";
import { AuditReader, writeRejects } from "#convert/rejects";
import { ByteBuffer } from "../src/bytes.ts";
import { FileError } from "../src/errors.ts";
import { FORMATS } from "../src/formats/registry.ts";
import { RowReader } from "../src/records/row-reader.ts";
import { Origin } from "../src/values/converter.ts";
import { convertFiles, makeContract, readRows, select } from "./conversions.js";

/** A file is any bytes, then one byte for each record's value, and last the number of records. */
FORMATS.trailer = {
  async read({ file, recorder, captures, setLayout }) {
    const { size, read } = await file.openRanges();
    const [count] = await read(size - 1, size);
    if (count >= size) throw new FileError("bad_footer", "The file has fewer records than its last byte says.");
    setLayout({ format: "trailer" });
    const row = new RowReader(recorder.tables[0], recorder, captures);
    const first = size - 1 - count;
    const buffer = new ByteBuffer();
    for (const [index, value] of (await read(first, size - 1)).entries()) {
      const length = buffer.setText(String(value));
      recorder.begin({ buffer, offset: first + index }, 0, index + 1);
      row.columns[0].offer(String(value), Origin.Cell);
      row.finish();
      recorder.end(length);
    }
  },
  rejectsTemplate: () => ({ start: "reasons|n\n", record: (raw, reasons) => `${reasons}|${raw}\n`, end: "" }),
};

const trailerContract = (keys) => ({
  ...makeContract({ columns: { n: { type: "int32", max: 100 } }, ...keys }),
  formats: ["trailer"],
});
const sha256 = (bytes) => createHash("sha256").update(bytes).digest("hex");

test("a random-access format gets the rules, keys, audit, hash and rejects of any other", async () => {
  const contract = trailerContract({ table: { key: ["n"], on_duplicate: "keep_first" }, max_bad: 1 });
  // It starts like a zip archive and is not UTF-8, so no text format would read it.
  const bytes = Buffer.from([0x50, 0x4b, 3, 4, 0xff, 7, 200, 7, 9, 4]);
  const result = await convertFiles(contract, { "in.bin": bytes });
  expect(result).toMatchObject({ hashes: [sha256(bytes)], dialect: null });
  expect(result.counts).toMatchObject({ read: 4, loaded: 2, quarantined: 1, duplicates: 1 });
  expect(await readRows(result)).toEqual([["7"], ["9"]]);
  expect(await select(result, "SELECT byte::INT, code, raw FROM audit")).toEqual([
    [6, "out_of_range", "200"],
    [7, "duplicate_key", "7"],
  ]);

  const audit = readFileSync(result.audit.path);
  const reader = await AuditReader.open(audit.length, async (start, end) => audit.subarray(start, end));
  const owner = { load: result.hashes[0], isFix: false };
  expect(await text(writeRejects(reader.rejects(), reader.files[0].layout, contract, owner))).toBe(
    `reasons|n\nLine 2. n: Above the column's max, 100. [load ${owner.load} record 2]|200\n`,
  );
});

test("a file that such a format refuses is still hashed", async () => {
  const bytes = Buffer.from([1, 9]);
  expect(await convertFiles(trailerContract(), { "in.bin": bytes })).toMatchObject({
    error: { code: "bad_footer", file: "in.bin" },
    hashes: [sha256(bytes)],
  });
});

test("limits.source_bytes applies to a file that its format never streams", async () => {
  const contract = trailerContract({ limits: { source_bytes: 20 } });
  const { error } = await convertFiles(contract, { "in.bin": Buffer.alloc(21) });
  expect(error).toMatchObject({ option: "limits.source_bytes", limit: 20 });
});
