import { Decimal } from "decimal.js";
import * as fc from "fast-check";
import { expect, test } from "vitest";
import { forAll, listOf, oneOf } from "./properties.js";
import { pairWithTexts, convertValues, TEXT_ROUTES } from "./values.js";

const Exact = Decimal.clone({ precision: 200 });
const ROUNDING = { half_even: Exact.ROUND_HALF_EVEN, half_up: Exact.ROUND_HALF_UP, down: Exact.ROUND_DOWN };

const edges = fc
  .tuple(oneOf(2n ** 31n, 2n ** 32n, 2n ** 53n, 2n ** 63n, 2n ** 64n, 10n ** 18n, 10n ** 38n), fc.bigInt(-2n, 2n))
  .map(([edge, step]) => String(edge + step));

/** Generates numbers in JSON's notation, which every route can hold. */
const numbers = fc
  .tuple(
    oneOf("", "-"),
    fc.oneof(
      fc.stringMatching(/^(0|[1-9]\d{0,6})(\.\d{1,4}5?0{0,3})?$/),
      fc.stringMatching(/^(0|[1-9]\d{0,38})(\.\d{1,38})?$/, { size: "max" }),
      fc.stringMatching(/^[1-9]\.\d{1,17}[eE][+-]?[0-3]?\d$/),
      edges,
      fc.tuple(edges, fc.integer({ min: 1, max: 9 })).map(([edge, at]) => `${edge.slice(0, -at)}.${edge.slice(-at)}`),
    ),
  )
  .map((parts) => parts.join(""));

const marks = oneOf(
  { decimal_mark: "." },
  { decimal_mark: "." },
  { decimal_mark: "," },
  { decimal_mark: ".", thousands: "," },
  { decimal_mark: ",", thousands: "." },
  { decimal_mark: ",", thousands: " " },
  { decimal_mark: ".", thousands: "'" },
);

function withMarks(number, { decimal_mark: mark = ".", thousands = "" }) {
  return number.replace(".", mark).replace(/\d+/, (whole) => whole.replace(/\B(?=(\d{3})+$)/g, thousands));
}

/** Checks that the numbers, written with the column's marks, are read as `expected` says. */
function agreesWith(columns, plain, expected, read = (result) => result) {
  const arbitraries = { column: columns, marks, plain: listOf(plain, 150), route: oneOf(...TEXT_ROUTES, "number") };
  return forAll(30, arbitraries, async ({ column, marks, plain, route }) => {
    const texts = route === "number" ? plain : plain.map((number) => withMarks(number, marks));
    const results = await convertValues({ ...column, ...marks }, texts, route);
    expect(pairWithTexts(texts, results.map(read))).toEqual(
      texts.map((text, at) => [text, expected(plain[at], column)]),
    );
  });
}

test("integers are decimal.js's, over the full range", async () => {
  await agreesWith(
    fc.record({ type: oneOf("int32", "int64"), exponents: oneOf(true) }),
    numbers,
    (number, { type }) => {
      const [value, bound] = [new Exact(number), new Exact(2).pow(type === "int32" ? 31 : 63)];
      if (!value.isInteger()) return "bad_value";
      return value.gte(bound) || value.lt(bound.neg()) ? "out_of_range" : value.toFixed();
    },
  );
});

test("decimals are decimal.js's, at any precision, scale and rounding", async () => {
  const columns = fc
    .tuple(oneOf(4, 9, 10, 18, 19, 38), oneOf(0, 1, 2, 3, 4, 9, 17, 25, 37), oneOf(undefined, ...Object.keys(ROUNDING)))
    .filter(([precision, scale]) => scale < precision)
    .map(([precision, scale, round]) => ({ type: "decimal", precision, scale, round, exponents: true }));
  await agreesWith(columns, numbers, (number, { precision, scale, round }) => {
    if (!round && new Exact(number).decimalPlaces() > scale) return "too_precise";
    const value = new Exact(number).toDecimalPlaces(scale, ROUNDING[round]);
    return value.abs().gte(`1e${precision - scale}`) ? "out_of_range" : value.toFixed(scale);
  });
});

test("doubles are those of Number, to the last bit", async () => {
  const doubles = fc.double({ noNaN: true, noDefaultInfinity: true }).map(String);
  await agreesWith(fc.constant({ type: "double" }), fc.oneof(numbers, doubles), Number, Number);
});
