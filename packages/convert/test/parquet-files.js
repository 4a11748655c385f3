// Parquet files for tests: from pyarrow, from DuckDB, and built by hand where no current writer would make them.
import { mkdtempSync, readFileSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { query } from "../../../test/support/duckdb.js";

/** One of the files that write-parquet.py makes. */
export const fromPyarrow = (name) => readFileSync(new URL(`fixtures/files/parquet/${name}.parquet`, import.meta.url));

export async function fromDuckdb(sql, options = "FORMAT parquet") {
  const folder = mkdtempSync(join(tmpdir(), "headrace-parquet-"));
  try {
    await query(`COPY (${sql}) TO '${folder}/in.parquet' (${options})`);
    return readFileSync(`${folder}/in.parquet`);
  } finally {
    rmSync(folder, { recursive: true });
  }
}

export function varint(value) {
  const rest = BigInt(value) >> 7n;
  return rest > 0n ? [Number(BigInt(value) & 127n) | 128, ...varint(rest)] : [Number(value)];
}

const zigzag = (value) => varint(BigInt.asUintN(64, (BigInt(value) << 1n) ^ (BigInt(value) >> 63n)));
const thriftType = (value) =>
  Array.isArray(value) ? 9 : { number: 5, bigint: 6, string: 8, object: 12 }[typeof value];

/** Encodes a value in Thrift's compact protocol. A struct's keys are the ids of its fields. */
function thrift(value) {
  if (typeof value === "string") return [...varint(Buffer.byteLength(value)), ...Buffer.from(value)];
  if (typeof value !== "object") return zigzag(value);
  if (Array.isArray(value))
    return [0xf0 | thriftType(value[0] ?? {}), ...varint(value.length), ...value.flatMap(thrift)];
  const fields = Object.entries(value).filter(([, field]) => field !== undefined);
  return [...fields.flatMap(([id, field]) => [thriftType(field), ...zigzag(id), ...thrift(field)]), 0];
}

export const int32s = (...values) => [...new Uint8Array(Int32Array.from(values).buffer)];
export const int64s = (...values) => [...new Uint8Array(BigInt64Array.from(values).buffer)];
export const byteArrays = (...values) => values.flatMap((value) => [...int32s(value.length), ...Buffer.from(value)]);

/** A list of levels, as a page of version 1 has it, with a run for each. */
export const levels = (...list) => [...int32s(2 * list.length), ...list.flatMap((level) => [2, level])];

const TYPES = { int32: 1, int64: 2, bytes: 6 };
const CONVERTED = { map: 2, list: 3, enum: 4, decimal: 5, date: 6, millis: 9, uint32: 13, json: 19, bson: 20 };

/** An element of a schema. `type` is the name of a leaf's type, or a group's number of children. */
export const field = (presence, type, name, converted, scale) => ({
  1: TYPES[type],
  3: ["required", "optional", "repeated"].indexOf(presence),
  4: name,
  5: typeof type === "number" ? type : undefined,
  6: CONVERTED[converted],
  7: scale,
});

export function dataPage(entries, body, { encoding = 0, size = body.length } = {}) {
  return [...thrift({ 1: 0, 2: size, 3: body.length, 5: { 1: entries, 2: encoding, 3: 3, 4: 3 } }), ...body];
}

export function dictionaryPage(entries, body) {
  return [...thrift({ 1: 2, 2: body.length, 3: body.length, 7: { 1: entries, 2: 0 } }), ...body];
}

/** Builds a file of one row group. Each of `chunks` is its number of entries, and then its pages. */
export function buildParquet({ fields, topLevel = fields.length, rows, chunks, codec = 0, footer }) {
  const parts = [Buffer.from("PAR1")];
  const columns = chunks.map(([entries, ...pages]) => {
    const start = BigInt(Buffer.concat(parts).length);
    parts.push(...pages.map((page) => Buffer.from(page)));
    return { 2: start, 3: { 4: codec, 5: BigInt(entries), 9: start } };
  });
  const schema = [{ 4: "schema", 5: topLevel }, ...fields];
  const metadata = thrift({ 1: 1, 2: schema, 3: BigInt(rows), 4: [{ 1: columns, 3: BigInt(rows) }], ...footer });
  return Buffer.concat([...parts, Buffer.from([...metadata, ...int32s(metadata.length)]), parts[0]]);
}
