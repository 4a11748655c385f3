import { bitWidth, writeRun } from "./bit-packing.ts";
import { type BufferedOutput, ByteWriter } from "./buffers.ts";
import { ChunkWriter } from "./column-chunk.ts";
import { CODECS } from "./compression.ts";
import { type Format, format } from "./thrift.ts";

const HASH_LENGTH = 64;
const PLACEHOLDER = Buffer.alloc(HASH_LENGTH, "?");
const ENTRY = Buffer.concat([Uint8Array.of(HASH_LENGTH, 0, 0, 0), PLACEHOLDER]);

const page = new ByteWriter();

/**
 * The column of a source file's hash, which is known only after the whole file has been read. Each chunk is an
 * uncompressed dictionary with a placeholder and a run for each file, so the hashes can overwrite the placeholders.
 */
export class HashColumn {
  readonly name: string;
  readonly type = { kind: "string" } as const;
  readonly optional = false;
  /** For each chunk, where its placeholders are and which file each one stands for. */
  readonly #chunks: { position: number; file: number }[][] = [];
  /** For each source file but the last, the number of rows up to its end. */
  readonly #fileEnds: number[] = [];
  #file = 0;
  #rows = 0;
  #hashes: readonly string[] = [];

  constructor(name: string) {
    this.name = name;
  }

  /** Says that the rows after the first `rows` come from the next file. */
  endFile(rows: number): void {
    this.#fileEnds.push(rows);
  }

  writeChunk(output: BufferedOutput, rows: number): Format.ColumnChunk {
    const runs = this.#takeRuns(rows);
    const chunk = new ChunkWriter(output, CODECS.none);
    chunk.writeDictionaryPage({ count: runs.length, body: Buffer.concat(runs.map(() => ENTRY)) });
    const first = output.position - HASH_LENGTH - (runs.length - 1) * ENTRY.length;
    this.#chunks.push(runs.map(({ file }, index) => ({ position: first + index * ENTRY.length, file })));
    const width = Math.max(1, bitWidth(runs.length - 1));
    page.clear();
    page.byte(width);
    for (const [index, run] of runs.entries()) writeRun(page, index, run.rows, width);
    chunk.writeDataPage(page.written(), rows, format.Encoding.RLE_DICTIONARY);
    return chunk.metadata(this.name, format.Type.BYTE_ARRAY, 0, { min: PLACEHOLDER, max: PLACEHOLDER });
  }

  /** Takes the hash of each file. */
  fillPages(output: BufferedOutput, hashes: string | readonly string[] = []): void {
    this.#hashes = [hashes].flat();
    for (const { position, file } of this.#chunks.flat()) {
      const hash = Buffer.from(this.#hashes[file] ?? "");
      if (hash.length !== HASH_LENGTH)
        throw new Error(`The column ${this.name} needs a hash of ${HASH_LENGTH} characters`);
      output.overwrite(position, hash);
    }
  }

  /**
   * Is called for each row group in turn. This column is first in its encoded metadata, so the first two placeholders
   * are its max and its min.
   */
  fillBounds(rowGroup: Buffer): void {
    const hashes = this.#chunks.shift()!.map(({ file }) => this.#hashes[file]!);
    hashes.sort();
    const first = rowGroup.indexOf(PLACEHOLDER);
    rowGroup.write(hashes.at(-1)!, first);
    rowGroup.write(hashes[0]!, rowGroup.indexOf(PLACEHOLDER, first + HASH_LENGTH));
  }

  /** Divides the next rows among their files. */
  #takeRuns(rows: number): { file: number; rows: number }[] {
    const runs = [];
    for (const end = this.#rows + rows; this.#rows < end; ) {
      while ((this.#fileEnds[this.#file] ?? Infinity) <= this.#rows) this.#file++;
      const runEnd = Math.min(end, this.#fileEnds[this.#file] ?? Infinity);
      runs.push({ file: this.#file, rows: runEnd - this.#rows });
      this.#rows = runEnd;
    }
    return runs;
  }
}
