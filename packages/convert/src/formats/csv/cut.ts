import type { CsvOptions } from "#contract";
import { Byte, isLineEnd } from "../../bytes.ts";

/** A quoted cell that opens further back than this is not noticed. */
const MAX_LOOK_BACK_BYTES = 256 * 1024;

/**
 * Moves a cut back from the start of a line to the start of its row, if the line seems to be inside a quoted cell. Only
 * a read from the file's start could be sure. A wrong guess costs time, since two segments must then be read again.
 */
export function outsideQuotes(text: Buffer, lineStart: number, delimiter: string, { quote }: CsvOptions): number {
  if (quote === null) return lineStart;
  const [mark, marks] = [quote.charCodeAt(0), Buffer.from(delimiter)];
  const earliest = Math.max(0, lineStart - MAX_LOOK_BACK_BYTES);
  const endsCell = (byte: number): boolean => isLineEnd(byte) || marks.includes(byte);
  let cut = lineStart;
  for (let at = cut; ; ) {
    const last = earliest + text.subarray(earliest, at).lastIndexOf(mark);
    if (last < earliest) return cut;
    for (at = last; text[at - 1] === mark; ) at--;
    const before = text[at - 1] ?? Byte.Lf;
    // Doubled and escaped quotes neither open nor close a cell.
    if ((last - at) % 2 === 1 || before === Byte.Backslash) continue;
    const opens = marks.includes(before) || (isLineEnd(before) && !endsCell(text[last + 1]!));
    if (!opens) return cut;
    at = cut = text.lastIndexOf(Byte.Lf, at) + 1;
  }
}
