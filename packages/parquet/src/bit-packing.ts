import type { ByteWriter } from "./buffers.ts";

export function bitWidth(maxValue: number): number {
  return 32 - Math.clz32(maxValue);
}

/** Writes a run in Parquet's hybrid of run-length encoding and bit-packing, of a value that has `width` bits. */
export function writeRun(out: ByteWriter, value: number, count: number, width: number): void {
  out.varint(2 * count);
  out.littleEndian(value, (width + 7) >> 3);
}
