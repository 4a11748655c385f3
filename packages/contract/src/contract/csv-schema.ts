// The keys under `csv` and the form of each value. Rules that involve several of them are in `parse-csv.ts`.
import * as z from "zod";
import {
  boolean,
  integer,
  listOf,
  mapOf,
  nonEmptyText,
  oneOf,
  optional,
  rawScalar,
  strictMap,
} from "../yaml/schema-builders.ts";
import { MAX_LINE_LENGTH, regularExpression } from "./field-schemas.ts";

const headerMode = oneOf("find", "exact", "none");
const footer = z.union([regularExpression, listOf(regularExpression, 1)]);

export const csv = strictMap({
  delimiter: optional(nonEmptyText, "The field delimiter. Default: whichever of , ; tab and | splits the header."),
  quote: optional(rawScalar, 'The quote character, or "" if fields are never quoted. Default: the double quote.'),
  escape: optional(nonEmptyText, "The escape character inside quotes. Default: a quote is escaped by doubling it."),
  escapes: optional(
    oneOf("none", "backslash"),
    "With backslash, read \\n, \\t, \\N and the like as a database dump does.",
  ),
  multiline: optional(boolean, "With false, no value spans lines, so a stray quote costs one record and not the file."),
  quoted_empty: optional(
    oneOf("missing", "text"),
    'With text, "" in a string column is the empty text, and not missing.',
  ),
  comment: optional(nonEmptyText, "Skip lines that start with this text."),
  header: optional(headerMode, "Search for the header (the default), require an exact match, or expect no header."),
  header_line: optional(integer(1), "The line that the header is on. Every line above it is skipped."),
  skip_after_header: optional(integer(0), "How many lines below the header, such as units or dashes, are skipped."),
  footer: optional(
    footer,
    "A regex for the last line, or one for each of the last lines. A group (?<records>…) must equal the record count, " +
      "and a group named for a numeric column must equal its sum.",
  ),
  final_newline: optional(
    oneOf("optional", "required"),
    "With required, a last line with no line end refuses the file.",
  ),
  line_length: optional(integer(1, MAX_LINE_LENGTH), "The number of characters in each line of a fixed-width file."),
  trailing_delimiter: optional(boolean, "Accept rows that end with an extra delimiter, which the header lacks."),
  short_rows: optional(oneOf("refuse", "pad"), "Refuse a short row, or pad it with empty fields as a repair."),
  long_rows: optional(oneOf("refuse", "cut"), "Refuse a long row, or drop the cells past the last column as a repair."),
  embedded: optional(mapOf(nonEmptyText), "Cells that contain JSON, each as field name: header."),
});
