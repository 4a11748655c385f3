// A cut at the start of a line may be inside a cell. Only a read from the file's start could be sure, so this guesses.
// A wrong guess costs time, since two segments must then be read again.
import type { CsvOptions } from "#contract";
import { Byte, isBlank, isLineEnd } from "../../bytes.ts";

/** A quoted cell that opens further back than this is not noticed. */
const MAX_LOOK_BACK_BYTES = 256 * 1024;

/** Moves a cut back from the start of a line to the start of its row. */
export function findRowStart(text: Buffer, lineStart: number, delimiter: string, options: CsvOptions): number {
  const startOfLine = (at: number): number =>
    options.escapes === "backslash" ? afterUnescapedLineEnd(text, at) : afterLastLf(text, at);
  let cut = options.escapes === "backslash" ? startOfLine(lineStart) : lineStart;
  if (options.quote === null) return cut;
  const [quote, delimiterBytes] = [options.quote.charCodeAt(0), Buffer.from(delimiter)];
  const earliest = Math.max(0, lineStart - MAX_LOOK_BACK_BYTES);
  const endsCell = (byte: number): boolean => isLineEnd(byte) || delimiterBytes.includes(byte);
  for (let at = cut; ; ) {
    const last = earliest + text.subarray(earliest, at).lastIndexOf(quote);
    if (last < earliest) return cut;
    for (at = last; text[at - 1] === quote; ) at--;
    // Doubled and escaped quotes neither open nor close a cell.
    if ((last - at) % 2 === 1 || text[at - 1] === Byte.Backslash) continue;
    while (isBlank(text[at - 1]!) && !endsCell(text[at - 1]!)) at--;
    const before = text[at - 1] ?? Byte.Lf;
    const opens = delimiterBytes.includes(before) || (isLineEnd(before) && !endsCell(text[last + 1]!));
    if (!opens) return cut;
    at = cut = startOfLine(at);
  }
}

function afterLastLf(text: Buffer, end: number): number {
  return text.subarray(0, end).lastIndexOf(Byte.Lf) + 1;
}

/** In a database's dump, a line end that is part of a value has an odd number of backslashes before it. */
function afterUnescapedLineEnd(text: Buffer, end: number): number {
  for (let start = afterLastLf(text, end); start > 0; start = afterLastLf(text, start - 1)) {
    let isEscaped = false;
    for (let at = start - (text[start - 2] === Byte.Cr ? 3 : 2); text[at] === Byte.Backslash; at--)
      isEscaped = !isEscaped;
    if (!isEscaped) return start;
  }
  return 0;
}
