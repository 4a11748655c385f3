// Reads a file's footer. Its list of row groups grows with the file, so they are parsed one at a time.
import { type CompressionCodec, parquetMetadata, type SchemaElement } from "hyparquet";
import { FileError } from "../../errors.ts";
import type { SpooledFile } from "../../input/spool.ts";
import { CompressionCodecs, deserializeTCompactProtocol } from "./decoders.ts";
import { damaged, decoding, encrypted, tooLarge, unsupported } from "./refusals.ts";
import { readerOf, ThriftScanner } from "./thrift.ts";

const MAGIC = "PAR1";
const ENCRYPTED_MAGIC = "PARE";
/** The footer's length, and then the magic number. */
const TAIL_BYTES = 8;
const MAX_FOOTER_BYTES = 64 * 1024 * 1024;
/** The ids of two fields of Parquet's `FileMetaData`. */
const ROW_GROUPS_FIELD = 4;
const ENCRYPTION_FIELD = 8;
const EMPTY_LIST_OF_STRUCTS = Uint8Array.of(0x0c);

export interface Footer {
  readonly schema: readonly SchemaElement[];
  readonly rows: number;
  rowGroups(): Generator<RowGroup>;
}

export interface RowGroup {
  readonly rows: number;
  /** One for each leaf of the schema, in its order. */
  readonly chunks: readonly ColumnChunk[];
}

export interface ColumnChunk {
  readonly codec: CompressionCodec;
  /** Where its first page is in the file. */
  readonly start: number;
  /** A null and an empty list count as one each. */
  readonly entries: number;
}

/** The fields of Parquet's `RowGroup`, `ColumnChunk` and `ColumnMetaData` that are needed, by their Thrift ids. */
interface RawRowGroup {
  readonly field_1: readonly {
    readonly field_1?: Uint8Array;
    readonly field_3: { field_4: number; field_5: bigint; field_9: bigint; field_11?: bigint };
  }[];
  readonly field_3: bigint;
}

export function readFooter(file: SpooledFile): Footer {
  const bytes = readFooterBytes(file);
  return decoding("its footer", () => {
    const scanner = new ThriftScanner(bytes);
    const { reader } = scanner;
    const list = { start: 0, first: 0, end: 0, length: 0 };
    scanner.skipStruct((id, isList) => {
      if (id === ENCRYPTION_FIELD) throw encrypted();
      if (id !== ROW_GROUPS_FIELD) return false;
      if (list.start > 0 || !isList) throw damaged("its list of row groups is not valid");
      list.start = reader.offset;
      list.length = scanner.readListHeader().length;
      list.first = reader.offset;
      for (let left = list.length; left > 0; left--) reader.offset = endOfStruct(bytes, reader.offset);
      list.end = reader.offset;
      return true;
    });
    const rest = Buffer.concat([bytes.subarray(0, list.start), EMPTY_LIST_OF_STRUCTS, bytes.subarray(list.end)]);
    rest.writeUInt32LE(rest.length - TAIL_BYTES, rest.length - TAIL_BYTES);
    const { schema, num_rows } = parquetMetadata(rest, { geoparquet: false });
    function* rowGroups(): Generator<RowGroup> {
      const groups = readerOf(bytes, list.first);
      for (let left = list.length; left > 0; left--)
        yield decoding("its footer", () => toRowGroup(deserializeTCompactProtocol(groups) as unknown as RawRowGroup));
    }
    return { schema, rows: toCount(num_rows), rowGroups };
  });
}

/** Returns the footer with its tail. */
function readFooterBytes({ size, readSync }: SpooledFile): Buffer {
  const head = readSync(0, MAGIC.length).toString("latin1");
  const tail = readSync(Math.max(0, size - TAIL_BYTES), size);
  if (head === ENCRYPTED_MAGIC) throw encrypted();
  if (head !== MAGIC) {
    const facts = { detail: `It does not start with ${MAGIC}.`, option: "format" } as const;
    throw new FileError("bad_parquet", "The file is not Parquet.", facts);
  }
  if (size < MAGIC.length + TAIL_BYTES || tail.toString("latin1", 4) !== MAGIC) {
    const detail = "It may not have been closed, or not wholly sent. Ask for it again.";
    throw new FileError("bad_parquet", "The Parquet file is cut short: it does not end in a footer.", { detail });
  }
  const length = tail.readUInt32LE(0);
  if (length > size - MAGIC.length - TAIL_BYTES) throw damaged("its footer claims to be longer than the file");
  if (length > MAX_FOOTER_BYTES)
    throw tooLarge("The Parquet file's footer is over 64 MiB.", "Ask for larger row groups, or smaller files.");
  return readSync(size - TAIL_BYTES - length, size);
}

function endOfStruct(bytes: Uint8Array, start: number): number {
  const scanner = new ThriftScanner(bytes, start);
  scanner.skipStruct();
  return scanner.reader.offset;
}

function toRowGroup({ field_1: columns, field_3: rows }: RawRowGroup): RowGroup {
  const chunks = columns.map(({ field_1: otherFile, field_3: metadata }) => {
    if (otherFile?.length) throw unsupported("data that is kept in other files");
    const { field_4: codec, field_5: entries, field_9: dataStart, field_11: dictionaryStart } = metadata;
    // Some writers give 0 for a page that is not there.
    const start = dictionaryStart && (dictionaryStart < dataStart || !dataStart) ? dictionaryStart : dataStart;
    return { codec: CompressionCodecs[codec]!, start: toCount(start), entries: toCount(entries) };
  });
  return { rows: toCount(rows), chunks };
}

function toCount(value: unknown): number {
  if (typeof value !== "bigint" || value < 0n) throw damaged("a count or a position in its footer is not valid");
  return Number(value);
}
