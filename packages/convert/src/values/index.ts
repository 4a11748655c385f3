import type { Column } from "#contract";
import type { Converter } from "./converter.ts";
import { doubleConverter, exactConverter, hasAmbiguousDots } from "./number.ts";
import { booleanConverter, textConverter } from "./text.ts";
import { FormatsConverter } from "./time-formats.ts";

export function converterFor(column: Column, usesSemicolons: boolean): Converter {
  const dotsAreAmbiguous = hasAmbiguousDots(column, usesSemicolons);
  switch (column.type) {
    case "string":
    case "json":
      return textConverter(column);
    case "int32":
    case "int64":
    case "decimal":
      return exactConverter(column, dotsAreAmbiguous);
    case "double":
      return doubleConverter(column, dotsAreAmbiguous);
    case "boolean":
      return booleanConverter(column);
    case "date":
    case "timestamp":
      return new FormatsConverter(column);
  }
}
