// What the tests of the Delta layer share.
import { readFileSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { createColumn, DoubleColumn, TableWriter, TextColumn } from "#parquet";
import { query } from "../../../test/support/duckdb.js";
import { DeltaTable, newFileName, readStats, toPartitionValue } from "../src/delta/index.ts";

export const column = (name, kind, precision, scale) => ({
  name,
  type: kind === "decimal" ? { kind, precision, scale } : { kind },
});
export const define = (columns, partitionBy = []) => ({ columns, partitionBy, properties: {} });
export const quoteName = (name) => `"${name.replaceAll('"', '""')}"`;
export const quoteText = (text) => `'${text.replaceAll("'", "''")}'`;

const SQL_TYPES = { string: "VARCHAR", int32: "INTEGER", int64: "BIGINT", timestamp: "TIMESTAMPTZ" };
export const duckType = ({ kind, precision, scale }) =>
  kind === "decimal" ? `DECIMAL(${precision},${scale})` : (SQL_TYPES[kind] ?? kind.toUpperCase());

/** Each writer takes rows of text that DuckDB can cast, or null, and resolves to the bytes of a Parquet file. */
export const WRITERS = { headrace: writeWithHeadrace, duckdb: writeWithDuckdb };

async function writeWithDuckdb(columns, rows) {
  const path = join(tmpdir(), `headrace-${crypto.randomUUID()}.parquet`);
  const cell = (text, { name, type }) =>
    `CAST(${text === null ? "NULL" : quoteText(text)} AS ${duckType(type)}) AS ${quoteName(name)}`;
  const selects = rows.map((row) => `SELECT ${row.map((text, index) => cell(text, columns[index]))}`);
  await query(`COPY (${selects.join(" UNION ALL ")}) TO '${path}' (FORMAT parquet, COMPRESSION zstd)`);
  const bytes = readFileSync(path);
  rmSync(path);
  return bytes;
}

/** Every row is a row group of its own, so that the statistics of several must be combined. */
async function writeWithHeadrace(columns, rows) {
  const buffers = columns.map(({ name, type }) => createColumn(name, type, true));
  const pieces = [];
  const sink = { append: (bytes) => pieces.push(Buffer.from(bytes)) };
  const writer = new TableWriter(buffers, { compression: "zstd", createdBy: "test", sink });
  for (const row of rows) {
    writer.reserve(writer.rows);
    for (const [index, buffer] of buffers.entries()) setCell(buffer, writer.rows, row[index], columns[index].type);
    writer.rows++;
    writer.flush();
  }
  writer.close();
  return Buffer.concat(pieces);
}

function setCell(buffer, row, text, type) {
  if (text === null) return buffer.setNull(row);
  if (buffer instanceof DoubleColumn) return buffer.set(row, Number(text));
  if (buffer instanceof TextColumn) {
    const bytes = Buffer.concat([Buffer.from(text), Buffer.alloc(16)]);
    const view = new DataView(bytes.buffer, bytes.byteOffset, bytes.length);
    return buffer.set(row, buffer.intern(view, 0, bytes.length - 16));
  }
  const integer = toStoredInteger(text, type);
  return Number.isSafeInteger(Number(integer)) ? buffer.set(row, Number(integer)) : buffer.setBig(row, integer);
}

function toStoredInteger(text, { kind }) {
  if (kind === "boolean") return text === "true" ? 1n : 0n;
  if (kind === "date") return BigInt(Date.parse(text) / 86_400_000);
  if (kind !== "timestamp") return BigInt(text.replace(".", ""));
  const [seconds, fraction = ""] = text.slice(0, -1).split(".");
  return BigInt(Date.parse(`${seconds}Z`)) * 1000n + BigInt(fraction.padEnd(6, "0"));
}

/** Keeps a table's state, and publishes rows to it as a publisher would. */
export class Publisher {
  state;

  constructor(store, root, definition, writer = "headrace") {
    Object.assign(this, { store, root, definition, writer, table: new DeltaTable(store, root) });
  }

  /** Stores a data file for the next commit. Its rows must share their partition values. */
  async write(rows) {
    const { store, table, definition } = this;
    const path = newFileName((this.state?.version ?? -1) + 1);
    const bytes = await WRITERS[this.writer](definition.columns, rows);
    await store.create(table.key(path), bytes);
    const partitionValues = {};
    for (const [index, { name, type }] of definition.columns.entries()) {
      if (!definition.partitionBy.includes(name)) continue;
      const literal = rows[0][index] === null ? "NULL" : quoteText(rows[0][index]);
      const [{ text }] = await query(`SELECT CAST(CAST(${literal} AS ${duckType(type)}) AS VARCHAR) AS text`);
      partitionValues[name] = toPartitionValue(type, text);
    }
    const stats = await readStats({ store, key: table.key(path), size: bytes.length }, definition);
    return { path, size: bytes.length, modificationTime: Date.now(), partitionValues, stats, tags: { loads: "é,b" } };
  }

  /** Commits a file for each list of rows. */
  async publish(files, change) {
    const add = [];
    for (const rows of files) add.push(await this.write(rows));
    const { definition, state } = this;
    const publication = (state?.publication ?? 0) + 1;
    this.state = await this.table.commit(state, {
      definition,
      publication,
      add,
      remove: [],
      dataChange: true,
      ...change,
    });
    return this.state;
  }

  replace(files) {
    return this.publish(files, { remove: this.state.files });
  }
}

/** Wraps a store, so that `intercept(method, key, proceed)` decides what becomes of each call. */
export function intercepted(store, intercept) {
  return new Proxy(store, {
    get(_, method) {
      if (typeof store[method] !== "function") return store[method];
      if (method === "url") return (key) => store.url(key);
      return (...args) => intercept(method, args[0]?.key ?? args[0], () => store[method](...args));
    },
  });
}
