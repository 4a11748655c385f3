// The contract names the columns, so the header's line and the delimiter are found by searching, and are never guessed.
import { type Contract, type CsvOptions, REASONS_FIELD } from "#contract";
import { afterLineEnd, findLineEnd, startsWith } from "../../bytes.ts";
import { type ContractOption, FileError, limitExceeded } from "../../errors.ts";
import { unescapeFormula } from "../../rejects/formula-escape.ts";
import type { TextContext } from "../text.ts";
import { ExpectedHeader, Header, nameByPosition } from "./header.ts";
import { CellSplitter, UNFINISHED } from "./splitter.ts";

export const USUAL_DELIMITERS = [",", ";", "\t", "|"];
const MAX_LINES_SEARCHED = 50;
/** A quote in a title may never close, so the search does not wait for a row that is longer than this. */
const MAX_HEADER_BYTES = 1024 * 1024;

export interface FoundHeader {
  readonly header: Header;
  readonly expected: ExpectedHeader;
  readonly delimiter: string;
  /** Where the header is in the window, and its first and last line. Null under `header: none`. */
  readonly span: Readonly<Record<"start" | "end" | "line" | "lastLine", number>> | null;
}

/** One line, split at one delimiter. */
interface SplitLine {
  readonly names: string[];
  readonly delimiter: string;
  readonly span: NonNullable<FoundHeader["span"]>;
}

/** No line is the header, as opposed to one that is and breaks a rule. */
export class HeaderNotFound extends FileError {
  /** How many of the expected fields the closest line has. */
  foundFields = 0;
}

/** Searches the window up to `limit`. Returns null if more of the file must arrive first. */
export function findHeader(context: TextContext, limit: number): FoundHeader | null {
  const { contract, recorder, tally } = context;
  const mode = contract.csv.header;
  const expected = new ExpectedHeader(contract, recorder.tables[0]!.spec);
  const delimiters = delimitersToTry(context, expected);
  const headerless = (delimiter: string): FoundHeader => {
    return { header: new Header(expected.names, expected, true), expected, delimiter, span: null };
  };
  const seenDelimiters = new Set<string>();
  /** The lines so far that name only some of the columns. */
  const partial: FoundHeader[] = [];

  for (const splits of splitFirstLines(context, limit, delimiters)) {
    if (splits === null) return null;
    // A file of rejects always has a header, even if the feed's own files have none.
    const isRejectsFile = splits.some(({ names }) => names.includes(REASONS_FIELD));
    tally.isRejectsFile ||= isRejectsFile;
    if (mode === "none" && !isRejectsFile) {
      const delimiter = delimiterByWidth(splits, expected.names.length, contract.csv);
      if (delimiter !== undefined) return headerless(delimiter);
      for (const split of splits) if (split.names.length > 1) seenDelimiters.add(split.delimiter);
      continue;
    }
    for (const { names, delimiter, span } of splits) {
      const header = new Header(isRejectsFile ? names.map(unescapeFormula) : names, expected, mode === "exact");
      const found = { header, expected, delimiter, span };
      if (header.matches) {
        const older = partial.find((above) => above.span!.line < span.line && isOlderHeader(above.header, header));
        if (older) throw olderHeader(older, found);
        return checkHeader(found, contract);
      }
      if (header.foundFields > 0) partial.push(found);
    }
  }
  // No line has all its fields. The lines are then read as short or bad rows, with the first delimiter that splits any.
  if (mode === "none") return headerless(delimiters.find((one) => seenDelimiters.has(one)) ?? delimiters[0]!);
  const [closest = null] = partial.toSorted((a, b) => b.header.foundFields - a.header.foundFields);
  const error =
    mode === "exact" ? headerNotExact(expected, contract, HeaderNotFound) : headerNotFound(closest, expected, context);
  throw Object.assign(error, { foundFields: closest?.header.foundFields ?? 0 });
}

