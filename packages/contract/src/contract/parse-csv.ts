// Builds the CSV options, and checks that they suit each other and the tables.
import { nonEmptyText } from "../yaml/schema-builders.ts";
import type { Setting } from "../yaml/setting.ts";
import type { Table } from "./contract.ts";
import type { CsvOptions } from "./csv-options.ts";
import { uncheckedFooterGroups } from "./footer-groups.ts";
import type { ContractOptions } from "./schema.ts";

export function parseCsvOptions(root: Setting, { csv = {}, format }: ContractOptions, tables: Table[]): CsvOptions {
  const quote = csv.quote === "" ? null : (csv.quote ?? '"');
  const embedded = root.at("csv", "embedded").entries();
  const options: CsvOptions = {
    delimiter: csv.delimiter ?? null,
    quote,
    isQuoteGiven: csv.quote !== undefined,
    // A quote that escapes itself is just the quote doubling of RFC 4180.
    escape: csv.escape === quote ? null : (csv.escape ?? null),
    escapes: csv.escapes ?? "none",
    multiline: csv.multiline ?? true,
    quotedEmpty: csv.quoted_empty ?? "missing",
    comment: csv.comment ?? null,
    header: csv.header ?? "find",
    headerLine: csv.header_line ?? null,
    skipAfterHeader: csv.skip_after_header ?? 0,
    footer: [csv.footer ?? []].flat(),
    finalNewline: csv.final_newline ?? "optional",
    lineLength: csv.line_length ?? null,
    trailingDelimiter: csv.trailing_delimiter ?? false,
    shortRows: csv.short_rows ?? "refuse",
    longRows: csv.long_rows ?? "refuse",
    embedded: embedded.map(([field, header]) => ({ field, header: header.parse(nonEmptyText) })),
  };
  checkDialect(root.at("csv"), options);
  if (options.escapes === "backslash") checkBackslashIsFree(root.at("csv"), options);
  checkLinesAroundRows(root.at("csv"), options, tables);
  if (options.header !== "find") checkFixedColumns(root, options, tables);
  if (format?.join() === "csv") checkArraysAreEmbedded(root, options, tables);
  return options;
}

function checkDialect(setting: Setting, options: CsvOptions): void {
  const { delimiter, quote, escape, comment, quotedEmpty } = options;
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
  if (quote === null && quotedEmpty === "text") setting.at("quoted_empty").fail("needs quotes, which are turned off");
  if (comment !== null && [delimiter, quote].some((mark) => mark !== null && comment.startsWith(mark))) {
    setting.at("comment").fail("cannot start with the delimiter or the quote, because a record can start with those");
  }
}

function checkBackslashIsFree(setting: Setting, options: CsvOptions): void {
  for (const key of ["delimiter", "quote"] as const) {
    if (options[key]?.includes("\\")) setting.at(key).fail("cannot contain a backslash under csv.escapes: backslash");
  }
  if ((options.escape ?? "\\") !== "\\") setting.at("escape").fail("leave this out under csv.escapes: backslash");
}

function checkLinesAroundRows(setting: Setting, options: CsvOptions, tables: readonly Table[]): void {
  const needsHeader = "cannot work with csv.header: none";
  if (options.header === "none" && options.headerLine !== null) setting.at("header_line").fail(needsHeader);
  if (options.header === "none" && options.skipAfterHeader > 0) setting.at("skip_after_header").fail(needsHeader);
  // With a misspelled group, the record count would silently go unchecked. Registration refuses any other stray group.
  if (uncheckedFooterGroups(options, tables).some((group) => /^rec\w*$/i.test(group)))
    setting.at("footer").fail("name the count's group records");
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
