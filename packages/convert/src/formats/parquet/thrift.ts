// hyparquet allocates whatever a Thrift list claims to need, so every structure is measured here before it is parsed.
import type { DataReader } from "hyparquet";
import { readVarInt, readZigZag } from "./decoders.ts";
import { damaged, tooLarge } from "./refusals.ts";

const enum Type {
  Stop,
  True,
  False,
  Byte,
  I16,
  I32,
  I64,
  Double,
  Binary,
  List,
  Struct = 12,
}

/** Each takes up to a hundred bytes once it is parsed. A row group of 10,000 columns has about 400,000. */
const MAX_ITEMS = 1_000_000;
const MAX_DEPTH = 16;
const MAX_VARINT_BYTES = 10;

export function readerOf(bytes: Uint8Array, offset = 0): DataReader {
  return { view: new DataView(bytes.buffer, bytes.byteOffset, bytes.length), offset };
}

/** Moves through Thrift's compact protocol and builds nothing. It throws a RangeError at the end of the bytes. */
export class ThriftScanner {
  readonly reader: DataReader;
  #items = 0;

  constructor(bytes: Uint8Array, offset = 0) {
    this.reader = readerOf(bytes, offset);
  }

  /** Moves past a struct. `takeField` may move past a field's value itself, and then returns true. */
  skipStruct(takeField?: (id: number, isList: boolean) => boolean, depth = 0): void {
    for (let id = 0, byte; ((byte = this.#byte()) & 15) !== Type.Stop; ) {
      id = byte >> 4 ? id + (byte >> 4) : readZigZag(this.reader);
      if (!takeField?.(id, (byte & 15) === Type.List)) this.#skip(byte & 15, depth + 1);
    }
  }

  readListHeader(): { type: Type; length: number } {
    const byte = this.#byte();
    return { type: byte & 15, length: byte >> 4 === 15 ? readVarInt(this.reader) >>> 0 : byte >> 4 };
  }

  #skip(type: Type, depth: number): void {
    const { reader } = this;
    if (++this.#items > MAX_ITEMS)
      throw tooLarge("The Parquet file's metadata has over 1,000,000 items in one part.", "Ask for fewer columns.");
    if (depth > MAX_DEPTH) throw damaged("its metadata is nested too deeply");
    if (type === Type.Struct) this.skipStruct(undefined, depth);
    else if (type === Type.List) {
      const list = this.readListHeader();
      // In a list, a boolean takes a byte of its own.
      const element = list.type === Type.True || list.type === Type.False ? Type.Byte : list.type;
      for (let left = list.length; left > 0; left--) this.#skip(element, depth + 1);
    } else if (type === Type.Binary) {
      const length = readVarInt(reader) >>> 0;
      reader.offset += length;
    } else if (type >= Type.I16 && type <= Type.I64) {
      for (let length = 1; this.#byte() >= 0x80; length++)
        if (length === MAX_VARINT_BYTES) throw damaged("its metadata has an endless number");
    } else if (type === Type.Byte) reader.offset++;
    else if (type === Type.Double) reader.offset += 8;
    else if (type !== Type.True && type !== Type.False) throw damaged("its metadata is not in Parquet's form");
  }

  #byte(): number {
    return this.reader.view.getUint8(this.reader.offset++);
  }
}