function delimitersToTry({ contract, file, recorder }: TextContext, expected: ExpectedHeader): string[] {
  if (contract.csv.delimiter !== null) return [contract.csv.delimiter];
  // A header of one column matches with any delimiter, so the likeliest is tried first.
  const hasDecimalComma = recorder.tables[0]!.spec.columns.some(({ decimalMark }) => decimalMark === ",");
  let likeliest = expected.fields.length === 1 && hasDecimalComma ? ";" : ",";
  if (/\.tsv(?:\.\w+)?$/i.test(file.name)) likeliest = "\t";
  return [...new Set([likeliest, ...USUAL_DELIMITERS])];
}

/** With no names to go by, a delimiter is chosen only if no other one also gives the line the expected width. */
function delimiterByWidth(splits: readonly SplitLine[], columns: number, options: CsvOptions): string | undefined {
  const width = columns + Number(options.trailingDelimiter);
  const mayBeLong = options.longRows === "cut";
  const [first, second] = splits.filter(({ names }) => (mayBeLong ? names.length >= width : names.length === width));
  if (!first || !second || width === 1) return first?.delimiter;
  const { line } = first.span;
  const both = `${JSON.stringify(first.delimiter)} and at ${JSON.stringify(second.delimiter)}`;
  const summary = `Line ${line} has ${width} fields${mayBeLong ? " or more" : ""} when split both at ${both}.`;
  throw new FileError("bad_header", summary, { detail: "Set csv.delimiter.", line, option: "csv.delimiter" });
}

/** Yields each line that may be the header, split at each delimiter. It ends with null if it needs more of the file to go on. */
function* splitFirstLines(context: TextContext, limit: number, delimiters: string[]): Generator<SplitLine[] | null> {
  const { window, contract } = context;
  const { fields } = contract.limits;
  const { bytes } = window.buffer;
  const { header, headerLine } = contract.csv;
  let lines = headerLine ?? (header === "exact" ? 1 : MAX_LINES_SEARCHED);
  const comment = contract.csv.comment === null ? null : Buffer.from(contract.csv.comment);
  const splitters = delimiters.map((delimiter) => new CellSplitter(window.buffer, delimiter, contract.csv));
  let { start } = window;
  for (let line = 1; line <= lines; line++, start = afterLineEnd(bytes, findLineEnd(bytes, start))) {
    if (start >= limit) return window.isFinal ? undefined : yield null;
    if (comment !== null && startsWith(bytes, start, comment)) {
      // Comments vary in number from file to file, so they do not use up the search.
      if (headerLine === null && header === "find") lines++;
      continue;
    }
    // A file of rejects has its header at the top, wherever the feed's own files have theirs.
    const isAbove = headerLine !== null && line < headerLine;
    if (isAbove && !bytes.subarray(start, findLineEnd(bytes, start)).includes(REASONS_FIELD)) continue;
    const splits: SplitLine[] = [];
    for (const [index, splitter] of splitters.entries()) {
      splitter.line = line;
      splitter.limit = limit;
      const row = splitter.tryReadRow(bytes, start, fields);
      if (row === null) continue;
      if (row.cells.length > fields) throw limitExceeded(`Line ${line} has too many cells`, "fields", fields, { line });
      if (row.end !== UNFINISHED) {
        const span = { start, end: row.end, line, lastLine: splitter.line };
        splits.push({ names: row.cells.map((cell) => cell.text), delimiter: delimiters[index]!, span });
      } else if (!window.isFinal && limit - start < MAX_HEADER_BYTES) return yield null;
    }
    yield splits;
  }
}

/** A line that names most of the columns, or several and nothing else, heads rows that must not be skipped as titles. */
function isOlderHeader(above: Header, header: Header): boolean {
  const namesOnlyColumns = above.usedCells.size > 1 && above.usedCells.size === above.namedCells;
  return namesOnlyColumns || 2 * above.foundFields > header.foundFields;
}

function olderHeader(above: FoundHeader, { span }: FoundHeader): FileError {
  const { line } = above.span!;
  const names = above.header.missing.map(({ fieldPaths }) => fieldPaths[0]!.text);
  const summary = `Line ${line} seems to be an older header, which lacks ${names.join(", ")}, above the one at line ${span!.line}.`;
  const detail =
    "Deliver each export as a file of its own. If the lines above the header hold no records, set csv.header_line.";
  return new FileError("bad_header", summary, { detail, line, field: names[0], option: "csv.header_line" });
}

