// Reads the statistics in a Parquet footer as the bytes that are stored. hyparquet's own reader of footers would pass
// decimals through a float, so only its Thrift decoder is used, and the fields go by their numbers in parquet.thrift.
import { createReadStream } from "node:fs";
import { stat } from "node:fs/promises";
import { buffer } from "node:stream/consumers";
// oxlint-disable-next-line no-restricted-imports -- hyparquet exports this path.
import { deserializeTCompactProtocol, readVarInt, readZigZagBigInt } from "hyparquet/src/thrift.js";
import type { Abortable, Store } from "#store";

/** A local file, or an object of a known size. */
export type ParquetSource = { path: string } | { store: Store; key: string; size: number };

export interface Footer {
  readonly rows: number;
  readonly columns: ReadonlyMap<string, FooterColumn>;
}

export interface FooterColumn {
  readonly physicalType: string | undefined;
  /** A decimal's digits after the point. */
  readonly scale: number;
  readonly isMicroseconds: boolean;
  /** One for each row group. They are decoded anew on each use. */
  readonly chunks: readonly ChunkStats[];
}

export interface ChunkStats {
  readonly rows: number;
  readonly nulls: number | undefined;
  readonly hasNaN: boolean;
  /** A writer may have shortened these, but they still bound the values. */
  readonly min: Buffer | undefined;
  readonly max: Buffer | undefined;
}

interface Reader {
  readonly view: DataView;
  offset: number;
}

interface ColumnChunk {
  field_3: { field_5: bigint; field_12?: Statistics };
}

interface SchemaElement {
  field_1?: number;
  field_4: Uint8Array;
  field_6?: number;
  field_7?: number;
}

interface Statistics {
  field_3?: bigint;
  field_5?: Uint8Array;
  field_6?: Uint8Array;
  field_9?: bigint;
}

const PHYSICAL_TYPES = ["BOOLEAN", "INT32", "INT64", "INT96", "FLOAT", "DOUBLE", "BYTE_ARRAY", "FIXED_LEN_BYTE_ARRAY"];
const TIMESTAMP_MICROS = 10;
/** The footer is followed by its length and by `PAR1`. */
const TRAILER_BYTES = 8;
const FIRST_READ_BYTES = 256 * 1024;

/** Takes one read, or two if the footer is unusually long. */
export async function readFooter(source: ParquetSource, { signal }: Abortable): Promise<Footer> {
  const isLocal = "path" in source;
  const size = isLocal ? (await stat(source.path)).size : source.size;
  const readTail = async (length: number): Promise<Buffer> => {
    const range = { start: Math.max(0, size - length), signal };
    return buffer(isLocal ? createReadStream(source.path, range) : await source.store.read(source.key, range));
  };

  let tail = await readTail(FIRST_READ_BYTES);
  const hasTrailer = tail.length >= TRAILER_BYTES && tail.subarray(-4).toString() === "PAR1";
  const length = hasTrailer ? tail.readUInt32LE(tail.length - TRAILER_BYTES) + TRAILER_BYTES : Infinity;
  if (length > size || tail.length !== Math.min(size, FIRST_READ_BYTES)) {
    throw new Error(`${isLocal ? source.path : source.store.url(source.key)} is not a Parquet file of ${size} bytes.`);
  }
  if (length > tail.length) tail = await readTail(length);
  const view = new DataView(tail.buffer, tail.byteOffset + tail.length - length, length);
  return decodeFooter({ view, offset: 0 });
}

/**
 * A wide file has millions of chunks, which as objects would take 20 times the footer's size. So this walks the outer
 * fields itself, each of which is required and has a header of one byte, and keeps only where each chunk starts.
 */
function decodeFooter(reader: Reader): Footer {
  const readStruct = <T>(from = reader): T => deserializeTCompactProtocol(from) as T;
  const readInteger = (): number => (reader.offset++, Number(readZigZagBigInt(reader)));
  function readList<T>(readElement: () => T): T[] {
    const size = reader.view.getUint8(reader.offset + 1) >> 4;
    reader.offset += 2;
    return Array.from({ length: size === 15 ? readVarInt(reader) : size }, readElement);
  }
  function skipStruct(): number {
    const { offset } = reader;
    readStruct();
    return offset;
  }
  const [_version, schema, rows] = [readInteger(), readList(() => readStruct<SchemaElement>()), readInteger()];
  // A row group's chunks are its first field, and the others are skipped as if they were a struct.
  const rowGroups = readList(() => [Uint32Array.from(readList(skipStruct)), skipStruct()] as const);

  // An element without a type is a group, such as the root, and has no chunks.
  const leaves = schema.filter(({ field_1: type }) => type !== undefined);
  const columns = leaves.map(({ field_1: type, field_4: name, field_6: convertedType, field_7: scale = 0 }, index) => {
    const column: FooterColumn = {
      physicalType: PHYSICAL_TYPES[type!],
      scale,
      isMicroseconds: convertedType === TIMESTAMP_MICROS,
      get chunks() {
        return rowGroups.map(([offsets]) => {
          const { field_3: metadata } = readStruct<ColumnChunk>({ view: reader.view, offset: offsets[index]! });
          return toChunkStats(Number(metadata.field_5), metadata.field_12 ?? {});
        });
      },
    };
    return [Buffer.from(name).toString(), column] as const;
  });
  return { rows, columns: new Map(columns) };
}

function toChunkStats(rows: number, statistics: Statistics): ChunkStats {
  const { field_3: nulls, field_5: max, field_6: min, field_9: nans } = statistics;
  return {
    rows,
    nulls: nulls === undefined ? undefined : Number(nulls),
    hasNaN: Boolean(nans),
    min: min && Buffer.from(min),
    max: max && Buffer.from(max),
  };
}
