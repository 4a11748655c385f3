// A workbook stores dates, times and codes as numbers. Only a cell's number format says which it holds.
import { readXml } from "./xml.ts";

export interface NumberFormat {
  readonly kind: "number" | "percent" | "date" | "datetime" | "time" | "elapsed";
  readonly mask?: Mask;
  /** The decimal places that it always shows. */
  readonly places?: number;
  /** For a code with conditions, such as `[<=99999]00000;00000-0000`: the format of the section that shows a value. */
  readonly sectionFor?: (value: number) => NumberFormat;
}

/** A code that adds leading zeros, such as `00000-0000`. */
export interface Mask {
  /** A `0` or a `#` for each digit. */
  readonly placeholders: string;
  /** The texts before, between and after them. */
  readonly literals: readonly string[];
}

export const GENERAL: NumberFormat = { kind: "number" };

/** Excel takes no longer code. */
const MAX_CODE_LENGTH = 255;
const TOKENS = /"[^"]*"|[\\_*].|\[[^\]]*\]|general|standard|./gis;
const GENERAL_WORD = /^(?:general|standard)$/i;
const CONDITION = /^\[([<>=]{1,2}) *(-?[\d.]+)\]$/;

/** A workbook gives no code for these ids. Those from 27 to 36, and from 50, are for Asian locales. */
const BUILT_IN: readonly (readonly [code: string, ...ids: number[]])[] = [
  ["0.00", 2, 4, 7, 8, 39, 40, 43, 44],
  ["0%", 9, 10, 67, 68],
  ["d-m-y", 14, 15, 16, 17, 27, 28, 29, 30, 31, 36, 50, 51, 54, 57, 58, 71, 72, 73, 74, 81],
  ["d-m-y h:mm", 22, 77],
  ["h:mm", 18, 19, 20, 21, 32, 33, 34, 35, 45, 47, 52, 53, 55, 56, 75, 76, 78, 80],
  ["[h]:mm", 46, 79],
];

/** Reads the styles part. Returns a function that gives the format of a cell's style, if there is such a style. */
export async function readStyles(
  part: AsyncIterable<Uint8Array> | undefined,
): Promise<(style: number) => NumberFormat | undefined> {
  const codes = new Map(BUILT_IN.flatMap(([code, ...ids]) => ids.map((id) => [id, code])));
  const ids: number[] = [];
  if (part) {
    await readXml(part, {
      open(name, parent, { numFmtId = "0", formatCode = "" }) {
        if (name === "xf" && parent === "cellXfs") ids.push(Number(numFmtId));
        else if (name === "numFmt" && parent === "numFmts") codes.set(Number(numFmtId), formatCode);
      },
    });
  }
  if (ids.length === 0) ids.push(0);
  const formats = new Map<number, NumberFormat>();
  return (style) => {
    const id = ids[style];
    if (id === undefined) return undefined;
    if (!formats.has(id)) formats.set(id, parseNumberFormat(codes.get(id) ?? ""));
    return formats.get(id);
  };
}

function parseNumberFormat(code: string): NumberFormat {
  const sections: string[][] = [[]];
  for (const token of code.slice(0, MAX_CODE_LENGTH).match(TOKENS) ?? []) {
    if (token === ";") sections.push([]);
    else sections.at(-1)!.push(token);
  }
  // Without conditions, the first section is for positive numbers.
  if (!sections.flat().some((token) => CONDITION.test(token))) return parseSection(sections[0]!);
  // A section of only text, as in `[=0]"-";0%`, does not say what the number is.
  const choices = sections
    .filter((tokens) => tokens.some((token) => /^[0#?ydmhs]$/i.test(token) || GENERAL_WORD.test(token)))
    .map((tokens) => ({ applies: conditionOf(tokens), format: parseSection(tokens) }));
  const first = choices[0]?.format ?? GENERAL;
  return { ...first, sectionFor: (value) => choices.find(({ applies }) => applies(value))?.format ?? first };
}

function conditionOf(tokens: readonly string[]): (value: number) => boolean {
  const [, operator = "<=>", written = "0"] = tokens.map((token) => CONDITION.exec(token)).find(Boolean) ?? [];
  const bound = Number(written);
  return (value) => operator.includes(value < bound ? "<" : value > bound ? ">" : "=");
}

function parseSection(tokens: readonly string[]): NumberFormat {
  if (tokens.some((token) => /^\[(?:h+|m+|s+)\]$/i.test(token))) return { kind: "elapsed" };
  const symbols = tokens.filter((token) => token.length === 1).join("");
  // Libraries leave a unit unquoted, as in `0.00 USD`, whose letters are then no day and second.
  if (!/[0#?@]/.test(symbols.replace(/s[.,]0+/i, "s")) && !tokens.some((token) => GENERAL_WORD.test(token))) {
    const [hasDay, hasClock] = [/[yd]|mmm/i.test(symbols), /[hs]/i.test(symbols)];
    if (hasClock) return { kind: hasDay ? "datetime" : "time" };
    if (hasDay || /m/i.test(symbols)) return { kind: "date" };
  }
  if (symbols.includes("%")) return { kind: "percent" };
  // A slash beside `#` makes a fraction.
  if (/^[-/ ()#0]*$/.test(symbols) && /0.*[0#]/.test(symbols) && !/#\/|\/#/.test(symbols))
    return { kind: "number", mask: maskOf(tokens) };
  const places = /\.(0+)(?![0eE])/.exec(symbols)?.[1]!.length ?? 0;
  const zeros = /^#*(00+)\.[0#]*$/.exec(symbols)?.[1];
  return { kind: "number", places, ...(zeros && { mask: maskOf(zeros.split("")) }) };
}

function maskOf(tokens: readonly string[]): Mask {
  const isPlaceholder = (token: string): boolean => token === "0" || token === "#";
  const literals = [""];
  for (const token of tokens) {
    if (isPlaceholder(token)) literals.push("");
    // The others are colours, locales and padding.
    else if (!/^[[_*]/.test(token)) literals[literals.length - 1] += token.replace(/^"(.*)"$|^\\(.)/s, "$1$2");
  }
  return { placeholders: tokens.filter(isPlaceholder).join(""), literals };
}
