// How a CSV file is written, and the signs by which a row may be blank or a second header.

import { byteAt, isBlank, isDigit } from "./bytes";
import { Byte } from "./codes";
import { ShapePlan } from "./plan";

const FINGERPRINT_LENGTH = 8;
export const NAME_FILTER_BYTES = 1 << 13;

@unmanaged
export class CsvDialect {
  /** The address of an array with each cell's shape. The shape is null if the cell must be empty. */
  cells: usize = 0;
  width: i32 = 0;
  /** For rows with variants, the address of their dialects. This one is then the probe that chooses among them. */
  variants: usize = 0;
  delimiter: usize = 0;
  delimiterLength: usize = 0;
  /** Each of these is a byte, or -1 if the file has none. */
  quote: i32 = -1;
  escape: i32 = -1;
  comment: i32 = -1;
  /** Whether a backslash escapes any character, in quotes or out of them. It is then `escape`. */
  backslashes: bool = false;
  multiline: bool = true;
  /** A row that spans lines is deferred if it has this many delimiters, counting those in quotes. */
  foldedDelimiters: i32 = 0;
  /** The shape of a cell past the last column, which feeds nothing. Null if a row with such cells is deferred. */
  surplus: ShapePlan | null = null;
  /** A bit set of the fingerprints of possible header names, and how many leading cells are checked against it. */
  nameFilter: usize = 0;
  cellsToCheck: i32 = 0;
  /** The most rows in a block, and the address of their slots. */
  blockRows: i32 = 0;
  slots: usize = 0;
}

/** Hashes the first few ASCII letters and digits in lower case, so that all spellings of a name hash alike. */
export function fingerprint(start: usize, end: usize): u32 {
  let hash: u32 = 0;
  for (let at = start, taken = 0; at < end && taken < FINGERPRINT_LENGTH; at++) {
    const lower = byteAt(at) | Byte.Lower;
    if (!isDigit(byteAt(at)) && u32(lower - Byte.A) > u32(Byte.Z - Byte.A)) continue;
    hash = (hash + lower) * 0x9e3779b1;
    taken++;
  }
  return hash >> 16;
}

export function mayBeHeaderName(dialect: CsvDialect, start: usize, end: usize): bool {
  if (start === end) return false;
  const hash = fingerprint(start, end);
  return ((byteAt(dialect.nameFilter + (hash >> 3)) >> (hash & 7)) & 1) !== 0;
}

/** Whether a cell's first character after any blanks is certainly not white space, so that its row is not blank. */
export function startsWithContent(start: usize, end: usize): bool {
  let at = start;
  while (at < end && isBlank(byteAt(at))) at++;
  const first = byteAt(at);
  // Unicode's other spaces, and the byte-order mark, start with one of these bytes.
  return at < end && first > Byte.Space && first !== 0xc2 && u32(first - 0xe1) > 2 && first !== 0xef;
}
