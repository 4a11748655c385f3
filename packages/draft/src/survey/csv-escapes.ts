// Tells a database dump, whose backslashes are escapes, from a file whose backslashes are text, as in `C:\new`.
import { holdsByte, readText, type Sample } from "../sample.ts";

/** `possible` means that every backslash could be an escape, and that none has to be. */
export type Backslashes = "escapes" | "possible" | "text";

/** A backslash and what follows it, or the start of a Windows path, whose backslash no dump would leave single. */
const SEQUENCE = /(?<![\p{L}\d])[A-Za-z]:\\(?![\\n])|\\[^]/gu;
const BETWEEN_CELLS = /[,;|\p{Cc}]/u;

export async function judgeBackslashes(samples: readonly Sample[], encoding: string): Promise<Backslashes> {
  let [isCertain, isPossible] = [false, false];
  for (const sample of samples) {
    // Every encoding writes a backslash with this byte.
    if (!(await holdsByte(sample, 0x5c))) continue;
    for await (const lines of readLines(sample, encoding)) {
      if (!lines.includes("\\")) continue;
      for (const { 0: sequence, index } of lines.matchAll(SEQUENCE)) {
        const [before = "\n", escaped = "", after = "\n"] = [lines[index - 1], sequence[1], lines[index + 2]];
        if (sequence === "\\N" && BETWEEN_CELLS.test(before) && BETWEEN_CELLS.test(after)) isCertain = true;
        else if (sequence.length > 2 || !/[nrtbfv0Z\\"',;|\p{Cc}]/u.test(escaped)) return "text";
        else if (escaped === "\\" && before === ":" && !lines.includes('"')) isCertain = true;
        else isPossible ||= escaped !== '"';
      }
    }
  }
  return isCertain ? "escapes" : isPossible ? "possible" : "text";
}

/** Yields text that ends at a line's end, unless the line is very long. */
async function* readLines(sample: Sample, encoding: string): AsyncGenerator<string> {
  let rest = "";
  for await (const piece of readText(sample, encoding)) {
    const end = piece.lastIndexOf("\n") + 1 || (rest.length > 1e6 ? piece.length : 0);
    if (end > 0) yield rest + piece.slice(0, end);
    rest = end > 0 ? piece.slice(end) : rest + piece;
  }
  yield rest;
}
