// Builds the CSV options, and checks that they suit each other and the tables.
import { nonEmptyText } from "../yaml/schema-builders.ts";
import type { Setting } from "../yaml/setting.ts";
import type { Table } from "./contract.ts";
import type { CsvOptions } from "./csv-options.ts";
import type { ContractOptions } from "./schema.ts";

export function parseCsvOptions(root: Setting, { csv = {}, format }: ContractOptions, tables: Table[]): CsvOptions {
  const quote = csv.quote === "" ? null : (csv.quote ?? '"');
  const embedded = root.at("csv", "embedded").entries();
  const options: CsvOptions = {
    delimiter: csv.delimiter ?? null,
    quote,
    // A quote that escapes itself is just the quote doubling of RFC 4180.
    escape: csv.escape === quote ? null : (csv.escape ?? null),
    comment: csv.comment ?? null,
    header: csv.header ?? "find",
    footer: csv.footer ?? null,
    trailingDelimiter: csv.trailing_delimiter ?? false,
    shortRows: csv.short_rows ?? "refuse",
    embedded: embedded.map(([field, header]) => ({ field, header: header.parse(nonEmptyText) })),
  };
  checkDialect(root.at("csv"), options);
  if (options.header !== "find") checkFixedColumns(root, options, tables);
  if (format === "csv") checkArraysAreEmbedded(root, options, tables);
  return options;
}

function checkDialect(setting: Setting, options: CsvOptions): void {
  const { delimiter, quote, escape, comment, footer } = options;
  if (delimiter === "\\t" || delimiter?.toLowerCase() === "tab") {
    setting.at("delimiter").fail('write a tab as "\\t", in double quotes');
  }
  for (const key of ["delimiter", "quote", "escape", "comment"] as const) {
    if (/[\r\n]/.test(options[key] ?? "")) setting.at(key).fail("cannot contain a line break");
  }
  const delimiters = delimiter ?? ",;\t|";
  for (const key of ["quote", "escape"] as const) {
    const mark = options[key];
    if (mark === null) continue;
    if (!/^[!-~]$/.test(mark)) setting.at(key).fail("must be one visible ASCII character");
    const clash = delimiter === null ? "may be the delimiter: give csv.delimiter" : "is in the delimiter";
    if (delimiters.includes(mark)) setting.at(key).fail(`${mark} ${clash}`);
  }
  if (quote === null && escape !== null) setting.at("escape").fail("only applies inside quotes, which are turned off");
  if (comment !== null && [delimiter, quote].some((mark) => mark !== null && comment.startsWith(mark))) {
    setting.at("comment").fail("cannot start with the delimiter or the quote, because a record can start with those");
  }
  for (const [, group] of footer?.matchAll(/\(\?<(\w+)>/g) ?? []) {
    // With a misspelled group, the record count would silently go unchecked.
    if (group !== "records" && /^rec/i.test(group!)) setting.at("footer").fail("name the count's group records");
  }
}

/** Under `header: exact` and `header: none`, each column has one fixed position. */
function checkFixedColumns(root: Setting, { header, embedded }: CsvOptions, tables: readonly Table[]): void {
  const reason = `cannot work with csv.header: ${header}, where fields are matched by position`;
  for (const table of tables.filter(({ nested }) => nested === null)) {
    for (const { name, fieldPaths, mayBeAbsent } of table.columns) {
      const column = root.at("tables", table.name, "columns", name);
      if (fieldPaths.every(({ keys }) => keys.length > 1 && embedded.some(({ field }) => field === keys[0]))) continue;
      if (mayBeAbsent) column.at("may_be_absent").fail(reason);
      if (fieldPaths.length > 1) column.at("aliases").fail(reason);
    }
  }
}

function checkArraysAreEmbedded(root: Setting, { embedded }: CsvOptions, tables: readonly Table[]): void {
  for (const { name, nested } of tables) {
    if (nested === null || tables.find((table) => table.name === nested.parent)?.nested !== null) continue;
    const [field] = nested.each.keys;
    if (!embedded.some((cell) => cell.field === field)) {
      root.at("tables", name, "each").fail(`in CSV an array is JSON in a cell: add csv.embedded: { ${field}: HEADER }`);
    }
  }
}
