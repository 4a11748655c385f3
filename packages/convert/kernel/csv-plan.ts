// The functions by which the host describes a CSV file's dialect.

import { allocate } from "./build-plan";
import { setUpBlocks } from "./csv-block";
import { CsvDialect, fingerprint, NAME_FILTER_BYTES } from "./csv-dialect";
import { ShapePlan } from "./plan";

export function addDialect(
  cells: usize,
  width: i32,
  delimiter: usize,
  delimiterEnd: usize,
  quote: i32,
  escape: i32,
  comment: i32,
): CsvDialect {
  const dialect = new CsvDialect();
  dialect.cells = cells;
  dialect.width = width;
  dialect.delimiter = delimiter;
  dialect.delimiterLength = delimiterEnd - delimiter;
  dialect.quote = quote;
  dialect.escape = escape;
  dialect.comment = comment;
  dialect.nameFilter = allocate(NAME_FILTER_BYTES);
  memory.fill(dialect.nameFilter, 0, NAME_FILTER_BYTES);
  setUpBlocks(dialect);
  return dialect;
}

export function setQuoting(dialect: CsvDialect, backslashes: bool, multiline: bool, foldedDelimiters: i32): void {
  dialect.backslashes = backslashes;
  dialect.multiline = multiline;
  dialect.foldedDelimiters = foldedDelimiters;
}

export function setVariantDialects(probe: CsvDialect, layouts: usize): void {
  probe.variants = layouts;
}

export function cutLongRows(dialect: CsvDialect): void {
  dialect.surplus = new ShapePlan();
}

/** Adds a header name. A row is deferred as a possible header if one of its first `cells` cells resembles it. */
export function addHeaderName(dialect: CsvDialect, start: usize, end: usize, cells: i32): void {
  const hash = fingerprint(start, end);
  const at = dialect.nameFilter + (hash >> 3);
  store<u8>(at, i32(load<u8>(at)) | (1 << i32(hash & 7)));
  dialect.cellsToCheck = cells;
}