/** Throws if a header that has every required field breaks some other rule. */
function checkHeader(found: FoundHeader, contract: Contract): FoundHeader {
  const { header, expected } = found;
  const { line } = found.span!;
  if (header.duplicateNames.size > 0) {
    const names = [...header.duplicateNames];
    const summary = `The header at line ${line} has more than one column named ${names.join(", ")}.`;
    const detail = `To read one of them, give its position in from, as in "${names[0]} (column N)".`;
    throw new FileError("bad_header", summary, { detail, line, field: names[0], option: "column.from" });
  }
  const names = header.names.filter((_, cell) => cell !== header.reasonsCell);
  const isAt = (wanted: string, cell: number): boolean =>
    wanted === names[cell] || wanted === nameByPosition(names[cell]!, cell + 1);
  if (contract.csv.header === "exact" && !(names.length === expected.names.length && expected.names.every(isAt)))
    throw headerNotExact(expected, contract);
  const unknown = header.unknownCells().map(({ name }) => name.slice(0, 100));
  if (contract.unknownFields !== "refuse" || unknown.length === 0) return found;
  const problem = "has columns that the contract does not read, and unknown_fields is refuse:";
  const summary = `The header at line ${line} ${problem} ${unknown.slice(0, 100).join(", ")}.`;
  throw new FileError("bad_header", summary, { line, field: unknown[0], option: "unknown_fields" });
}

function headerNotExact({ names }: ExpectedHeader, { csv }: Contract, ErrorClass = FileError): FileError {
  const line = csv.headerLine ?? 1;
  const summary = `With csv.header: exact, line ${line} must hold these names and no others, in this order and case: ${names.join(", ")}.`;
  return new ErrorClass("bad_header", summary, { line, option: "csv.header" });
}

/** The message quotes nothing from the file, because a row that is not the header is customers' data. */
function headerNotFound(closest: FoundHeader | null, expected: ExpectedHeader, context: TextContext): FileError {
  const { missing } = closest?.header ?? new Header([], expected, false);
  const names = missing.map(({ fieldPaths }) => fieldPaths[0]!.text);
  const { delimiter, headerLine } = context.contract.csv;
  const line = closest?.span!.line ?? headerLine ?? 1;
  const badHeader = (summary: string, option: ContractOption, ...hints: string[]): FileError => {
    if (missing.some(({ optional }) => optional))
      hints.push("An optional column may be left out only with may_be_absent.");
    if (missing.some(({ isArray, fieldPaths }) => isArray || fieldPaths[0]!.keys.length > 1))
      hints.push("For JSON inside a cell, set csv.embedded.");
    return new HeaderNotFound("bad_header", summary, { detail: hints.join(" "), line, field: names[0], option });
  };
  if (closest !== null) {
    const hint = "If a column was renamed, add its new name to aliases.";
    return badHeader(`The header at line ${line} lacks ${names.join(", ")}.`, "column.aliases", hint);
  }
  const { buffer, start, end } = context.window;
  const wanted = names.join(", ") || "any of the contract's columns";
  const tried = delimiter === null ? "commas, semicolons, tabs or bars" : `csv.delimiter, ${JSON.stringify(delimiter)}`;
  const where = headerLine === null ? `in the first ${MAX_LINES_SEARCHED} lines` : `at line ${headerLine}`;
  const summary = `No header ${where} holds ${wanted}, when split at ${tried}.`;
  if (buffer.bytes.subarray(start, Math.min(end, start + 100)).includes(0))
    return badHeader(summary, "encoding", "The file holds zero bytes, as UTF-16 does: set encoding.");
  if (headerLine !== null) return badHeader(summary, "csv.header_line", "Check csv.header_line, which counts from 1.");
  const hint = "Set csv.delimiter for another separator, or csv.header: none for a file with no header.";
  return badHeader(summary, "csv.delimiter", hint);
}
