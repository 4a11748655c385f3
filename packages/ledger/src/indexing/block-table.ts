/** The blocks of one table, with lookups by hash. A row is known by a number, which holds only for this object. */
import { type Block, MAX_BLOCK_ROWS } from "./block.ts";

const SHIFT = Math.log2(MAX_BLOCK_ROWS);
const OFFSET = MAX_BLOCK_ROWS - 1;

export class BlockTable<Row> {
  readonly blocks: readonly Block<Row>[];
  readonly size: number;
  /** Every row's number is below this. The numbers have gaps where a block is not full. */
  readonly capacity: number;
  readonly #hashes = new Map<string, HashColumn>();

  constructor(blocks: readonly Block[], table: string) {
    this.blocks = blocks.filter((block) => block.table === table) as Block<Row>[];
    this.size = this.blocks.reduce((sum, { rows }) => sum + rows, 0);
    this.capacity = this.blocks.length * MAX_BLOCK_ROWS;
  }

  /** The numbers of all the rows. */
  rows(): Uint32Array {
    const all = new Uint32Array(this.size);
    let next = 0;
    for (const [index, { rows }] of this.blocks.entries()) {
      for (let offset = 0; offset < rows; offset++) all[next++] = (index << SHIFT) + offset;
    }
    return all;
  }

  locate(row: number): [block: Block<Row>, offset: number] {
    return [this.blocks[row >> SHIFT]!, row & OFFSET];
  }

  /** Gives a function that reads one column of any row. The column is decoded when it is first read. */
  number(name: keyof Row & string): (row: number) => number {
    const columns: ArrayLike<number>[] = [];
    return (row) => (columns[row >> SHIFT] ??= this.blocks[row >> SHIFT]!.numbers(name))[row & OFFSET]!;
  }

  json<Field extends keyof Row & string>(name: Field, row: number): Row[Field] | null {
    return this.blocks[row >> SHIFT]!.json(name)?.[row & OFFSET] ?? null;
  }

  /** Yields the values of a JSON column that are not null, with their rows. Only one block's are in memory at a time. */
  *scan<Field extends keyof Row & string>(name: Field): Generator<[row: number, value: NonNullable<Row[Field]>]> {
    for (const [index, block] of this.blocks.entries()) {
      const values = block.json(name, false) ?? [];
      for (let offset = 0; offset < values.length; offset++) {
        if (values[offset]) yield [(index << SHIFT) + offset, values[offset]!];
      }
    }
  }

  hash(name: keyof Row & string): HashColumn {
    return this.#hashes.get(name) ?? this.#hashes.set(name, new HashColumn(this, name)).get(name)!;
  }
}

/** A column of hashes. Its first lookup builds a hash table with chaining, which takes at most 12 bytes a row. */
export class HashColumn {
  readonly #table: Pick<BlockTable<unknown>, "rows" | "size" | "capacity">;
  readonly #bytes: readonly Buffer[];
  readonly #words: readonly Int32Array[];
  /** The words in one hash. */
  readonly #width: number;
  readonly #wanted: Int32Array;
  readonly #wantedBytes: Buffer;
  /** Each bucket's first row, and each row's next. Both hold the row plus one, so that zero ends a chain. */
  #chains: { readonly first: Uint32Array; readonly next: Uint32Array } | undefined;

  constructor(table: BlockTable<never> | BlockTable<unknown>, name: string) {
    this.#table = table;
    this.#bytes = table.blocks.map((block) => block.hashes(name as never));
    this.#words = this.#bytes.map(({ buffer, byteOffset, length }) => new Int32Array(buffer, byteOffset, length / 4));
    this.#width = table.blocks[0] ? this.#words[0]!.length / table.blocks[0].rows : 0;
    this.#wanted = new Int32Array(this.#width);
    this.#wantedBytes = Buffer.from(this.#wanted.buffer);
  }

  at(row: number): string {
    const start = (row & OFFSET) * this.#width * 4;
    return this.#bytes[row >> SHIFT]!.toString("hex", start, start + this.#width * 4);
  }

  /** The rows that have a hash. */
  find(hex: string): number[] {
    if (hex.length !== this.#width * 8 || this.#wantedBytes.write(hex, "hex") * 2 !== hex.length) return [];
    return this.#lookUp(this.#wanted, 0, Infinity);
  }

  /** Up to `limit` rows with the same hash as `row`, which is a row of this column or of `other`. */
  findSame(row: number, limit = Infinity, other: HashColumn = this): number[] {
    return this.#lookUp(other.#words[row >> SHIFT]!, (row & OFFSET) * other.#width, limit);
  }

  /** The rows whose hash starts with two or more digits. This reads the whole column. */
  startingWith(prefix: string): number[] {
    const firstByte = Number.parseInt(prefix.slice(0, 2), 16);
    const fits = (row: number): boolean =>
      this.#bytes[row >> SHIFT]![(row & OFFSET) * this.#width * 4] === firstByte && this.at(row).startsWith(prefix);
    return Array.from(this.#table.rows().filter(fits));
  }

  /** Orders two rows as their hashes' hex digits do. */
  compare(a: number, b: number): number {
    const size = this.#width * 4;
    const first = this.#bytes[a >> SHIFT]!;
    const second = this.#bytes[b >> SHIFT]!;
    for (let index = 0; index < size; index++) {
      const difference = first[(a & OFFSET) * size + index]! - second[(b & OFFSET) * size + index]!;
      if (difference !== 0) return difference;
    }
    return 0;
  }

  #lookUp(words: Int32Array, start: number, limit: number): number[] {
    const { first, next } = (this.#chains ??= this.#buildChains());
    const width = this.#width;
    const rows: number[] = [];
    for (let row = first[this.#mix(words, start) & (first.length - 1)]! - 1; row >= 0; row = next[row]! - 1) {
      const own = this.#words[row >> SHIFT]!;
      let same = 0;
      while (same < width && own[(row & OFFSET) * width + same] === words[start + same]) same++;
      if (same === width && rows.push(row) >= limit) break;
    }
    return rows;
  }

  #buildChains(): { first: Uint32Array; next: Uint32Array } {
    const first = new Uint32Array(2 ** Math.ceil(Math.log2(this.#table.size + 1)));
    const next = new Uint32Array(this.#table.capacity);
    for (const row of this.#table.rows()) {
      const bucket = this.#mix(this.#words[row >> SHIFT]!, (row & OFFSET) * this.#width) & (first.length - 1);
      next[row] = first[bucket]!;
      first[bucket] = row + 1;
    }
    return { first, next };
  }

  #mix(words: Int32Array, start: number): number {
    let mixed = 0;
    for (let index = 0; index < this.#width; index++) {
      mixed = Math.imul(mixed ^ words[start + index]!, 0x9e3779b1);
      mixed ^= mixed >>> 16;
    }
    return mixed;
  }
}
