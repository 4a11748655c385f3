import { type Column, fullMatchRegExp } from "#contract";
import { type ContractOption, listFirst, type RecordCode, RecordError } from "../errors.ts";
import { countCodePoints } from "../long-text.ts";
import { type Converter, Origin, type Value } from "../values/converter.ts";
import { converterFor } from "../values/index.ts";

/** A contract writes its own values in plain form, whatever notation the file uses. */
const PLAIN = {
  formats: ["iso"],
  decimalMark: ".",
  thousands: null,
  units: [],
  negative: [],
  impliedDecimals: 0,
  exponents: true,
  round: null,
  trueValues: null,
  falseValues: null,
} as const;

/** The rules that a column's converted values must meet: bounds, lengths, `enum`, `pattern`, `drop` and `only`. */
export class ValueRules {
  readonly min: Value | undefined;
  readonly max: Value | undefined;
  readonly dropped: ReadonlySet<Value>;
  /** The values of `only`, or null if the column keeps any. */
  readonly kept: ReadonlySet<Value> | null;
  /** The column's values in `delete_when`. */
  readonly deleteMarkers: ReadonlySet<Value>;
  readonly #rules: { readonly passes: (value: Value) => boolean; readonly error: RecordError }[] = [];

  constructor(column: Column, converter: Converter, deleteMarkers: readonly string[]) {
    const readPlain = (texts: readonly string[]): Value[] =>
      texts.length === 0 ? [] : convertAll(texts, converterFor({ ...column, ...PLAIN }, false));
    const [min] = readPlain(column.min === null ? [] : [column.min]);
    const [max] = readPlain(column.max === null ? [] : [column.max]);
    this.min = min;
    this.max = max;
    // Digits with no mark are the file's own form if it implies decimals.
    const readEitherForm = (text: string): Value | Value[] =>
      (column.impliedDecimals > 0 && !text.includes(".") ? undefined : readPlain([text])[0]) ??
      convertAll([text], converter);
    this.dropped = new Set(column.drop.flatMap(readEitherForm));
    this.kept = column.only && new Set(column.only.flatMap(readEitherForm));
    this.deleteMarkers = new Set(readPlain(deleteMarkers));

    const { pattern, minLength, maxLength } = column;
    const add = (
      code: RecordCode,
      option: ContractOption,
      message: string,
      passes: (value: Value) => boolean,
    ): void => {
      this.#rules.push({ passes, error: new RecordError(code, message, option) });
    };
    if (min !== undefined)
      add("out_of_range", "column.min", `Below the column's min, ${column.min}.`, (value) => value >= min);
    if (max !== undefined)
      add("out_of_range", "column.max", `Above the column's max, ${column.max}.`, (value) => value <= max);
    if (minLength !== null) {
      const message = `Shorter than min_length, ${minLength}.`;
      add("out_of_range", "column.min_length", message, (value) => countCodePoints(value as string) >= minLength);
    }
    if (maxLength !== null) {
      const message = `Longer than max_length, ${maxLength}.`;
      add("out_of_range", "column.max_length", message, (value) => countCodePoints(value as string) <= maxLength);
    }
    if (column.enum) {
      const allowed = new Set(readPlain(column.enum));
      const listed = listFirst(column.enum);
      add("not_allowed", "column.enum", `Not in the column's enum: ${listed}.`, (value) => allowed.has(value));
    }
    if (pattern !== null) {
      const [regExp, message] = [fullMatchRegExp(pattern), `Does not match the column's pattern, ${pattern}.`];
      add("not_allowed", "column.pattern", message, (value) => regExp.test(value as string));
    }
  }

  check(value: Value): RecordError | null {
    for (const { passes, error } of this.#rules) if (!passes(value)) return error;
    return null;
  }
}

/** Texts that the converter cannot read are left out. */
function convertAll(texts: readonly string[], converter: Converter): Value[] {
  const values = texts.map((text) => converter.convert(text, Origin.Cell, []));
  return values.filter((value) => !(value instanceof RecordError)) as Value[];
}
