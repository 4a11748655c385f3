// Exporters write `="00123"`, a formula, to stop a spreadsheet from reading a text as a number.
import { RecordError } from "../errors.ts";
import { countOf, replaceEach } from "../long-text.ts";

export const WRAPPED_FOR_EXCEL = new RecordError(
  "bad_value",
  'The value is wrapped for a spreadsheet, as in ="00123". Set excel_text to true.',
  "column.excel_text",
);

/** Returns the text that such a formula stands for, or null for any other text, such as `="a"&"b"`. */
export function unwrapExcelText(text: string): string | null {
  if (text.length < 3 || !text.startsWith('="') || !text.endsWith('"')) return null;
  const inner = text.slice(2, -1);
  return countOf(inner, '"') > 2 * countOf(inner, '""') ? null : replaceEach(inner, /""/g, () => '"');
}
