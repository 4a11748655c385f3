// In a file of rejects each line is as it came, so that its positions hold, and its reasons follow it after a tab.
import { REASONS_FIELD } from "#contract";
import type { RejectsTemplate } from "../format.ts";

export const REJECTS_HEADER = `${REASONS_FIELD} follows each record. Fix the text before it, and leave the rest.`;
/** An editor may turn the tab into spaces. */
const SEPARATOR = new RegExp(`[\t ]?${REASONS_FIELD}: `);

export const rejectsTemplate: RejectsTemplate = {
  start: `${REJECTS_HEADER}\r\n`,
  record: (raw, reasons) => `${splitReasons(raw)[0]}\t${REASONS_FIELD}: ${reasons.replace(/[\r\n]/g, " ")}\r\n`,
  reasonsIn: (raw) => splitReasons(raw)[1],
  end: "",
};

/** A line that someone has added has no reasons. */
export function splitReasons(line: string): [record: string, reasons: string] {
  const found = SEPARATOR.exec(line);
  return found ? [line.slice(0, found.index), line.slice(found.index + found[0].length)] : [line, ""];
}

export function isRejectsLine(line: string): boolean {
  return line.startsWith(REJECTS_HEADER) || SEPARATOR.test(line);
}
