// The converters for strings, JSON and booleans.
import type { Column } from "#contract";
import { Repair } from "../../kernel/codes.ts";
import { RecordError } from "../errors.ts";
import { type Converter, Origin } from "./converter.ts";

export const LONE_SURROGATE = new RecordError(
  "bad_value",
  "The text holds half a surrogate pair, which is no character.",
);

/** JSON's grammar allows an escaped lone surrogate, but Parquet readers then refuse the whole column. */
export function hasLoneSurrogate(json: string): boolean {
  if (!/\\ud/i.test(json)) return false;
  return json.matchAll(/\\(?:ud[89ab]..\\ud[c-f]..|(ud[89a-f])|.)/gi).some(([, lone]) => lone !== undefined);
}

/** Converts strings, and JSON, which is kept as its source text. */
export function textConverter(column: Column): Converter {
  return {
    accepts: (origin) => column.type === "json" || origin <= (column.coerce ? Origin.JsonBoolean : Origin.JsonString),
    convert(text, _origin, repairs) {
      if (column.type === "json" && hasLoneSurrogate(text)) return LONE_SURROGATE;
      if (!column.case) return text;
      const cased = column.case === "upper" ? text.toUpperCase() : text.toLowerCase();
      if (cased !== text) repairs.push(Repair.Case);
      return cased;
    },
  };
}

export function booleanConverter({ trueValues, falseValues, coerce }: Column): Converter {
  const words = [
    ...(trueValues ?? ["true", "1", "yes"]).map((word) => [word, 1n] as const),
    ...(falseValues ?? ["false", "0", "no"]).map((word) => [word, 0n] as const),
  ];
  const exact = new Map(words);
  // A word matches in any letter case, unless it would then be both true and false.
  const lower = words.map(([word, value]) => [word.toLowerCase(), value] as const);
  const anyCase = new Map(
    lower.filter(([word, value]) => !lower.some((other) => other[0] === word && other[1] !== value)),
  );
  const message = `Not one of ${[...exact.keys()].join(", ")}. Other words can be listed in true_values and false_values.`;
  const unknownWord = new RecordError("bad_value", message, "column.true_values");
  return {
    accepts: (origin) => origin !== Origin.JsonSource && (origin !== Origin.JsonString || coerce !== false),
    convert(text, origin) {
      if (origin === Origin.JsonBoolean) return text === "true" ? 1n : 0n;
      return exact.get(text) ?? anyCase.get(text.toLowerCase()) ?? unknownWord;
    },
  };
}
