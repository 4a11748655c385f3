// What a leaf's bytes mean, from its logical type or else from the converted type that older writers give.
import type { ConvertedType, LogicalType, SchemaElement } from "hyparquet";
import { damaged, unsupported } from "./refusals.ts";

export type ValueType =
  | { readonly name: "boolean" | "date" | "int96" | "uuid" | "interval" | "text" | "json" }
  /** Bytes that are never text, such as a geometry. Those with no type are `text`, as old writers mean them. */
  | { readonly name: "opaque" }
  | { readonly name: "integer"; readonly isSigned: boolean; readonly bits: number }
  | { readonly name: "float"; readonly bits: number }
  | { readonly name: "decimal"; readonly precision: number; readonly scale: number }
  /** `places` is the number of digits that the unit has after the seconds. */
  | { readonly name: "time" | "timestamp"; readonly places: number; readonly isUtc: boolean };

const WIDTHS = { BOOLEAN: 1, INT32: 4, INT64: 8, INT96: 12, FLOAT: 4, DOUBLE: 8, BYTE_ARRAY: 0 };
const PLACES = { MILLIS: 3, MICROS: 6, NANOS: 9 };
/** The digits of 256 bits are 77, and no writer has wider decimals. */
const MAX_SCALE = 100;

/** The bytes of one value, or 0 if that varies. A boolean takes a byte once it is decoded. */
export function widthOf({ type, type_length: length = 0 }: SchemaElement): number {
  if (type === undefined || (type === "FIXED_LEN_BYTE_ARRAY" && !(length > 0))) throw damaged("a column has no type");
  return type === "FIXED_LEN_BYTE_ARRAY" ? length : WIDTHS[type];
}

export function valueTypeOf(element: SchemaElement, isInVariant: boolean): ValueType {
  const { type } = element;
  const width = widthOf(element);
  const logical = element.logical_type ?? fromConvertedType(element);
  const isInteger = type === "INT32" || type === "INT64";
  const isBytes = type === "BYTE_ARRAY" || type === "FIXED_LEN_BYTE_ARRAY";
  const provided = (fits: boolean, valueType: ValueType): ValueType => {
    if (fits) return valueType;
    throw damaged(`a column of ${type} is marked as ${logical!.type}`);
  };
  if (logical === null || logical.type === "NULL") {
    if (isBytes) return { name: isInVariant ? "opaque" : "text" };
    if (isInteger) return { name: "integer", isSigned: true, bits: 8 * width };
    return type === "BOOLEAN"
      ? { name: "boolean" }
      : type === "INT96"
        ? { name: "int96" }
        : { name: "float", bits: 8 * width };
  }
  switch (logical.type) {
    case "STRING":
    case "ENUM":
      return provided(isBytes, { name: "text" });
    case "JSON":
      return provided(isBytes, { name: "json" });
    case "UUID":
      return provided(isBytes && width === 16, { name: "uuid" });
    case "INTERVAL":
      return provided(isBytes && width === 12, { name: "interval" });
    case "FLOAT16":
      return provided(isBytes && width === 2, { name: "float", bits: 16 });
    case "DATE":
      return provided(type === "INT32", { name: "date" });
    case "INTEGER":
      return provided(isInteger, { name: "integer", isSigned: logical.isSigned, bits: logical.bitWidth });
    case "DECIMAL": {
      const { precision, scale } = logical;
      const isValid = Number.isInteger(scale) && scale >= 0 && scale <= MAX_SCALE;
      return provided((isInteger || isBytes) && isValid, { name: "decimal", precision, scale });
    }
    case "TIME":
    case "TIMESTAMP": {
      const name = logical.type === "TIME" ? "time" : "timestamp";
      return provided(isInteger, { name, places: PLACES[logical.unit], isUtc: logical.isAdjustedToUTC });
    }
    default:
      // A number of an unknown type could mean anything.
      if (!isBytes) throw unsupported("a type that is newer than this reader");
      return { name: "opaque" };
  }
}

function fromConvertedType({ converted_type: converted, precision = 0, scale = 0 }: SchemaElement): LogicalType | null {
  if (converted === undefined) return null;
  if (converted === "DECIMAL") return { type: "DECIMAL", precision, scale };
  const [type, detail] = converted.split("_") as [ConvertedType | "INT" | "UINT" | "TIME" | "TIMESTAMP", string];
  if (type === "INT" || type === "UINT") return { type: "INTEGER", bitWidth: Number(detail), isSigned: type === "INT" };
  if (type === "TIME" || type === "TIMESTAMP") return { type, unit: detail as "MILLIS", isAdjustedToUTC: true };
  return { type: type === "UTF8" ? "STRING" : type } as LogicalType;
}
