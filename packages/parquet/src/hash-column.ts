import { writeRun } from "./bit-packing.ts";
import { type BufferedOutput, ByteWriter } from "./buffers.ts";
import { ChunkWriter } from "./column-chunk.ts";
import { CODECS } from "./compression.ts";
import { type Format, format } from "./thrift.ts";

const HASH_LENGTH = 64;
const PLACEHOLDER = Buffer.alloc(HASH_LENGTH, "?");
const DICTIONARY = { count: 1, body: Buffer.concat([Uint8Array.of(HASH_LENGTH, 0, 0, 0), PLACEHOLDER]) };

const page = new ByteWriter();

/**
 * The column of the source's hash, which is known only after the whole source has been read. Each chunk is an
 * uncompressed dictionary of one placeholder and a single run, so the hash can overwrite the placeholder in place.
 */
export class HashColumn {
  readonly name: string;
  readonly type = { kind: "string" } as const;
  readonly optional = false;
  readonly #positions: number[] = [];
  #hash = PLACEHOLDER;

  constructor(name: string) {
    this.name = name;
  }

  writeChunk(output: BufferedOutput, rows: number): Format.ColumnChunk {
    const chunk = new ChunkWriter(output, CODECS.none);
    chunk.writeDictionaryPage(DICTIONARY);
    this.#positions.push(output.position - HASH_LENGTH);
    page.clear();
    page.byte(1); // the width of an index, in bits
    writeRun(page, 0, rows, 1);
    chunk.writeDataPage(page.written(), rows, format.Encoding.RLE_DICTIONARY);
    return chunk.metadata(this.name, format.Type.BYTE_ARRAY, 0, { min: PLACEHOLDER, max: PLACEHOLDER });
  }

  fillPages(output: BufferedOutput, hash = ""): void {
    this.#hash = Buffer.from(hash);
    if (this.#positions.length > 0 && this.#hash.length !== HASH_LENGTH) {
      throw new Error(`The column ${this.name} needs a hash of ${HASH_LENGTH} characters`);
    }
    for (const position of this.#positions) output.overwrite(position, this.#hash);
  }

  /** This column is first in a row group's encoded metadata, so the first two placeholders are its min and max. */
  fillBounds(rowGroup: Buffer): void {
    const first = rowGroup.indexOf(PLACEHOLDER);
    rowGroup.set(this.#hash, first);
    rowGroup.set(this.#hash, rowGroup.indexOf(PLACEHOLDER, first + HASH_LENGTH));
  }
}
