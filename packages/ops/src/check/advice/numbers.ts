// Proposes how to read the values that a column of numbers refused.
import { Decimal } from "decimal.js";
import type { Column } from "#contract";
import { NotationStats, splitNotation } from "#draft";
import type { Keys } from "./edit.ts";
import { type ColumnProposal, joinCautions, oneOrList, type Tiers, valueReader } from "./proposal.ts";

type Marks = Pick<Column, "decimalMark" | "thousands">;

const MAX_PRECISION = 38;
/** For each decimal mark, the ways to group thousands, simplest first. */
const THOUSANDS = { ".": [null, ",", " ", "'", "’"], ",": [null, ".", " "] } as const;

/** A hundredth of the currency, beside which a column's bare numbers would be whole ones. */
const SUBUNIT = "¢";

export function isNumeric({ type }: Column): boolean {
  return ["int32", "int64", "decimal", "double"].includes(type);
}

export const SHORTENED: ColumnProposal = {
  keys: { exponents: true },
  isLossy: true,
  caution: "Take this only if those digits really are zeros. If it is an id, they are lost: ask for the file again.",
};

/** For text that is not a number as the column writes them, or is not a whole one. `hasBare` if others loaded. */
export function proposeNotation(column: Column, values: readonly string[], hasBare: boolean): Tiers<ColumnProposal> {
  const { keys, bare } = findNotation(column, values);
  const fits = (marks: Marks): number => readNumbers({ ...column, ...marks }, bare).length;
  const own = fits(column);
  const [unit] = column.units.length === 0 ? [keys["unit"] ?? []].flat() : [];
  const cautions = [
    unit === "%" && "The % is dropped, so 45% loads as 45 and not 0.45.",
    typeof unit === "string" && hasBare && `Take this only if the values that have no unit are in ${unit} too.`,
  ];
  const caution = joinCautions(cautions);
  const withOwnMarks = Object.values(keys).some(Boolean) ? [{ keys, caution }] : [];
  const best = (Object.keys(THOUSANDS) as (keyof typeof THOUSANDS)[]).map((decimalMark) =>
    THOUSANDS[decimalMark]
      .map((thousands) => ({ decimalMark, thousands, count: fits({ decimalMark, thousands }) }))
      .reduce((simplest, other) => (other.count > simplest.count ? other : simplest)),
  );
  const most = Math.max(...best.map(({ count }) => count));
  if (most <= own) return [withOwnMarks, widerType(column, bare).map((wider) => ({ keys: wider }))];
  const withOtherMarks = best
    .filter(({ count }) => count === most)
    .map((marks) => ({ keys: { ...keys, ...markKeys(column, marks) }, caution, mayCorrect: true }));
  return [withOtherMarks, withOwnMarks];
}

/** For `1.250`, which is read in both ways. */
export function proposeMarks(): Tiers<ColumnProposal> {
  return [[{ decimal_mark: "." }, { thousands: "." }].map((keys) => ({ keys, mayCorrect: true }))];
}

/** For a number with more digits than the column holds, on either side of the mark. */
export function proposeWiderType(column: Column, values: readonly string[]): ColumnProposal[] {
  return widerType(column, values).map((keys) => ({ keys }));
}

/** Whole numbers that are too large for a decimal may be cents. Mainframes pad those with zeros. */
export function proposeImpliedDecimals(column: Column, values: readonly string[]): ColumnProposal[] {
  if (column.scale === 0 || column.impliedDecimals > 0 || !values.every((text) => /^[+-]?\d+-?$/.test(text))) return [];
  const mayCorrect = values.some((text) => /^[+-]?0\d/.test(text));
  const caution = "Take this only if the file leaves out the decimal mark.";
  return [{ keys: { implied_decimals: column.scale }, mayCorrect, caution }];
}

/** A column has one unit, or its numbers could not be compared. Values in any other stay bad. */
function findNotation(column: Column, values: readonly string[]): { keys: Keys; bare: string[] } {
  const notated = values.map((text) => splitNotation(text) ?? { number: text, unit: "", negative: null });
  const byUnit = Map.groupBy(notated, ({ unit }) => unit);
  const units = new Set(column.units);
  for (const [unit] of [...byUnit].sort(([, a], [, b]) => b.length - a.length)) {
    const stats = new NotationStats();
    for (const spelling of [...units, unit]) stats.units.add(spelling);
    if (unit !== "" && unit !== SUBUNIT && !stats.hasMixedUnits) units.add(unit);
  }
  const usable = notated.filter(({ unit }) => unit === "" || units.has(unit));
  const negatives = new Set([...column.negative, ...usable.flatMap(({ negative }) => negative ?? [])]);
  const keys = {
    unit: units.size > column.units.length ? oneOrList(units) : undefined,
    negative: negatives.size > column.negative.length ? oneOrList(negatives) : undefined,
  };
  return { keys, bare: usable.map(({ number }) => number) };
}

function markKeys(column: Column, { decimalMark, thousands }: Marks): Keys {
  const isImplied = thousands === "." || thousands === ",";
  const isSame = decimalMark === (column.decimalMark ?? ".");
  // A mark that the column has, perhaps from the defaults, must be overridden even where the separator implies it.
  const needsMark = !isSame && (!isImplied || column.decimalMark !== null);
  return {
    decimal_mark: needsMark ? decimalMark : undefined,
    thousands: thousands ?? (column.thousands === decimalMark ? null : undefined),
  };
}

/** Reads the texts in the column's notation, with room for any digits. Those that are not numbers are left out. */
function readNumbers(column: Column, texts: readonly string[]): Decimal[] {
  const room = { type: "decimal", precision: 2 * MAX_PRECISION, scale: MAX_PRECISION, exponents: true } as const;
  const read = valueReader({ ...column, ...room, decimalMark: column.decimalMark ?? "." });
  return texts.flatMap((text) => read(text) ?? []).map((number) => new Decimal(number));
}

function widerType(column: Column, texts: readonly string[]): Keys[] {
  const numbers = readNumbers(column, texts);
  if (numbers.length === 0 || column.type === "double") return [];
  const scale = numbers.reduce((most, number) => Math.max(most, number.decimalPlaces()), column.scale);
  const digits = numbers.reduce((most, number) => Math.max(most, number.e + 1), 1);
  if (column.type === "int32" && scale === 0 && digits <= 18) return [{ type: "int64" }];
  if (digits + scale > MAX_PRECISION) return [];
  const isDecimal = column.type === "decimal";
  // A longer fraction must not take room from the whole part.
  const room = isDecimal ? Math.min(column.precision - column.scale, 12) : 0;
  const precision = Math.max(digits, room) + scale > (isDecimal ? column.precision : 18) ? MAX_PRECISION : undefined;
  return [
    {
      type: isDecimal ? undefined : "decimal",
      scale: isDecimal && scale === column.scale ? undefined : scale,
      precision,
    },
  ];
}
