// `csv.escapes: backslash`: the escapes that MySQL, PostgreSQL and Redshift write in their dumps.
import { afterLineEnd, Byte, isLineEnd } from "../../bytes.ts";
import { replaceEach } from "../../long-text.ts";
import type { Cell } from "./cell.ts";

const CHARACTERS: Readonly<Record<string, string>> = {
  n: "\n",
  r: "\r",
  t: "\t",
  b: "\b",
  f: "\f",
  v: "\v",
  0: "\0",
  Z: "\x1a",
};

/** Returns the number of bytes at `at` that cannot end an unquoted cell because of a backslash, or 0. */
export function backslashSequenceLength(bytes: Buffer, at: number, isMultiline: boolean): number {
  if (bytes[at] === Byte.Backslash) return isLineEnd(bytes[at + 1]!) ? afterLineEnd(bytes, at + 1) - at : 2;
  // MySQL escapes only the LF of a CRLF in a value. A zero byte stands where the LF may not have arrived yet.
  const isInValue = isMultiline && bytes[at] === Byte.Cr && bytes[at + 1] === Byte.Backslash;
  return isInValue && (bytes[at + 2] === Byte.Lf || bytes[at + 2] === 0) ? 3 : 0;
}

/** Undoes the escapes in a cell's text. `quote` is the character that it is quoted with, which may also be doubled. */
export function readBackslashes(cell: Cell, quote: string | null): Cell {
  if ((quote === null ? /^[ \t]*\\N[ \t]*$/ : /^\\N$/).test(cell.text)) return { ...cell, isNull: true };
  let hasEscapedEdge = false;
  const sequences = quote === null ? /\\./gs : new RegExp(String.raw`\\.|${RegExp.escape(quote)}{2}`, "gs");
  const text = replaceEach(cell.text, sequences, (sequence, at) => {
    const character = sequence[0] === quote ? quote : (CHARACTERS[sequence[1]!] ?? sequence[1]!);
    hasEscapedEdge ||= (at === 0 || at + 2 === cell.text.length) && /[\t-\r ]/.test(character);
    return character;
  });
  return { ...cell, text, hasEscapedEdge };
}
