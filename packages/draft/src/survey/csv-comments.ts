// Finds column names among the comments at the top of a CSV file.
import { isTyped } from "./cell-kinds.ts";
import type { HeadRow, SplitHead } from "./csv-delimiter.ts";

const FIELDS_LABEL = /^#+\s*(?:fields|columns)\b:?\s*/i;

/** Whether the last comment is an ordinary header whose first name starts with `#`. */
export function isHeaderComment(
  comment: HeadRow | undefined,
  next: HeadRow | undefined,
  isNextRecord: boolean,
  isNextHeader: boolean,
): boolean {
  if (comment === undefined || comment.cells.length !== next?.cells.length || comment.cells.length < 2) return false;
  if (FIELDS_LABEL.test(comment.raw) || comment.cells.some(isTyped) || /, /.test(comment.raw)) return false;
  return isNextRecord || (!comment.raw.startsWith("# ") && !isNextHeader);
}

/** The names in the last comment that has one for each cell, as in `#Fields: date time`. One with that label wins. */
export function namesInComments(
  { comments, delimiter }: SplitHead,
  row: readonly string[],
  isRecord: boolean,
): string[] | null {
  const namesIn = ({ raw }: HeadRow): string[][] => {
    const text = raw.replace(FIELDS_LABEL, "").replace(/^#+/, "").trim();
    // Without the label, the words of any remark would pass for names.
    const separators = FIELDS_LABEL.test(raw) ? [delimiter, /\s+/, ","] : [delimiter === " " ? /\s+/ : delimiter, ","];
    const splits = separators.map((separator) => text.split(separator).map((name) => name.trim()));
    return splits.filter((names) => names.length === row.length && !names.some(isTyped) && names.join() !== row.join());
  };
  const labelled = comments.filter(({ raw }) => FIELDS_LABEL.test(raw));
  return [...(isRecord ? comments : []), ...labelled].flatMap(namesIn).at(-1) ?? null;
}
