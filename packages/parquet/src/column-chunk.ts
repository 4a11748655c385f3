import { countNulls, skipValues, writeDefinitionLevels } from "./bit-packing.ts";
import { type BufferedOutput, ByteWriter } from "./buffers.ts";
import type { ColumnBuffer } from "./column-buffer.ts";
import { DoubleColumn, Int128Column } from "./column.ts";
import type { Codec } from "./compression.ts";
import { encodeBooleans, encodeDoubles, encodeInt128, encodeIntegers } from "./encode-numbers.ts";
import { encodeText } from "./encode-text.ts";
import type { DictionaryPage, EncodedValues, MinMax } from "./encoded-values.ts";
import { physicalType } from "./schema.ts";
import { TextColumn } from "./text-column.ts";
import { type Format, format, int64, writeStruct } from "./thrift.ts";

const { Encoding, PageType } = format;
const NO_VALUES: EncodedValues = { encoding: Encoding.PLAIN, bounds: undefined, writePage: () => 0 };

const valueBytes = new ByteWriter();
const pageBytes = new ByteWriter();

/** Writes a column's first `rows` rows as one chunk. It encodes in place, which destroys the buffer's values. */
export function writeColumnChunk(
  output: BufferedOutput,
  codec: Codec,
  column: ColumnBuffer,
  rows: number,
): Format.ColumnChunk {
  const { nulls } = column;
  const count = rows - countNulls(nulls, rows);
  if (count < rows && !column.optional) throw new Error(`The required column ${column.name} holds a null`);
  const values = count > 0 ? encodeValues(column, rows, count) : NO_VALUES;

  const chunk = new ChunkWriter(output, codec);
  if (values.dictionary) chunk.writeDictionaryPage(values.dictionary);
  for (let row = 0, value = 0; row < rows; ) {
    valueBytes.clear();
    const nextValue = values.writePage(valueBytes, value);
    const taken = nextValue - value;
    const nextRow = nextValue === count ? rows : count === rows ? row + taken : skipValues(nulls, row, taken);
    const body = column.optional ? withLevels(nulls.subarray(row, nextRow), taken) : valueBytes.written();
    chunk.writeDataPage(body, nextRow - row, values.encoding);
    row = nextRow;
    value = nextValue;
  }
  return chunk.metadata(column.name, physicalType(column.type), rows - count, values.bounds);
}

function encodeValues(column: ColumnBuffer, rows: number, count: number): EncodedValues {
  const withoutNulls = (words: Int32Array, wordsPerRow: number): Int32Array => {
    if (count < rows) dropNulls(words, wordsPerRow, column.nulls, rows);
    return words;
  };
  if (column instanceof TextColumn) {
    withoutNulls(column.ids, 1);
    return encodeText(column, count);
  }
  if (column instanceof DoubleColumn) return encodeDoubles(withoutNulls(column.words, 2), count);
  if (column instanceof Int128Column) return encodeInt128(withoutNulls(column.words, 4), count);
  if (column.type.kind === "boolean") return encodeBooleans(withoutNulls(column.words, 2), count);
  return encodeIntegers(withoutNulls(column.words, 2), count, physicalType(column.type) === format.Type.INT32 ? 4 : 8);
}

function withLevels(nulls: Uint8Array, values: number): Uint8Array {
  pageBytes.clear();
  writeDefinitionLevels(pageBytes, nulls, values);
  pageBytes.write(valueBytes.written());
  return pageBytes.written();
}

/** Moves the rows that are not null to the front, in place. */
function dropNulls(words: Int32Array, wordsPerRow: number, nulls: Uint8Array, rows: number): void {
  if (wordsPerRow === 2) return dropNullPairs(new BigInt64Array(words.buffer, 0, rows), nulls);
  for (let wordIndex = 0; wordIndex < wordsPerRow; wordIndex++) {
    for (let row = 0, kept = 0; row < rows; kept += 1 - nulls[row++]!) {
      words[kept * wordsPerRow + wordIndex] = words[row * wordsPerRow + wordIndex]!;
    }
  }
}

/** V8's optimised code moves each pair through a register, without allocating a BigInt. */
function dropNullPairs(pairs: BigInt64Array, nulls: Uint8Array): void {
  for (let row = 0, kept = 0; row < pairs.length; kept += 1 - nulls[row++]!) pairs[kept] = pairs[row]!;
}

/** Writes the pages of one column chunk, and then returns the chunk's metadata for the footer. */
export class ChunkWriter {
  readonly #output: BufferedOutput;
  readonly #codec: Codec;
  readonly #start: number;
  readonly #encodings = new Set<Format.Encoding>();
  #dataStart: number;
  #rows = 0;
  #savedBytes = 0;

  constructor(output: BufferedOutput, codec: Codec) {
    this.#output = output;
    this.#codec = codec;
    this.#start = this.#dataStart = output.position;
  }

  writeDictionaryPage({ count, body }: DictionaryPage): void {
    const dictionary_page_header = { num_values: count, encoding: Encoding.PLAIN };
    this.#writePage(body, { type: PageType.DICTIONARY_PAGE, dictionary_page_header });
    this.#encodings.add(Encoding.PLAIN);
    this.#dataStart = this.#output.position;
  }

  /** Writes a version 1 data page, which every reader supports. */
  writeDataPage(body: Uint8Array, rows: number, encoding: Format.Encoding): void {
    const data_page_header = {
      num_values: rows,
      encoding,
      definition_level_encoding: Encoding.RLE,
      repetition_level_encoding: Encoding.RLE,
    };
    this.#writePage(body, { type: PageType.DATA_PAGE, data_page_header });
    this.#encodings.add(Encoding.RLE).add(encoding);
    this.#rows += rows;
  }

  metadata(name: string, type: Format.Type, nullCount: number, bounds: MinMax | undefined): Format.ColumnChunk {
    const size = this.#output.position - this.#start;
    return {
      file_offset: int64(0),
      meta_data: {
        type,
        encodings: [...this.#encodings],
        path_in_schema: [name],
        codec: this.#codec.id,
        num_values: int64(this.#rows),
        total_uncompressed_size: int64(size + this.#savedBytes),
        total_compressed_size: int64(size),
        data_page_offset: int64(this.#dataStart),
        dictionary_page_offset: this.#dataStart > this.#start ? int64(this.#start) : undefined,
        statistics: {
          null_count: int64(nullCount),
          min_value: bounds && Buffer.from(bounds.min),
          max_value: bounds && Buffer.from(bounds.max),
          is_min_value_exact: bounds && !bounds.inexact?.min,
          is_max_value_exact: bounds && !bounds.inexact?.max,
        },
      },
    };
  }

  #writePage(
    body: Uint8Array,
    header: Omit<Format.PageHeader, "uncompressed_page_size" | "compressed_page_size">,
  ): void {
    const compressed = this.#codec.compress(body);
    const sizes = { uncompressed_page_size: body.length, compressed_page_size: compressed.length };
    writeStruct(this.#output.pending, new format.PageHeader({ ...header, ...sizes }));
    this.#output.write(compressed);
    this.#savedBytes += body.length - compressed.length;
  }
}
