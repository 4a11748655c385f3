import type { Column } from "#contract";
import type { Converter } from "./converter.ts";
import { doubleConverter, exactConverter } from "./number.ts";
import { booleanConverter, textConverter } from "./text.ts";
import { epochConverter, epochScale, TimeConverter } from "./time.ts";

/** `dotsAreAmbiguous` says that the file may come from a country where a dot marks thousands. */
export function converterFor(column: Column, dotsAreAmbiguous: boolean): Converter {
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
    case "timestamp": {
      const scale = epochScale(column);
      return scale === null ? new TimeConverter(column) : epochConverter(column, scale);
    }
  }
}
