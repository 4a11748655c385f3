// The contract names the columns, so the header's line and the delimiter are found by searching, and are never guessed.
import { type Contract, REASONS_FIELD } from "#contract";
import { afterLineEnd, findLineEnd, startsWith } from "../../bytes.ts";
import { type ContractOption, FileError, limitExceeded } from "../../errors.ts";
import { unescapeFormula } from "../../rejects/formula-escape.ts";
import type { TextContext } from "../text.ts";
import { ExpectedHeader, Header } from "./header.ts";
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
  let closest: FoundHeader | null = null;

  for (const splits of splitFirstLines(context, limit, delimiters)) {
    if (splits === null) return null;
    // A file of rejects always has a header, even if the feed's own files have none.
    const isRejectsFile = splits.some(({ names }) => names.includes(REASONS_FIELD));
    tally.isRejectsFile ||= isRejectsFile;
    if (mode === "none" && !isRejectsFile) {
      const delimiter = delimiterByWidth(splits, expected.names.length + Number(contract.csv.trailingDelimiter));
      if (delimiter !== undefined) return headerless(delimiter);
      for (const split of splits) if (split.names.length > 1) seenDelimiters.add(split.delimiter);
      continue;
    }
    for (const { names, delimiter, span } of splits) {
      const header = new Header(isRejectsFile ? names.map(unescapeFormula) : names, expected, mode === "exact");
      const found = { header, expected, delimiter, span };
      if (header.matches) return checkHeader(found, contract);
      if (header.usedCells.size > (closest?.header.usedCells.size ?? 0)) closest = found;
    }
  }
  // No line has all its fields. The lines are then read as short or bad rows, with the first delimiter that splits any.
  if (mode === "none") return headerless(delimiters.find((one) => seenDelimiters.has(one)) ?? delimiters[0]!);
  throw mode === "exact" ? headerNotExact(expected) : headerNotFound(closest, expected, context);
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
function delimiterByWidth(splits: readonly SplitLine[], width: number): string | undefined {
  const [first, second] = splits.filter(({ names }) => names.length === width);
  if (!first || !second || width === 1) return first?.delimiter;
  const { line } = first.span;
  const both = `${JSON.stringify(first.delimiter)} and at ${JSON.stringify(second.delimiter)}`;
  const summary = `Line ${line} has ${width} fields when split both at ${both}.`;
  throw new FileError("bad_header", summary, { detail: "Set csv.delimiter.", line, option: "csv.delimiter" });
}

/** Yields each of the first lines, split at each delimiter. It ends with null if it needs more of the file to go on. */
function* splitFirstLines(context: TextContext, limit: number, delimiters: string[]): Generator<SplitLine[] | null> {
  const { window, contract } = context;
  const { fields } = contract.limits;
  const { bytes } = window.buffer;
  const lines = contract.csv.header === "exact" ? 1 : MAX_LINES_SEARCHED;
  const comment = contract.csv.comment === null ? null : Buffer.from(contract.csv.comment);
  const splitters = delimiters.map((delimiter) => new CellSplitter(window.buffer, delimiter, contract.csv));
  let { start } = window;
  for (let line = 1; line <= lines; line++, start = afterLineEnd(bytes, findLineEnd(bytes, start))) {
    if (start >= limit) return window.isFinal ? undefined : yield null;
    if (comment !== null && startsWith(bytes, start, comment)) continue;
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

/** Throws if a header that has every required field breaks some other rule. */
function checkHeader(found: FoundHeader, contract: Contract): FoundHeader {
  const { header, expected } = found;
  const { line } = found.span!;
  const badHeader = (problem: string, fields: string[], option?: ContractOption): FileError => {
    const summary = `The header at line ${line} ${problem} ${fields.join(", ")}.`;
    return new FileError("bad_header", summary, { line, field: fields[0], option });
  };
  if (header.duplicateNames.size > 0) throw badHeader("has more than one column named", [...header.duplicateNames]);
  const names = header.names.filter((_, cell) => cell !== header.reasonsCell);
  if (contract.csv.header === "exact" && JSON.stringify(names) !== JSON.stringify(expected.names))
    throw headerNotExact(expected);
  const unknown = header.unknownCells().map(({ name }) => name.slice(0, 100));
  if (contract.unknownFields !== "refuse" || unknown.length === 0) return found;
  const problem = "has columns that the contract does not read, and unknown_fields is refuse:";
  throw badHeader(problem, unknown.slice(0, 100), "unknown_fields");
}

function headerNotExact({ names }: ExpectedHeader): FileError {
  const summary = `With csv.header: exact, line 1 must hold these names and no others, in this order and case: ${names.join(", ")}.`;
  return new FileError("bad_header", summary, { line: 1, option: "csv.header" });
}

/** The message quotes nothing from the file, because a row that is not the header is customers' data. */
function headerNotFound(closest: FoundHeader | null, expected: ExpectedHeader, context: TextContext): FileError {
  const { missing } = closest?.header ?? new Header([], expected, false);
  const names = missing.map(({ fieldPaths }) => fieldPaths[0]!.text);
  const line = closest?.span!.line ?? 1;
  const badHeader = (summary: string, option: ContractOption, ...hints: string[]): FileError => {
    if (missing.some(({ optional }) => optional))
      hints.push("An optional column may be left out only with may_be_absent.");
    if (missing.some(({ isArray, fieldPaths }) => isArray || fieldPaths[0]!.keys.length > 1))
      hints.push("For JSON inside a cell, set csv.embedded.");
    return new FileError("bad_header", summary, { detail: hints.join(" "), line, field: names[0], option });
  };
  if (closest !== null) {
    const hint = "If a column was renamed, add its new name to aliases.";
    return badHeader(`The header at line ${line} lacks ${names.join(", ")}.`, "column.aliases", hint);
  }
  const { delimiter } = context.contract.csv;
  const { buffer, start, end } = context.window;
  const wanted = names.join(", ") || "any of the contract's columns";
  const tried = delimiter === null ? "commas, semicolons, tabs or bars" : `csv.delimiter, ${JSON.stringify(delimiter)}`;
  const summary = `No header in the first ${MAX_LINES_SEARCHED} lines holds ${wanted}, when split at ${tried}.`;
  if (buffer.bytes.subarray(start, Math.min(end, start + 100)).includes(0))
    return badHeader(summary, "encoding", "The file holds zero bytes, as UTF-16 does: set encoding.");
  const hint = "Set csv.delimiter for another separator, or csv.header: none for a file with no header.";
  return badHeader(summary, "csv.delimiter", hint);
}
