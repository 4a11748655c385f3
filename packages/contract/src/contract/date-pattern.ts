import { refuse } from "../usage-error.ts";

type DayField = "year" | "month" | "day" | "weekday";
type TimeField = "hour" | "hour12" | "minute" | "second" | "fraction" | "meridiem" | "offset" | "zone";
type DateTimeField = DayField | TimeField;

/** `width` is how many times the letter is repeated. A month of width 3 or 4 is an English name. */
export type DateToken =
  { readonly field: "literal"; readonly text: string } | { readonly field: DateTimeField; readonly width: number };

const LETTERS: Readonly<Record<string, { field: DateTimeField; widths: readonly number[] }>> = {
  y: { field: "year", widths: [1, 2, 4] },
  u: { field: "year", widths: [1, 2, 4] },
  M: { field: "month", widths: [1, 2, 3, 4] },
  d: { field: "day", widths: [1, 2] },
  E: { field: "weekday", widths: [1, 2, 3, 4] },
  H: { field: "hour", widths: [1, 2] },
  h: { field: "hour12", widths: [1, 2] },
  m: { field: "minute", widths: [1, 2] },
  s: { field: "second", widths: [1, 2] },
  S: { field: "fraction", widths: [1, 2, 3, 4, 5, 6, 7, 8, 9] },
  a: { field: "meridiem", widths: [1, 2, 3] },
  X: { field: "offset", widths: [1, 2, 3] },
  x: { field: "offset", widths: [1, 2, 3] },
  Z: { field: "offset", widths: [1, 2, 3, 5] },
  z: { field: "zone", widths: [1, 2, 3] },
};

const COMMON_MISTAKES: Readonly<Record<string, string>> = {
  Y: "Y is the week-based year, which is wrong around New Year: write yyyy",
  D: "D is the day of the year: write dd for the day of the month",
  T: "put a literal T in single quotes: yyyy-MM-dd'T'HH:mm:ss",
  A: "write a for AM or PM",
  f: "write S for each digit of a fraction of a second",
};

/** The formats that have a name instead of a pattern, and whether each has a time of day. Null if it may or may not. */
const NAMED_FORMATS: ReadonlyMap<string, boolean | null> = new Map([
  ["iso", null],
  ["excel_serial", null],
  ["epoch_seconds", true],
  ["epoch_millis", true],
  ["epoch_micros", true],
]);

/** Splits a Unicode date pattern into tokens. Throws a UsageError if it is invalid, incomplete or ambiguous. */
export function parseDatePattern(pattern: string): DateToken[] {
  if (/%[A-Za-z]/.test(pattern)) refuse("write a Unicode pattern such as dd/MM/yyyy HH:mm, not % codes");
  if (/^(epoch|unix)/i.test(pattern)) refuse("for Unix time, write epoch_seconds, epoch_millis or epoch_micros");
  if (/^(excel|serial)/i.test(pattern)) refuse("for a spreadsheet's day numbers, write excel_serial");
  if (/^(iso|rfc)/i.test(pattern)) refuse("for ISO 8601, write iso or leave format out");
  const tokens: DateToken[] = [];
  for (const [piece, quoted, letter] of pattern.matchAll(/''|'((?:[^']|'')+)'|([A-Za-z])\2*|./gs)) {
    if (piece === "'") refuse("a single quote is never closed; write '' for the character itself");
    if (letter !== undefined) {
      tokens.push(fieldToken(letter, piece.length));
      continue;
    }
    const text = (quoted ?? piece).replaceAll("''", "'");
    const last = tokens.at(-1);
    if (last?.field === "literal") tokens[tokens.length - 1] = { field: "literal", text: last.text + text };
    else tokens.push({ field: "literal", text });
  }
  const error = findFieldError(tokens) ?? findWidthError(tokens);
  return error === null ? tokens : refuse(error);
}

/** Whether a format includes a time of day or a zone. It is null if the format suits dates and timestamps alike. */
export function timeInFormat(format: string): boolean | null {
  const named = NAMED_FORMATS.get(format);
  return named === undefined ? hasField(format, "hour", "hour12", "offset", "zone") : named;
}

/** Whether a format's only clue to its offset from UTC is a zone's abbreviation. */
export function reliesOnAbbreviation(format: string): boolean {
  return !NAMED_FORMATS.has(format) && hasField(format, "zone") && !hasField(format, "offset");
}

function hasField(pattern: string, ...fields: DateToken["field"][]): boolean {
  return parseDatePattern(pattern).some(({ field }) => fields.includes(field));
}

function fieldToken(letter: string, width: number): DateToken {
  const definition = LETTERS[letter];
  if (definition === undefined) {
    const letters = Object.keys(LETTERS).join(" ");
    refuse(COMMON_MISTAKES[letter] ?? `${letter} is not a pattern letter (${letters}): put text in single quotes`);
  }
  if (!definition.widths.includes(width)) {
    const choices = definition.widths.map((count) => letter.repeat(count)).join(", ");
    refuse(`${letter.repeat(width)} is not a field: the choices are ${choices}`);
  }
  return { field: definition.field, width };
}

function findFieldError(tokens: readonly DateToken[]): string | null {
  const fields = tokens.flatMap(({ field }) => (field === "literal" ? [] : [field === "hour12" ? "hour" : field]));
  const has = (field: DateTimeField): boolean => tokens.some((token) => token.field === field);
  const repeated = fields.find((field, index) => fields.indexOf(field) !== index);
  if (has("minute") && !has("month")) return "mm is the minute: write MM for the month";
  if (repeated === "month" && !has("minute")) return "MM is the month: write mm for the minute";
  if (repeated !== undefined) return `the ${repeated} comes twice`;
  if (!has("year") || !has("month") || !has("day")) return "a pattern needs a year (yyyy), a month (MM) and a day (dd)";
  if (has("hour12") && !has("meridiem")) return "h counts to 12: add a for AM or PM, or write HH for 24 hours";
  if (has("meridiem") && !has("hour12")) return "a (AM or PM) goes with h, the hour that counts to 12";
  if (has("fraction") && !has("second")) return "S is a fraction of a second: write ss for the second";
  if (has("second") && !has("minute")) return "a second (ss) needs its minute (mm)";
  if (has("minute") && !fields.includes("hour")) return "a minute (mm) needs its hour (HH)";
  return null;
}

/** Adjacent numbers need fixed widths: under `Mdyyyy`, 1112026 is both 11 January and 1 November. */
function findWidthError(tokens: readonly DateToken[]): string | null {
  const isAmbiguous = tokens.some((token, index) => {
    const hasVariableWidth = isNumeric(token) && token.width === 1 && token.field !== "fraction";
    return hasVariableWidth && (isNumeric(tokens[index - 1]) || isNumeric(tokens[index + 1]));
  });
  return isAmbiguous ? "numbers with nothing between them need their full widths, as in yyyyMMdd" : null;
}

function isNumeric(token: DateToken | undefined): token is Extract<DateToken, { width: number }> {
  if (token === undefined || token.field === "literal") return false;
  return token.field === "month" ? token.width <= 2 : !["weekday", "meridiem", "offset", "zone"].includes(token.field);
}
