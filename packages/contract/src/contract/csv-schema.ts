// The keys under `csv` and the form of each value. Rules that involve several of them are in `parse-csv.ts`.
import { boolean, mapOf, nonEmptyText, oneOf, optional, rawScalar, strictMap } from "../yaml/schema-builders.ts";
import { regularExpression } from "./field-schemas.ts";

const headerMode = oneOf("find", "exact", "none");

export const csv = strictMap({
  delimiter: optional(nonEmptyText, "The field delimiter. Default: whichever of , ; tab and | splits the header."),
  quote: optional(rawScalar, 'The quote character, or "" if fields are never quoted. Default: the double quote.'),
  escape: optional(nonEmptyText, "The escape character inside quotes. Default: a quote is escaped by doubling it."),
  comment: optional(nonEmptyText, "Skip lines that start with this text."),
  header: optional(headerMode, "Search for the header (the default), require an exact match, or expect no header."),
  footer: optional(regularExpression, "A regex for the last line. A group (?<records>…) must equal the record count."),
  trailing_delimiter: optional(boolean, "Accept rows that end with an extra delimiter, which the header lacks."),
  short_rows: optional(oneOf("refuse", "pad"), "Refuse a short row, or pad it with empty fields as a repair."),
  embedded: optional(mapOf(nonEmptyText), "Cells that contain JSON, each as field name: header."),
});
