import { type Column, wholeMatch } from "#contract";
import { type ContractOption, RecordError } from "../errors.ts";
import { booleanConverter } from "./boolean.ts";
import { type Converter, Origin, type Value } from "./converter.ts";
import { doubleConverter, exactConverter } from "./number.ts";
import { textConverter } from "./text.ts";
import { epochConverter, epochScale, TimeConverter } from "./time.ts";

export function converterFor(column: Column, dotsInDoubt: boolean): Converter {
  switch (column.type) {
    case "string":
    case "json":
      return textConverter(column);
    case "int32":
    case "int64":
    case "decimal":
      return exactConverter(column, dotsInDoubt);
    case "double":
      return doubleConverter(column, dotsInDoubt);
    case "boolean":
      return booleanConverter(column);
    case "date":
    case "timestamp": {
      const scale = epochScale(column);
      return scale === null ? new TimeConverter(column) : epochConverter(column, scale);
    }
  }
}

/** The values of those texts that the converter can read. */
function valuesOf(texts: readonly string[], converter: Converter): Value[] {
  return texts
    .map((text) => converter.convert(text, Origin.Cell, []))
    .filter((value) => !(value instanceof RecordError)) as Value[];
}

/** A contract writes its own values in plain form, whatever the file's is. */
const PLAIN = { format: null, decimalMark: null, thousands: null, round: null, trueValues: null, falseValues: null };

/** What a contract asks of a column's values once they are converted. */
export class Rules {
  readonly min: Value | undefined;
  readonly max: Value | undefined;
  readonly dropped: ReadonlySet<Value>;
  private readonly checks: { readonly holds: (value: Value) => boolean; readonly fault: RecordError }[] = [];

  constructor(column: Column, converter: Converter) {
    const read = (texts: readonly string[]): Value[] =>
      texts.length === 0 ? [] : valuesOf(texts, converterFor({ ...column, ...PLAIN }, false));
    const [min] = read(column.min === null ? [] : [column.min]);
    const [max] = read(column.max === null ? [] : [column.max]);
    const allowed = column.enum && new Set(read(column.enum));
    this.min = min;
    this.max = max;
    this.dropped = new Set(
      column.drop.flatMap((text) => [...read([text]), ...valuesOf([text], converter)].slice(0, 1)),
    );

    const { pattern, minLength, maxLength } = column;
    const require = (
      holds: (value: Value) => boolean,
      code: RecordError["code"],
      message: string,
      option: ContractOption,
    ): void => {
      this.checks.push({ holds, fault: new RecordError(code, message, option) });
    };
    if (min !== undefined)
      require((value) => value >= min, "out_of_range", `Below the column's min, ${column.min}.`, "column.min");
    if (max !== undefined)
      require((value) => value <= max, "out_of_range", `Above the column's max, ${column.max}.`, "column.max");
    if (minLength !== null) {
      require((value) =>
        characters(value) >= minLength, "out_of_range", `Shorter than min_length, ${minLength}.`, "column.min_length");
    }
    if (maxLength !== null) {
      require((value) =>
        characters(value) <= maxLength, "out_of_range", `Longer than max_length, ${maxLength}.`, "column.max_length");
    }
    if (allowed) {
      const listed = column.enum!.slice(0, 10).join(", ") + (column.enum!.length > 10 ? ", …" : "");
      require((value) => allowed.has(value), "not_allowed", `Not in the column's enum: ${listed}.`, "column.enum");
    }
    if (pattern !== null) {
      const whole = wholeMatch(pattern);
      require((value) =>
        whole.test(
          value as string,
        ), "not_allowed", `Does not match the column's pattern, ${pattern}.`, "column.pattern");
    }
  }

  check(value: Value): RecordError | null {
    for (const { holds, fault } of this.checks) if (!holds(value)) return fault;
    return null;
  }
}

/** Code points, where `length` would count an emoji twice. */
function characters(value: Value): number {
  const text = value as string;
  let count = text.length;
  for (let at = 0; at < text.length; at++) if ((text.charCodeAt(at) & 0xfc00) === 0xdc00) count--;
  return count;
}
