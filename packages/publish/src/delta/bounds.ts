// Turns a footer's bounds into Delta's. A reader skips a file on their word, so a wrong one hides rows, and only under
// a WHERE. Each bound is exact or is rounded outward, and if either is in doubt the column gets neither.
import { isUtf8 } from "node:buffer";
import { formatScaled, type OutputType } from "#contract";
import type { FooterColumn } from "./footer.ts";

/** The least and the greatest value, each as JSON. */
type Bounds = [min: string, max: string];
type StoredBounds = { min: Buffer; max: Buffer }[];

/** Every reader loads the whole log, so longer text is cut. A SHA-256 in hex just fits. */
const MAX_TEXT_CHARACTERS = 64;
const MS_PER_DAY = 86_400_000n;
/** Readers disagree on how to write a year outside these. */
const FIRST_MS = Date.parse("0001-01-01T00:00:00.000Z");
const LAST_MS = Date.parse("9999-12-31T23:59:59.999Z");

export function columnBounds(type: OutputType, column: FooterColumn): Bounds | undefined {
  const chunks = column.chunks.filter(({ rows, nulls }) => rows > 0 && nulls !== rows);
  // Engines order NaN above every number, while a footer's bounds leave it out.
  if (chunks.length === 0 || chunks.some(({ min, max, hasNaN }) => !min || !max || hasNaN)) return undefined;
  const stored = chunks as StoredBounds;

  switch (type.kind) {
    case "string":
      return column.physicalType === "BYTE_ARRAY" ? textBounds(stored) : undefined;
    case "double":
      return column.physicalType === "DOUBLE" ? doubleBounds(stored) : undefined;
    // Delta's writers give no bounds for a boolean, so its readers may not expect any. JSON has no useful order.
    case "boolean":
    case "json":
      return undefined;
    default:
      return integerBounds(type, column, stored);
  }
}

function integerBounds(type: OutputType, column: FooterColumn, stored: StoredBounds): Bounds | undefined {
  const decode = INTEGER_DECODERS[column.physicalType ?? ""];
  const scale = type.kind === "decimal" ? type.scale : 0;
  if (!decode || column.scale !== scale || column.isMicroseconds !== (type.kind === "timestamp")) return undefined;
  const min = stored.map((chunk) => decode(chunk.min)).reduce((a, b) => (a < b ? a : b));
  const max = stored.map((chunk) => decode(chunk.max)).reduce((a, b) => (a > b ? a : b));

  if (type.kind === "date") return timeBounds(min * MS_PER_DAY, max * MS_PER_DAY, "yyyy-mm-dd".length);
  if (type.kind === "timestamp") return timeBounds(floorToMs(min), -floorToMs(-max));
  return [formatScaled(min, scale), formatScaled(max, scale)];
}

const INTEGER_DECODERS: Record<string, (bytes: Buffer) => bigint> = {
  INT32: (bytes) => BigInt(bytes.readInt32LE()),
  INT64: (bytes) => bytes.readBigInt64LE(),
  FIXED_LEN_BYTE_ARRAY: (bytes) => BigInt.asIntN(8 * bytes.length, BigInt(`0x${bytes.toString("hex")}`)),
};

function floorToMs(microseconds: bigint): bigint {
  return microseconds / 1000n - (microseconds % 1000n < 0n ? 1n : 0n);
}

function timeBounds(minMs: bigint, maxMs: bigint, length?: number): Bounds | undefined {
  if (minMs < FIRST_MS || maxMs > LAST_MS) return undefined;
  const format = (ms: bigint): string => JSON.stringify(new Date(Number(ms)).toISOString().slice(0, length));
  return [format(minMs), format(maxMs)];
}

function doubleBounds(stored: StoredBounds): Bounds | undefined {
  const min = stored.reduce((least, chunk) => Math.min(least, chunk.min.readDoubleLE()), Infinity);
  const max = stored.reduce((greatest, chunk) => Math.max(greatest, chunk.max.readDoubleLE()), -Infinity);
  if (!Number.isFinite(min) || !Number.isFinite(max)) return undefined;
  // Some engines order -0 below 0, and a footer's zero may stand for either.
  return [min === 0 ? "-0.0" : String(min), max === 0 ? "0.0" : String(max)];
}

/** Text is ordered by its UTF-8 bytes, which is the order of its code points. */
function textBounds(stored: StoredBounds): Bounds | undefined {
  const min = stored.map((chunk) => chunk.min).reduce((a, b) => (a.compare(b) < 0 ? a : b));
  const max = stored.map((chunk) => chunk.max).reduce((a, b) => (a.compare(b) > 0 ? a : b));
  if (!isUtf8(min) || !isUtf8(max)) return undefined;
  const lower = Array.from(min.toString()).slice(0, MAX_TEXT_CHARACTERS).join("");
  const upper = cutUpward(Array.from(max.toString()));
  return upper === undefined ? undefined : [JSON.stringify(lower), JSON.stringify(upper)];
}

/** Shortens a text to one that sorts after it, by raising the last character that is kept. */
function cutUpward(characters: string[]): string | undefined {
  if (characters.length <= MAX_TEXT_CHARACTERS) return characters.join("");
  const last = characters.slice(0, MAX_TEXT_CHARACTERS).findLastIndex((character) => character !== "\u{10ffff}");
  if (last < 0) return undefined;
  const raised = characters[last]!.codePointAt(0)! + 1;
  // The code points of surrogates are not characters.
  return characters.slice(0, last).join("") + String.fromCodePoint(raised === 0xd800 ? 0xe000 : raised);
}
