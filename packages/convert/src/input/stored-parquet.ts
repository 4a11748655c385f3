// Reads back Parquet that a conversion wrote. Conversion imports this lazily, so an ordinary file loads no Parquet reader.
import { gunzipSync, zstdDecompressSync } from "node:zlib";
import { type AsyncBuffer, cachedAsyncBuffer, type FileMetaData, parquetMetadataAsync, parquetScan } from "hyparquet";
import type { RangeReader } from "../conversion.ts";
import { noteDecoded } from "../garbage.ts";
import { copyStart } from "../long-text.ts";

/** Decimals, dates and times are the integers that are stored, and JSON is text. */
export type StoredValue = string | number | bigint | boolean | null;

export interface StoredParquet {
  readonly metadata: FileMetaData;
  /** Reads some rows of one column, with no loss unless texts have a `maxLength`. A column that it lacks is all null. */
  read(column: string, rowStart: number, rowEnd: number, maxLength?: number): Promise<StoredValue[]>;
}

/** A row group may have a million rows, and their decoded values take many times the room of the stored ones. */
const SLICE_ROWS = 65_536;

/** hyparquet has Snappy built in. */
export const compressors = {
  // Given the size, zlib need not make small chunks and join them.
  ZSTD: (bytes: Uint8Array, size: number): Uint8Array => zstdDecompressSync(bytes, { chunkSize: size + 64 }),
  GZIP: (bytes: Uint8Array): Uint8Array => gunzipSync(bytes),
};

export function asyncBufferOf({ size, read }: RangeReader): AsyncBuffer {
  return { byteLength: size, slice: async (start, end = size) => new Uint8Array(await read(start, end)).buffer };
}

/** Yields the values of some columns, a slice of rows at a time. Memory holds their stored bytes for one row group. */
export async function* readInSlices(ranges: RangeReader, columns: readonly string[]): AsyncGenerator<StoredValue[][]> {
  const file = asyncBufferOf(ranges);
  const metadata = await parquetMetadataAsync(file);
  for (const group of metadata.row_groups) {
    const rows = Number(group.num_rows);
    const parquet = readerOf(cachedAsyncBuffer(file, { minSize: 0 }), {
      ...metadata,
      num_rows: group.num_rows,
      row_groups: [group],
    });
    for (let start = 0; start < rows; start += SLICE_ROWS) {
      const values = [];
      for (const column of columns) values.push(await parquet.read(column, start, Math.min(rows, start + SLICE_ROWS)));
      yield values;
    }
  }
}

export async function openParquet(file: AsyncBuffer): Promise<StoredParquet> {
  return readerOf(file, await parquetMetadataAsync(file));
}

export function readerOf(file: AsyncBuffer, metadata: FileMetaData): StoredParquet {
  const indexes = new Map(metadata.schema.slice(1).map(({ name }, index) => [name, index]));
  return {
    metadata,
    async read(column, rowStart, rowEnd, maxLength = Infinity) {
      const index = indexes.get(column);
      if (index === undefined) return Array.from({ length: rowEnd - rowStart }, () => null);
      const scan = await parquetScan({ file, metadata: singleColumnMetadata(metadata, index), compressors });
      const values: StoredValue[] = [];
      for (const [at, group] of scan.ranges.entries()) {
        const range = { rowStart: Math.max(rowStart, group.rowStart), rowEnd: Math.min(rowEnd, group.rowEnd) };
        if (range.rowStart >= range.rowEnd) continue;
        const chunk = metadata.row_groups[at]!.columns[index]!.meta_data!;
        noteDecoded(Number(chunk.total_uncompressed_size + 8n * chunk.num_values));
        for (const value of await scan.readColumn({ column: "value", ...range })) {
          if (typeof value === "string" && value.length > maxLength) values.push(`${copyStart(value, maxLength)}…`);
          else values.push(value instanceof Uint8Array ? bigEndianInteger(value) : ((value ?? null) as StoredValue));
        }
      }
      return values;
    },
  };
}

/**
 * Describes the file as if it had one column, `value`, with no logical type. Given the type, hyparquet would pass a decimal
 * through a float and a time through a Date. Its work for each column also grows with the number of other columns.
 */
function singleColumnMetadata(metadata: FileMetaData, index: number): FileMetaData {
  const { converted_type: _converted, logical_type: _logical, ...stored } = metadata.schema[index + 1]!;
  return {
    ...metadata,
    schema: [
      { name: "root", num_children: 1 },
      { ...stored, name: "value" },
    ],
    row_groups: metadata.row_groups.map((group) => {
      const chunk = group.columns[index]!;
      return { ...group, columns: [{ ...chunk, meta_data: { ...chunk.meta_data!, path_in_schema: ["value"] } }] };
    }),
  };
}

function bigEndianInteger(bytes: Uint8Array): bigint {
  return BigInt.asIntN(8 * bytes.length, BigInt(`0x${Buffer.from(bytes).toString("hex")}`));
}
