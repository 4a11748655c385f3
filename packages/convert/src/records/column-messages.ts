// What a column's reader says of a value, apart from what its converter and its rules say.
import type { Column } from "#contract";
import { Repair } from "../../kernel/codes.ts";
import { RecordError } from "../errors.ts";
import { Origin } from "../values/converter.ts";

export const MISSING = new RecordError(
  "missing_value",
  "No value. If it may be missing, set optional on the column.",
  "column.optional",
);
export const MISSING_IN_MERGE = new RecordError(
  "missing_value",
  "No value. A merge needs the key and the order_by column of every record, even a delete.",
);
export const EMPTY = new RecordError(
  "bad_value",
  'The value is empty. If that means missing, add "" to the column\'s nulls.',
  "column.nulls",
);
export const TWO_VALUES = new RecordError(
  "duplicate_field",
  "Two of the column's places, in from and aliases, hold a value.",
  "column.aliases",
);
export const OTHER_SHAPE = new RecordError(
  "wrong_type",
  "The record has another shape than the column's path expects. Name the new place in aliases.",
  "column.aliases",
);

/** The code of a repair is the name of the option that asks for it. */
export const REPAIR_MESSAGES: Record<Repair, [code: string, message: string]> = {
  [Repair.LongRow]: ["long_rows", "Fields past the last column were dropped."],
  [Repair.Trim]: ["trim", "Spaces around the value were dropped."],
  [Repair.Case]: ["case", "The letter case was changed."],
  [Repair.Thousands]: ["thousands", "Thousands separators were dropped."],
  [Repair.Round]: ["round", "The value was rounded."],
  [Repair.ExcelText]: ["excel_text", "The formula around the text was dropped."],
};

export function wrongType({ type }: Column, origin: Origin): RecordError {
  const found =
    origin === Origin.JsonString
      ? "string"
      : origin === Origin.JsonNumber
        ? "number"
        : origin === Origin.JsonBoolean
          ? "boolean"
          : "object or array";
  const error = (hint: string, option: "type" | "format" | "coerce"): RecordError =>
    new RecordError("wrong_type", `A JSON ${found}, where the column is of type ${type}. ${hint}`, `column.${option}`);
  if (origin === Origin.JsonSource)
    return error("Reach into it with from or aliases, or give the column type json.", "type");
  if (origin === Origin.JsonString) return error("The column's coerce is false.", "coerce");
  if (type === "string") return error("Set coerce to true to load it as its text.", "coerce");
  if (origin === Origin.JsonNumber && type === "timestamp")
    return error("Set format to epoch_seconds, epoch_millis, epoch_micros or excel_serial.", "format");
  if (origin === Origin.JsonNumber && type === "date")
    return error("Set format to yyyyMMdd, or to excel_serial for a spreadsheet's count of days.", "format");
  return error("Give the column a type that fits, such as json.", "type");
}
