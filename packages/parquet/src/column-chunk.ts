import type { BufferedOutput } from "./buffers.ts";
import type { ColumnBuffer } from "./column-buffer.ts";
import { DoubleColumn, Int128Column } from "./column.ts";
import type { Codec, PageLayout } from "./compression.ts";
import { encodeBooleans, encodeDoubles, encodeInt128, encodeIntegers } from "./encode-numbers.ts";
import { encodeText } from "./encode-text.ts";
import { type EncodedValues, type MinMax, PAGE_BYTES, type Values } from "./encoded-values.ts";
import { physicalType } from "./schema.ts";
import { TextColumn } from "./text-column.ts";
import { type Format, format, int64, writeStruct } from "./thrift.ts";
import { type Pointer, Workspace } from "./workspace.ts";

const { Encoding, PageType } = format;

const NO_VALUES: EncodedValues = {
  values: { count: 0, encoding: Encoding.PLAIN, findPageEnd: () => 0, write: (out) => out },
  bounds: undefined,
};

/** The most workspace that a row takes, for its null flag, value, index and level, and its part of a dictionary. */
const WORKSPACE_BYTES_PER_ROW = 48;

/** Writes a column's first `rows` rows as one chunk, whose bytes depend on nothing but those rows' values. */
export function writeColumnChunk(
  output: BufferedOutput,
  codec: Codec,
  column: ColumnBuffer,
  rows: number,
): Format.ColumnChunk {
  // A page can exceed its usual size by one text, or be a dictionary of them all.
  const textBytes = column instanceof TextColumn ? column.entries.size : 0;
  const space = Workspace.open(WORKSPACE_BYTES_PER_ROW * rows + 2 * textBytes + 5 * PAGE_BYTES);
  const { kernel } = space;
  const page = space.allocate(rows / 8 + textBytes + 2 * PAGE_BYTES);
  const nulls = space.copy(column.nulls, rows);
  const count = rows - kernel.countNulls(nulls, rows);
  if (count < rows && !column.optional) throw new Error(`The required column ${column.name} holds a null`);
  const { values, dictionary, bounds } = count > 0 ? encodeValues(space, column, nulls, rows, count) : NO_VALUES;
  const layoutOf = ({ stride }: Values, start: Pointer): PageLayout | undefined =>
    stride === undefined ? undefined : { space, start, stride };

  const chunk = new ChunkWriter(output, codec);
  if (dictionary) {
    const body = space.bytes.subarray(page, dictionary.write(page, 0, dictionary.count));
    chunk.writeDictionaryPage({ count: dictionary.count, body }, layoutOf(dictionary, page));
  }
  for (let row = 0, from = 0; row < rows; ) {
    const to = values.findPageEnd(from);
    const pageRows = to === count ? rows - row : count === rows ? to - from : kernel.skipValues(nulls + row, to - from);
    const start = column.optional ? kernel.writeLevels(page, nulls + row, pageRows, to - from) : page;
    const body = space.bytes.subarray(page, values.write(start, from, to));
    chunk.writeDataPage(body, pageRows, values.encoding, layoutOf(values, start));
    row += pageRows;
    from = to;
  }
  return chunk.metadata(column.name, physicalType(column.type), rows - count, bounds);
}

function encodeValues(
  space: Workspace,
  column: ColumnBuffer,
  nulls: Pointer,
  rows: number,
  count: number,
): EncodedValues {
  const copyValues = (words: Int32Array, size: number): Pointer => {
    const values = space.copy(words, size * rows);
    if (count < rows) space.kernel.dropNulls(values, size, nulls, rows);
    return values;
  };
  if (column instanceof TextColumn) return encodeText(space, column, copyValues(column.ids, 4), count);
  if (column instanceof Int128Column) return encodeInt128(space, copyValues(column.words, 16), count);
  const values = copyValues(column.words, 8);
  if (column instanceof DoubleColumn) return encodeDoubles(space, values, count);
  if (column.type.kind === "boolean") return encodeBooleans(space, values, count);
  return encodeIntegers(space, values, count, physicalType(column.type) === format.Type.INT32 ? 4 : 8);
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

  writeDictionaryPage({ count, body }: { count: number; body: Uint8Array }, layout?: PageLayout): void {
    const dictionary_page_header = { num_values: count, encoding: Encoding.PLAIN };
    this.#writePage(body, { type: PageType.DICTIONARY_PAGE, dictionary_page_header }, layout);
    this.#encodings.add(Encoding.PLAIN);
    this.#dataStart = this.#output.position;
  }

  /** Writes a version 1 data page, which every reader supports. */
  writeDataPage(body: Uint8Array, rows: number, encoding: Format.Encoding, layout?: PageLayout): void {
    const data_page_header = {
      num_values: rows,
      encoding,
      definition_level_encoding: Encoding.RLE,
      repetition_level_encoding: Encoding.RLE,
    };
    this.#writePage(body, { type: PageType.DATA_PAGE, data_page_header }, layout);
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
    layout: PageLayout | undefined,
  ): void {
    const compressed = this.#codec.compress(body, layout);
    const sizes = { uncompressed_page_size: body.length, compressed_page_size: compressed.length };
    writeStruct(this.#output.pending, new format.PageHeader({ ...header, ...sizes }));
    this.#output.write(compressed);
    this.#savedBytes += body.length - compressed.length;
  }
}
