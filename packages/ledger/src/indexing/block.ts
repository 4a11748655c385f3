/**
 * An immutable run of rows, stored by column so that a million rows take about 70 MB and no JavaScript objects. Its
 * bytes in memory are its bytes in the store: a 4-byte length, a JSON header, and then the columns. Hashes are raw, since
 * they do not compress. Every other column is compressed, and is decoded only if it is used.
 */
import { zstdCompressSync, zstdDecompressSync } from "node:zlib";

export const MAX_BLOCK_ROWS = 1 << 12;

/** A `hash` is hex text, of one length in each column. */
export type BlockSchema<Row> = { readonly [Field in keyof Row]-?: "hash" | "number" | "json" };

const NUMBER_ARRAYS = { u8: Uint8Array, u16: Uint16Array, u32: Uint32Array, f64: Float64Array };
type NumberType = keyof typeof NUMBER_ARRAYS;
type ColumnType = NumberType | "hash" | "json";

interface BlockHeader {
  readonly table: string;
  readonly rows: number;
  /** A column of only zeros or nulls is left out. */
  readonly columns: readonly (readonly [name: string, type: ColumnType, bytes: number])[];
}

const ZEROS = new Uint8Array(MAX_BLOCK_ROWS);

export class Block<Row = Record<string, unknown>> {
  /** Names the table that its rows belong to. */
  readonly table: string;
  readonly rows: number;
  readonly bytes: Buffer;
  readonly #columns = new Map<string, { type: ColumnType; bytes: Buffer }>();
  readonly #decoded = new Map<string, ArrayLike<unknown>>();

  /** Opens the block at the start of `bytes`. Hashes are read as 32-bit words, so every part is padded to a whole word. */
  constructor(bytes: Buffer) {
    let offset = 4 + bytes.readUInt32LE(0);
    const header: BlockHeader = JSON.parse(bytes.toString("utf8", 4, offset));
    for (const [name, type, length] of header.columns) {
      offset = toWholeWords(offset);
      this.#columns.set(name, { type, bytes: bytes.subarray(offset, (offset += length)) });
    }
    this.table = header.table;
    this.rows = header.rows;
    this.bytes = bytes.subarray(0, toWholeWords(offset));
  }

  static encode<Row>(table: string, schema: BlockSchema<Row>, rows: readonly Row[]): Block<Row> {
    const columns = Object.entries<"hash" | "number" | "json">(schema).flatMap(([name, kind]) => {
      const values = rows.map((row) => row[name as keyof Row]);
      return values.some(Boolean) ? [{ name, ...encodeColumn(kind, values) }] : [];
    });
    const described = columns.map(({ name, type, bytes }) => [name, type, bytes.length] as const);
    const header = Buffer.from(`....${JSON.stringify({ table, rows: rows.length, columns: described })}`);
    header.writeUInt32LE(header.length - 4);
    const parts = [header, ...columns.map(({ bytes }) => bytes)];
    const bytes = Buffer.alloc(parts.reduce((sum, part) => sum + toWholeWords(part.length), 0));
    parts.reduce((offset, part) => offset + toWholeWords(part.copy(bytes, offset)), 0);
    return new Block(bytes);
  }

  hashes(name: keyof Row & string): Buffer {
    return this.#columns.get(name)!.bytes;
  }

  numbers(name: keyof Row & string): ArrayLike<number> {
    return (this.#cached(name) ?? ZEROS) as ArrayLike<number>;
  }

  /** Undefined if every value is null. With `keep` off, a column that is scanned once does not stay in memory. */
  json<Field extends keyof Row & string>(name: Field, keep = true): ArrayLike<Row[Field]> | undefined {
    return (keep ? this.#cached(name) : (this.#decoded.get(name) ?? this.#decode(name))) as ArrayLike<Row[Field]>;
  }

  /** All its rows as objects. */
  decode(schema: BlockSchema<Row>): Row[] {
    const rows = Array.from({ length: this.rows }, (): Record<string, unknown> => ({}));
    for (const [name, kind] of Object.entries(schema)) {
      const values = this.#decode(name);
      for (const [index, row] of rows.entries()) row[name] = values?.[index] ?? (kind === "number" ? 0 : null);
    }
    return rows as Row[];
  }

  #cached(name: string): ArrayLike<unknown> | undefined {
    if (this.#columns.has(name) && !this.#decoded.has(name)) this.#decoded.set(name, this.#decode(name)!);
    return this.#decoded.get(name);
  }

  #decode(name: string): ArrayLike<unknown> | undefined {
    const column = this.#columns.get(name);
    if (!column) return undefined;
    const { type, bytes } = column;
    if (type === "json") return JSON.parse(zstdDecompressSync(bytes).toString());
    if (type !== "hash") return new NUMBER_ARRAYS[type](new Uint8Array(zstdDecompressSync(bytes)).buffer);
    const width = bytes.length / this.rows;
    return Array.from({ length: this.rows }, (_, row) => bytes.toString("hex", row * width, (row + 1) * width));
  }
}

/** Collects the rows of any number of tables into blocks. */
export class BlockBuilder {
  readonly #schemaOf: SchemaOf;
  readonly #blocks: Block[] = [];
  readonly #open = new Map<string, object[]>();

  constructor(schemaOf: SchemaOf) {
    this.#schemaOf = schemaOf;
  }

  add(table: string, row: object): void {
    const rows = this.#open.get(table) ?? this.#open.set(table, []).get(table)!;
    if (rows.push(row) === MAX_BLOCK_ROWS) this.#close(table);
  }

  finish(): Block[] {
    for (const table of this.#open.keys()) this.#close(table);
    return this.#blocks;
  }

  #close(table: string): void {
    this.#blocks.push(Block.encode(table, this.#schemaOf(table), this.#open.get(table) as Record<string, unknown>[]));
    this.#open.delete(table);
  }
}

export type SchemaOf = (table: string) => BlockSchema<Record<string, unknown>>;

function toWholeWords(bytes: number): number {
  return Math.ceil(bytes / 4) * 4;
}

function encodeColumn(kind: "hash" | "number" | "json", values: unknown[]): { type: ColumnType; bytes: Buffer } {
  if (kind === "hash") return { type: kind, bytes: Buffer.from(values.join(""), "hex") };
  if (kind === "json") return { type: kind, bytes: zstdCompressSync(JSON.stringify(values)) };
  const numbers = values as number[];
  const fits = (bits: number): boolean => numbers.every((number) => number >= 0 && number < 2 ** bits);
  const type = fits(8) ? "u8" : fits(16) ? "u16" : fits(32) ? "u32" : "f64";
  return { type, bytes: zstdCompressSync(new NUMBER_ARRAYS[type](numbers)) };
}
