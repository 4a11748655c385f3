// A workbook stores dates, times and codes as numbers. Only a cell's number format says which it holds.
import { readXml } from "./xml.ts";

export interface NumberFormat {
  readonly kind: "number" | "percent" | "date" | "datetime" | "time" | "elapsed";
  /** For a code such as `00000-0000`: how many zeros it has, and the texts before, between and after them. */
  readonly mask?: { readonly digits: number; readonly literals: readonly string[] };
  /** The decimal places that it always shows. */
  readonly places?: number;
}

export const GENERAL: NumberFormat = { kind: "number" };

/** Excel takes no longer code. */
const MAX_CODE_LENGTH = 255;
const TOKENS = /"[^"]*"|[\\_*].|\[[^\]]*\]|general|./gis;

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

export function parseNumberFormat(code: string): NumberFormat {
  const all: string[] = code.slice(0, MAX_CODE_LENGTH).match(TOKENS) ?? [];
  // The first section is for positive numbers.
  const tokens = all.includes(";") ? all.slice(0, all.indexOf(";")) : all;
  if (tokens.some((token) => /^\[(?:h+|m+|s+)\]$/i.test(token))) return { kind: "elapsed" };
  const symbols = tokens.filter((token) => token.length === 1).join("");
  // Libraries leave a unit unquoted, as in `0.00 USD`, whose letters are then no day and second.
  if (!/[0#?@]/.test(symbols.replace(/s[.,]0+/i, "s")) && !tokens.some((token) => /^general$/i.test(token))) {
    const [hasDay, hasClock] = [/[yd]|mmm/i.test(symbols), /[hs]/i.test(symbols)];
    if (hasClock) return { kind: hasDay ? "datetime" : "time" };
    if (hasDay || /m/i.test(symbols)) return { kind: "date" };
  }
  if (symbols.includes("%")) return { kind: "percent" };
  if (/^[-/ ()]*0[-/ ()]*0[-0/ ()]*$/.test(symbols)) return { kind: "number", mask: maskOf(tokens) };
  const places = /\.(0+)(?![0eE])/.exec(symbols)?.[1]!.length;
  return places ? { kind: "number", places } : GENERAL;
}

function maskOf(tokens: readonly string[]): NonNullable<NumberFormat["mask"]> {
  const literals = [""];
  for (const token of tokens) {
    if (token === "0") literals.push("");
    // The others are colours, locales and padding.
    else if (!/^[[_*]/.test(token)) literals[literals.length - 1] += token.replace(/^"(.*)"$|^\\(.)/s, "$1$2");
  }
  return { digits: literals.length - 1, literals };
}
