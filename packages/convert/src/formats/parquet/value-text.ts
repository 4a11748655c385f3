// Writes each type's values as JSON that says exactly the same: numbers in full, and dates and times in ISO 8601.
import { isUtf8 } from "node:buffer";
import { Byte } from "../../bytes.ts";
import type { Values } from "./encodings.ts";
import { floatText } from "./float-text.ts";
import { isJson, type JsonText } from "./json-text.ts";
import { writeDate, writeInt96, writeTime, writeTimestamp } from "./time-text.ts";
import type { Leaf } from "./schema.ts";

/** Writes the value that lies from `start` to `end` in `values`. */
export type ValueWriter = (out: JsonText, values: Values, start: number, end: number) => void;

/** An integer whose high word is within this is safe as a JavaScript number. */
const SAFE_HIGH_WORD = 2 ** 21 - 1;
/** No decimal type is wider, and the time to write out a number grows faster than its length. */
const MAX_DECIMAL_BYTES = 64;

/** With `embedsJson`, a value of the JSON type is written as it is, and otherwise as a string. */
export function valueWriter({ type, element }: Leaf, embedsJson: boolean): ValueWriter {
  switch (type.name) {
    case "boolean":
      return (out, { bytes }, start) => out.ascii(bytes[start] ? "true" : "false");
    case "integer":
      return (out, { view }, start, end) => writeScaled(out, readInteger(view, start, end, type.isSigned), 0);
    case "decimal":
      if (element.type === "INT32" || element.type === "INT64")
        return (out, { view }, start, end) => writeScaled(out, readInteger(view, start, end, true), type.scale);
      return (out, { bytes }, start, end) => {
        if (end === start || end - start > MAX_DECIMAL_BYTES) out.opaque(bytes, start, end);
        else writeScaled(out, readBigEndian(bytes, start, end), type.scale);
      };
    case "float":
      return (out, { view }, start) => {
        const { bits } = type;
        const value =
          bits === 64
            ? view.getFloat64(start, true)
            : bits === 32
              ? view.getFloat32(start, true)
              : view.getFloat16(start, true);
        out.ascii(Number.isFinite(value) ? floatText(value, bits) : `"${value}"`);
      };
    case "date":
      return (out, { view }, start) => writeDate(out, view.getInt32(start, true));
    case "time":
      return (out, { view }, start, end) => writeTime(out, readInteger(view, start, end, true), type.places);
    case "timestamp":
      return (out, { view }, start, end) =>
        writeTimestamp(out, readInteger(view, start, end, true), type.places, type.isUtc);
    case "int96":
      return (out, { view }, start) =>
        writeInt96(out, view.getInt32(start + 8, true), readInteger(view, start, start + 8, true));
    case "uuid":
      return (out, { bytes }, start, end) =>
        out.ascii(bytes.toString("hex", start, end).replace(/(.{8})(.{4})(.{4})(.{4})(.*)/, '"$1-$2-$3-$4-$5"'));
    case "interval":
      return (out, { view }, start) => {
        const [months, days, millis] = [0, 4, 8].map((at) => view.getUint32(start + at, true));
        out.ascii(`"P${months}M${days}DT${millis! / 1000}S"`);
      };
    case "opaque":
      return (out, { bytes }, start, end) => out.opaque(bytes, start, end);
    case "json":
    case "text":
      if (type.name === "json" && embedsJson) return writeJson;
      return (out, { bytes }, start, end) => out.string(bytes, start, end);
  }
}

/** Reads four or eight bytes. The result is a number if that is exact, since a bigint is many times slower. */
function readInteger(view: DataView, start: number, end: number, isSigned: boolean): number | bigint {
  if (end - start === 4) return isSigned ? view.getInt32(start, true) : view.getUint32(start, true);
  const high = isSigned ? view.getInt32(start + 4, true) : view.getUint32(start + 4, true);
  if (Math.abs(high) < SAFE_HIGH_WORD) return high * 2 ** 32 + view.getUint32(start, true);
  return isSigned ? view.getBigInt64(start, true) : view.getBigUint64(start, true);
}

function readBigEndian(bytes: Buffer, start: number, end: number): number | bigint {
  let value = bytes.readInt8(start);
  for (let at = start + 1; at < end; at++) value = value * 256 + bytes[at]!;
  if (Math.abs(value) < 2 ** 52) return value;
  return BigInt.asIntN(8 * (end - start), BigInt(`0x${bytes.toString("hex", start, end)}`));
}

/** Writes `value` times 10^-scale. */
function writeScaled(out: JsonText, value: number | bigint, scale: number): void {
  if (value < 0) out.byte(Byte.Minus);
  if (typeof value === "number") out.digits(Math.abs(value), scale + 1);
  else out.ascii(String(value < 0n ? -value : value).padStart(scale + 1, "0"));
  if (scale === 0) return;
  out.byte(0);
  const { bytes, length } = out;
  for (let at = length - 1; at >= length - scale; at--) bytes[at] = bytes[at - 1]!;
  bytes[length - scale - 1] = Byte.Dot;
}

/** The text joins a line of JSON, which it must not be able to end or extend. */
function writeJson(out: JsonText, { bytes }: Values, start: number, end: number): void {
  const text = bytes.toString("utf8", start, end);
  if (isUtf8(bytes.subarray(start, end)) && isJson(text)) out.utf8(text.replace(/[\r\n]/g, " "));
  else out.opaque(bytes, start, end);
}
