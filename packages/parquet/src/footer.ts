import { zstdDecompressSync } from "node:zlib";
import { type BufferedOutput, ByteWriter } from "./buffers.ts";
import { CODECS } from "./compression.ts";
import { encodedStruct, type Format, format, int64, openReader, readStruct, writeStruct } from "./thrift.ts";

export const MAGIC = Buffer.from("PAR1");

/** Row group metadata of this size or more is held compressed, as a wide table's adds up over a long file. */
const COMPRESS_METADATA_BYTES = 2 ** 14;

const encoded = new ByteWriter();

interface FooterContent {
  columns: Format.SchemaElement[];
  createdBy: string;
  metadata: Record<string, string>;
  /** Can change a row group's encoded metadata in place, just before it is written. */
  patchRowGroup(rowGroup: Buffer): void;
}

/** Collects the row groups' metadata, as bytes rather than objects, and writes it at the end of the file. */
export class FooterWriter {
  rows = 0;
  readonly #rowGroups: (() => Buffer)[] = [];

  addRowGroup(columns: Format.ColumnChunk[], rows: number, start: number, end: number): void {
    const rowGroup = new format.RowGroup({
      columns,
      num_rows: int64(rows),
      total_byte_size: int64(columns.reduce((sum, chunk) => sum + Number(chunk.meta_data?.total_uncompressed_size), 0)),
      file_offset: int64(start),
      total_compressed_size: int64(end - start),
    });
    encoded.clear();
    writeStruct(encoded, rowGroup);
    this.#rowGroups.push(retain(encoded.written()));
    this.rows += rows;
  }

  write(output: BufferedOutput, file: FooterContent): void {
    const pairs = Object.entries(file.metadata).map(([key, value]) => ({ key, value }));
    const footer = new format.FileMetaData({
      version: 1,
      schema: [{ name: "schema", num_children: file.columns.length }, ...file.columns],
      num_rows: int64(this.rows),
      row_groups: [],
      key_value_metadata: pairs.length > 0 ? pairs : undefined,
      created_by: file.createdBy,
      // Without column orders, readers ignore the min and max statistics.
      column_orders: file.columns.map(() => ({ TYPE_ORDER: {} })),
    });
    footer.row_groups = this.#rowGroups.map((restore) =>
      encodedStruct(() => {
        const rowGroup = restore();
        file.patchRowGroup(rowGroup);
        output.write(rowGroup);
      }),
    );
    const start = output.position;
    writeStruct(output.pending, footer);
    output.pending.littleEndian(output.position - start, 4);
    output.write(MAGIC);
  }
}

/** Copies the bytes, compressed if they are large, and returns a function that gets them back. */
function retain(bytes: Uint8Array): () => Buffer {
  const large = bytes.length >= COMPRESS_METADATA_BYTES;
  const kept = Buffer.from(large ? CODECS.zstd.compress(bytes) : bytes);
  return () => (large ? zstdDecompressSync(kept) : kept);
}

/** The Thrift ids of the FileMetaData fields that are checked. A footer stores them in this order. */
const SCHEMA_FIELD = 2;
const NUM_ROWS_FIELD = 3;
const ROW_GROUPS_FIELD = 4;

/**
 * Reads the row count from the footer of a file that `TableWriter` wrote. Throws unless the file, its row groups and
 * their chunks agree on the count, and the chunks exactly fill the space before the footer.
 */
export function readFooterRowCount(read: (position: number, length: number) => Uint8Array, size: number): number {
  assertFooter(size >= 12, "the file is too short");
  const tail = Buffer.from(read(size - 8, 8));
  assertFooter(MAGIC.equals(tail.subarray(4)), "the file does not end in PAR1");
  const footerStart = size - 8 - tail.readUInt32LE(0);
  assertFooter(footerStart >= MAGIC.length, "the footer is longer than the file");

  // The footer is read field by field, so that only one row group's objects are in memory at a time.
  const reader = openReader(read(footerStart, size - 8 - footerStart));
  const seek = (id: number): void => {
    for (let field = reader.readFieldBegin(); field.fid !== id; field = reader.readFieldBegin()) {
      assertFooter(field.fid > 0 && field.fid < id, "a field is missing");
      reader.skip(field.ftype);
    }
  };
  reader.readStructBegin();
  seek(SCHEMA_FIELD);
  const columns = reader.readListBegin().size - 1;
  for (let element = 0; element <= columns; element++) readStruct(reader, new format.SchemaElement());
  seek(NUM_ROWS_FIELD);
  const declared = Number(reader.readI64());
  seek(ROW_GROUPS_FIELD);
  let rows = 0;
  let position = MAGIC.length;
  for (let left = reader.readListBegin().size; left > 0; left--) {
    const rowGroup = readStruct(reader, new format.RowGroup());
    assertFooter(rowGroup.columns.length === columns, "a row group lacks a column");
    position = checkChunks(rowGroup, position);
    rows += Number(rowGroup.num_rows);
  }
  assertFooter(position === footerStart, "the chunks do not end where the footer starts");
  assertFooter(rows === declared, "the row groups do not add up to the file's rows");
  return rows;
}

/** Checks a row group's chunks, which must start at `position`, and returns where they end. */
function checkChunks({ columns, num_rows }: Format.RowGroup, position: number): number {
  for (const { meta_data: chunk } of columns) {
    assertFooter(chunk && Number(chunk.num_values) === Number(num_rows), "a chunk and its row group differ in rows");
    assertFooter(
      Number(chunk.dictionary_page_offset ?? chunk.data_page_offset) === position,
      "a chunk is out of place",
    );
    position += Number(chunk.total_compressed_size);
  }
  return position;
}

function assertFooter(condition: unknown, problem: string): asserts condition {
  if (!condition) throw new Error(`Damaged Parquet footer: ${problem}`);
}
