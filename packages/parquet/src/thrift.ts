// Reads and writes Parquet's metadata, with the structs that parquetjs generates from the format's Thrift definition.
// Only those structs are imported, because its index also loads its reader and the AWS SDK.
import thrift, { type Int64, type TProtocol, type TTransport } from "thrift";
import format from "@dsnp/parquetjs/dist/gen-nodejs/parquet_types.js";
import type * as Format from "@dsnp/parquetjs/dist/gen-nodejs/parquet_types.js";
import type { ByteWriter } from "./buffers.ts";

export { format, type Format };

const WRITE = Symbol.for("write");
const READ = Symbol.for("read");

/** The methods that the generated structs have, but that their type declarations leave out. */
interface Struct {
  [WRITE](protocol: TProtocol): void;
  [READ](protocol: TProtocol): void;
}

/** Thrift's compact protocol, but it writes numbers directly, where the library allocates a Buffer for each. */
class CompactWriter extends thrift.TCompactProtocol {
  readonly #out: ByteWriter;

  constructor(out: ByteWriter) {
    super(out as unknown as TTransport);
    this.#out = out;
  }

  override writeByte(value: number): void {
    this.#out.byte(value);
  }

  writeVarint32(value: number): void {
    this.#out.varint(value >>> 0);
  }

  override writeI64(value: number): void {
    this.#out.zigzag(value);
  }
}

/** Reads integers as plain numbers, which is many times faster than the library's Int64 objects. */
class CompactReader extends thrift.TCompactProtocol {
  readVarint32(): number {
    return this.#varint();
  }

  override readI64(): Int64 {
    const zigzag = this.#varint();
    return int64(zigzag % 2 === 0 ? zigzag / 2 : -(zigzag + 1) / 2);
  }

  #varint(): number {
    let value = 0;
    for (let scale = 1, byte = 128; byte & 128; scale *= 128) {
      byte = this.readByte();
      value += (byte & 127) * scale;
    }
    return value;
  }
}

/** Casts a count or an offset for a field that is declared as Int64. `writeStruct` accepts plain numbers there. */
export function int64(value: number): Int64 {
  return value as unknown as Int64;
}

export function writeStruct(out: ByteWriter, struct: object): void {
  (struct as Struct)[WRITE](new CompactWriter(out));
}

/** Makes a list element for a struct that is already encoded. `write` is called when its bytes are due. */
export function encodedStruct<T>(write: () => void): T {
  return { [WRITE]: write } as T;
}

export function openReader(bytes: Uint8Array): TProtocol {
  const buffer = Buffer.from(bytes.buffer, bytes.byteOffset, bytes.length);
  return new CompactReader(new thrift.TFramedTransport(buffer));
}

export function readStruct<T extends object>(reader: TProtocol, empty: T): T {
  (empty as Struct)[READ](reader);
  return empty;
}
