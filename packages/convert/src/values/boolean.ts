import type { Column } from "#contract";
import { RecordError } from "../errors.ts";
import { type Converter, Origin } from "./converter.ts";

function spellings(column: Column): [string, bigint][] {
  return [
    ...(column.trueValues ?? ["true", "1", "yes"]).map((word): [string, bigint] => [word, 1n]),
    ...(column.falseValues ?? ["false", "0", "no"]).map((word): [string, bigint] => [word, 0n]),
  ];
}

/** The words that mean the same in any letter case, in lower case. */
function booleanWords(column: Column): Map<string, bigint> {
  const lower = spellings(column).map(([word, value]): [string, bigint] => [word.toLowerCase(), value]);
  return new Map(lower.filter(([word, value]) => !lower.some((other) => other[0] === word && other[1] !== value)));
}

export function booleanConverter(column: Column): Converter {
  const exact = new Map(spellings(column));
  const anyCase = booleanWords(column);
  const bad = new RecordError(
    "bad_value",
    `Not one of ${[...exact.keys()].join(", ")}. Other words can be listed in true_values and false_values.`,
    "column.true_values",
  );
  return {
    takes: (origin) => origin !== Origin.JsonSource,
    convert(text, origin) {
      if (origin === Origin.JsonBoolean) return text === "true" ? 1n : 0n;
      return exact.get(text) ?? anyCase.get(text.toLowerCase()) ?? bad;
    },
  };
}
