import type { SheetChoice } from "../survey/survey.ts";
import { quoteExample, shortList } from "../yaml-text.ts";
import type { Corrections, DraftSetting } from "./settings.ts";

/** The other keys describe how text is split into cells. */
const CSV_KEYS = ["header", "header_line", "skip_after_header", "comment", "footer", "embedded"];

/** Adapts the `csv` keys to the sheet that they were made from. Its name often changes, so it is given only if needed. */
export function sheetSettings(
  csv: readonly DraftSetting[],
  sheet: SheetChoice,
  { pinsSheet }: Corrections,
): DraftSetting[] {
  const settings = csv.filter(({ key }) => CSV_KEYS.includes(key));
  if (sheet.isGiven || pinsSheet) settings.push({ section: "xlsx", key: "sheet", value: sheet.name });
  return settings;
}

export function sheetDoubts({ name, isGiven, others }: SheetChoice): string[] {
  if (isGiven || others.length === 0) return [];
  const unread = shortList(others.map((other) => quoteExample(other)));
  return [`Is ${quoteExample(name)} the right sheet? Not loaded: ${unread}. To draft another, give --sheet.`];
}
