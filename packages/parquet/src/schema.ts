import type { BaseColumn, ValueType } from "./column.ts";
import { type Format, format } from "./thrift.ts";

const { ConvertedType, FieldRepetitionType, Type } = format;

type Annotation = Pick<Format.SchemaElement, "converted_type" | "logicalType" | "precision" | "scale">;

export function physicalType(type: ValueType): Format.Type {
  switch (type.kind) {
    case "string":
    case "json":
      return Type.BYTE_ARRAY;
    case "int32":
    case "date":
      return Type.INT32;
    case "int64":
    case "timestamp":
      return Type.INT64;
    case "double":
      return Type.DOUBLE;
    case "boolean":
      return Type.BOOLEAN;
    case "decimal":
      if (type.precision > 18) return Type.FIXED_LEN_BYTE_ARRAY;
      return type.precision > 9 ? Type.INT64 : Type.INT32;
  }
}

export function schemaElement(column: Pick<BaseColumn, "name" | "type" | "optional">): Format.SchemaElement {
  const { name, type, optional } = column;
  const physical = physicalType(type);
  return {
    name,
    type: physical,
    type_length: physical === Type.FIXED_LEN_BYTE_ARRAY ? 16 : undefined,
    repetition_type: optional ? FieldRepetitionType.OPTIONAL : FieldRepetitionType.REQUIRED,
    ...annotation(type),
  };
}

/** Returns both the logical type and the deprecated converted type, which is all that older readers understand. */
function annotation(type: ValueType): Annotation {
  switch (type.kind) {
    case "string":
      return { converted_type: ConvertedType.UTF8, logicalType: { STRING: {} } };
    case "json":
      return { converted_type: ConvertedType.JSON, logicalType: { JSON: {} } };
    case "date":
      return { converted_type: ConvertedType.DATE, logicalType: { DATE: {} } };
    case "timestamp":
      return {
        converted_type: ConvertedType.TIMESTAMP_MICROS,
        logicalType: { TIMESTAMP: { isAdjustedToUTC: true, unit: { MICROS: {} } } },
      };
    case "decimal": {
      const { precision, scale } = type;
      return {
        converted_type: ConvertedType.DECIMAL,
        logicalType: { DECIMAL: { precision, scale } },
        precision,
        scale,
      };
    }
    default:
      return {};
  }
}
