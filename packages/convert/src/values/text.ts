import type { Column } from "#contract";
import { Repair } from "../../kernel/codes.ts";
import { RecordError } from "../errors.ts";
import { type Converter, Origin } from "./converter.ts";

export const HALF_A_PAIR = new RecordError("bad_value", "The text holds half a surrogate pair, which is no character.");

/** JSON's grammar allows it, but readers of Parquet then refuse the whole column. */
export function holdsHalfAPair(json: string): boolean {
  if (!/\\ud/i.test(json)) return false;
  return json.matchAll(/\\(?:ud[89ab]..\\ud[c-f]..|(ud[89a-f])|.)/gi).some(([, half]) => half !== undefined);
}

/** Strings, and JSON kept as its source text. */
export function textConverter(column: Column): Converter {
  return {
    takes: (origin) => column.type === "json" || origin <= Origin.JsonString,
    convert(text, _origin, repairs) {
      if (column.type === "json" && holdsHalfAPair(text)) return HALF_A_PAIR;
      if (!column.case) return text;
      const cased = column.case === "upper" ? text.toUpperCase() : text.toLowerCase();
      if (cased !== text) repairs.push(Repair.Case);
      return cased;
    },
  };
}
