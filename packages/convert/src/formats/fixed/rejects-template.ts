// In a file of rejects each line is as it came, so that its positions hold, and its reasons follow it after a bar.
import { REASONS_FIELD } from "#contract";
import type { FixedWidthLayout } from "../../conversion.ts";
import type { RejectsTemplate } from "../format.ts";

const HEADER = new RegExp(String.raw`^${REASONS_FIELD} follows each record\. A whole one has (\d{1,7}) characters`);
const SEPARATOR = new RegExp(String.raw`\|?${REASONS_FIELD}: `);

/** Bad lines do not show the usual length, so the header states it. A line that is padded by bytes then stays bad. */
export function rejectsTemplate({ usualLength }: FixedWidthLayout): RejectsTemplate {
  return {
    start: `${REASONS_FIELD} follows each record. A whole one has ${usualLength} characters.\r\n`,
    record: (raw, reasons) => `${splitReasons(raw)[0]}|${REASONS_FIELD}: ${reasons.replace(/[\r\n]/g, " ")}\r\n`,
    reasonsIn: (raw) => splitReasons(raw)[1],
    end: "",
  };
}

/** Returns null unless the line is the header of a file of rejects. */
export function lengthInRejectsHeader(line: string): number | null {
  const found = HEADER.exec(line);
  return found && Number(found[1]);
}

/** A line that someone has added has no reasons. */
export function splitReasons(line: string): [record: string, reasons: string] {
  const found = SEPARATOR.exec(line);
  return found ? [line.slice(0, found.index), line.slice(found.index + found[0].length)] : [line, ""];
}
