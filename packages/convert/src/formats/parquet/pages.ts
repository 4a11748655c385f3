// Reads a column chunk a page at a time, where hyparquet's own reader would hold all of it.
import { crc32 } from "node:zlib";
import type { Encoding, PageHeader } from "hyparquet";
import type { SpooledFile } from "../../input/spool.ts";
import { parquetHeader } from "./decoders.ts";
import { decompress } from "./codecs.ts";
import { checkPageSize, decodeRuns, decodeValues, type Values } from "./encodings.ts";
import type { ColumnChunk } from "./footer.ts";
import { damaged, unsupported } from "./refusals.ts";
import type { Leaf } from "./schema.ts";
import { readerOf, ThriftScanner } from "./thrift.ts";

/** A header is short, unless its statistics hold long values. */
const HEADER_BYTES = [256, 16 * 1024, 16 * 1024 * 1024];
/** What an entry takes at most once it is decoded, besides a byte array's own bytes: two levels and an index. */
const ENTRY_BYTES = 6;
const HUGE_PAGE_BYTES = 16 * 1024 * 1024;

/** An entry is a value, a null or an empty list, at any depth. */
export interface Page {
  readonly entries: number;
  readonly definitions: Uint8Array;
  readonly repetitions: Uint8Array;
  /** The values of the entries that have one or, with `indexes`, the dictionary. */
  readonly values: Values;
  readonly indexes: Int32Array | null;
  /** About how much memory it takes, with its chunk's dictionary. */
  readonly size: number;
}

/** `countBytes` is told the size of each page before it is read, and may throw. */
export function* readPages(
  file: SpooledFile,
  chunk: ColumnChunk,
  leaf: Leaf,
  countBytes: (bytes: number) => void,
): Generator<Page> {
  let dictionary: Values | null = null;
  for (let at = chunk.start, left = chunk.entries; left > 0; ) {
    const [header, start] = readHeader(file, at);
    const { type, compressed_page_size: storedSize, uncompressed_page_size: size, crc } = header;
    const entries = (header.data_page_header ?? header.data_page_header_v2 ?? header.dictionary_page_header)
      ?.num_values;
    if (!isCount(storedSize) || !isCount(size) || !isCount(entries)) throw damaged("a page's header is not valid");
    checkPageSize(Math.max(storedSize, size, ENTRY_BYTES * entries) + (dictionary?.bytes.length ?? 0));
    // The last such page is garbage by now, and V8 would not free it before this one is allocated.
    if (size > HUGE_PAGE_BYTES) globalThis.gc?.();
    countBytes(start - at + Math.max(storedSize, size));
    at = start + storedSize;
    if (at > file.size) throw damaged("a page runs past the end of the file");
    const read = (): Buffer => {
      const stored = file.readSync(start, start + storedSize);
      if (crc !== undefined && crc32(stored) !== crc >>> 0) throw damaged("a page fails its CRC");
      return stored;
    };
    if (type === "DICTIONARY_PAGE") {
      if (dictionary) throw damaged("a column has two dictionaries");
      dictionary = decodeValues(decompress(read(), size, chunk.codec), entries, "PLAIN", leaf.element);
    } else {
      if ((left -= entries) < 0) throw damaged("a column has more values than its footer says");
      const split = type === "DATA_PAGE_V2" ? splitVersion2 : splitVersion1;
      const page = decodePage(split(read(), header, chunk, leaf), entries, leaf, dictionary);
      const ownBytes = size + ENTRY_BYTES * entries + (page.indexes ? 0 : page.values.bytes.length);
      yield { ...page, size: ownBytes + (dictionary ? dictionary.bytes.length + 4 * dictionary.count : 0) };
    }
  }
}

/** Also returns where the page's body starts. */
function readHeader(file: SpooledFile, start: number): [PageHeader, number] {
  for (const length of HEADER_BYTES) {
    const bytes = file.readSync(start, start + length);
    const scanner = new ThriftScanner(bytes);
    try {
      scanner.skipStruct();
    } catch (error) {
      if (error instanceof RangeError) continue;
      throw error;
    }
    return [parquetHeader(readerOf(bytes)), start + scanner.reader.offset];
  }
  throw damaged("a page's header does not end");
}

/** The three parts of a data page, decompressed. */
interface PageParts {
  readonly repetitions: Buffer;
  readonly definitions: Buffer;
  readonly values: Buffer;
  readonly encoding: Encoding;
}

/** The whole page is compressed, and each list of levels follows its length. */
function splitVersion1(stored: Buffer, header: PageHeader, { codec }: ColumnChunk, leaf: Leaf): PageParts {
  const { encoding, repetition_level_encoding, definition_level_encoding } = header.data_page_header!;
  let rest = decompress(stored, header.uncompressed_page_size, codec);
  const take = (maxLevel: number, levelEncoding: Encoding): Buffer => {
    if (maxLevel > 0 && levelEncoding !== "RLE") throw unsupported("levels that are not run-length encoded");
    const end = maxLevel > 0 ? 4 + rest.readUInt32LE(0) : 0;
    const levels = rest.subarray(4, end);
    rest = rest.subarray(end);
    return levels;
  };
  const repetitions = take(leaf.repetition, repetition_level_encoding);
  const definitions = take(leaf.definition, definition_level_encoding);
  return { repetitions, definitions, values: rest, encoding };
}

/** The header has the lengths of the levels, and only the values are compressed. */
function splitVersion2(stored: Buffer, header: PageHeader, { codec }: ColumnChunk): PageParts {
  const { encoding, is_compressed, ...lengths } = header.data_page_header_v2!;
  const middle = lengths.repetition_levels_byte_length;
  const end = middle + lengths.definition_levels_byte_length;
  if (!isCount(middle) || !isCount(end - middle)) throw damaged("a page's header is not valid");
  const size = header.uncompressed_page_size - end;
  const values = decompress(stored.subarray(end), size, is_compressed ? codec : "UNCOMPRESSED");
  return { repetitions: stored.subarray(0, middle), definitions: stored.subarray(middle, end), values, encoding };
}

function decodePage(parts: PageParts, entries: number, leaf: Leaf, dictionary: Values | null): Omit<Page, "size"> {
  const decodeLevels = (bytes: Buffer, maxLevel: number): Uint8Array =>
    decodeRuns(bytes, 32 - Math.clz32(maxLevel), new Uint8Array(entries));
  const definitions = decodeLevels(parts.definitions, leaf.definition);
  const levels = { entries, definitions, repetitions: decodeLevels(parts.repetitions, leaf.repetition) };
  let count = 0;
  for (let at = 0; at < entries; at++) if (definitions[at] === leaf.definition) count++;
  const { values, encoding } = parts;
  if (count === 0 || (encoding !== "RLE_DICTIONARY" && encoding !== "PLAIN_DICTIONARY"))
    return { ...levels, values: decodeValues(values, count, encoding, leaf.element), indexes: null };
  if (!dictionary) throw damaged("a column's dictionary is missing");
  const indexes = decodeRuns(values.subarray(1), values.readUInt8(0), new Int32Array(count));
  for (let at = 0; at < count; at++)
    if (indexes[at]! >= dictionary.count) throw damaged("a value is not in its dictionary");
  return { ...levels, values: dictionary, indexes };
}

function isCount(value: unknown): value is number {
  return Number.isInteger(value) && (value as number) >= 0;
}
