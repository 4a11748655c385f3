import { REASONS_FIELD } from "#contract";
import { afterLineEnd, lineEnd, startsWith } from "../byte.ts";
import type { Reading } from "../reading.ts";
import { type ContractOption, limitExceeded, FileError } from "../errors.ts";
import { unguard } from "../rejects/formula-escape.ts";
import { Header, WantedColumns } from "./columns.ts";
import { Splitter, UNFINISHED } from "./splitter.ts";

export const USUAL_DELIMITERS = [",", ";", "\t", "|"];
const LINES_SEARCHED = 50;
/** A quote in a title may never close. A header is not waited for beyond this. */
const LONGEST_HEADER = 1024 * 1024;

export interface FoundHeader {
  readonly header: Header;
  readonly wanted: WantedColumns;
  readonly delimiter: string;
  /** Where it stands in the window, and its first and last line; null under `header: none`. */
  readonly place: {
    readonly start: number;
    readonly end: number;
    readonly line: number;
    readonly lastLine: number;
  } | null;
}

/** One line, split at one delimiter. */
interface Split {
  readonly names: string[];
  readonly delimiter: string;
  readonly place: NonNullable<FoundHeader["place"]>;
}

/** The contract names the columns, so the header and the delimiter are found, not guessed. Null until enough has arrived. */
export function findHeader(reading: Reading, limit: number): FoundHeader | null {
  const { contract, recorder } = reading;
  const mode = contract.csv.header;
  const wanted = new WantedColumns(contract, recorder.tables[0]!.spec);
  const delimiters = delimitersToTry(reading, wanted);
  const headerless = (delimiter: string): FoundHeader => ({
    header: new Header(wanted.names, wanted, true),
    wanted,
    delimiter,
    place: null,
  });
  const splitting = new Set<string>();
  let closest: FoundHeader | null = null;

  for (const splits of firstLines(reading, limit, delimiters, mode === "exact" ? 1 : LINES_SEARCHED)) {
    if (splits === null) return null;
    // Rejects that are delivered again have a header, whatever the feed's own files have.
    const areRejects = splits.some(({ names }) => names.includes(REASONS_FIELD));
    if (mode === "none" && !areRejects) {
      const delimiter = delimiterByWidth(splits, wanted.names.length + Number(contract.csv.trailingDelimiter));
      if (delimiter !== undefined) return headerless(delimiter);
      for (const split of splits) if (split.names.length > 1) splitting.add(split.delimiter);
      continue;
    }
    for (const { names, delimiter, place } of splits) {
      const header = new Header(areRejects ? names.map(unguard) : names, wanted, mode === "exact");
      const found = { header, wanted, delimiter, place };
      if (header.fits) return checked(found, reading);
      if (header.used.size > (closest?.header.used.size ?? 0)) closest = found;
    }
  }
  // No line has all its fields. They are short rows, or bad ones, at the first delimiter that splits any.
  if (mode === "none") return headerless(delimiters.find((delimiter) => splitting.has(delimiter)) ?? delimiters[0]!);
  throw mode === "exact" ? notExact(wanted) : notFound(closest, wanted, reading);
}

function delimitersToTry({ contract, fileName, recorder }: Reading, wanted: WantedColumns): string[] {
  if (contract.csv.delimiter !== null) return [contract.csv.delimiter];
  // One column fits any delimiter, so the likeliest comes first.
  const decimalComma = recorder.tables[0]!.spec.columns.some(({ decimalMark }) => decimalMark === ",");
  let likeliest = wanted.needs.length === 1 && decimalComma ? ";" : ",";
  if (/\.tsv(?:\.\w+)?$/i.test(fileName)) likeliest = "\t";
  return [...new Set([likeliest, ...USUAL_DELIMITERS])];
}

/** With no names to go by, a delimiter is taken only if no other gives the line as many cells. */
function delimiterByWidth(splits: readonly Split[], width: number): string | undefined {
  const [first, second] = splits.filter(({ names }) => names.length === width);
  if (!first || !second || width === 1) return first?.delimiter;
  const both = `${JSON.stringify(first.delimiter)} and at ${JSON.stringify(second.delimiter)}`;
  throw new FileError("bad_header", `Line ${first.place.line} has ${width} fields when split both at ${both}.`, {
    detail: "Set csv.delimiter.",
    line: first.place.line,
    option: "csv.delimiter",
  });
}

/** Each of the first lines, split at each delimiter; then null, if more of the file is needed to go on. */
function* firstLines(reading: Reading, limit: number, delimiters: string[], lines: number): Generator<Split[] | null> {
  const { window, contract } = reading;
  const { fields } = contract.limits;
  const { bytes } = window.slab;
  const comment = contract.csv.comment === null ? null : Buffer.from(contract.csv.comment);
  const splitters = delimiters.map((delimiter) => new Splitter(window.slab, delimiter, contract.csv));
  for (let line = 1, start = window.start; line <= lines; line++, start = afterLineEnd(bytes, lineEnd(bytes, start))) {
    if (start >= limit) return window.final ? undefined : yield null;
    if (comment !== null && startsWith(bytes, start, comment)) continue;
    const splits: Split[] = [];
    for (const [index, splitter] of splitters.entries()) {
      splitter.line = line;
      splitter.limit = limit;
      const row = splitter.rowIfSound(bytes, start, fields);
      if (row === null) continue;
      if (row.cells.length > fields) throw limitExceeded(`Line ${line} has too many cells`, "fields", fields, { line });
      if (row.end !== UNFINISHED) {
        const place = { start, end: row.end, line, lastLine: splitter.line };
        splits.push({ names: row.cells.map((cell) => cell.text), delimiter: delimiters[index]!, place });
      } else if (!window.final && limit - start < LONGEST_HEADER) return yield null;
    }
    yield splits;
  }
}

function checked(found: FoundHeader, { contract }: Reading): FoundHeader {
  const { header, wanted } = found;
  const { line } = found.place!;
  const at = `The header at line ${line}`;
  if (header.doubled.size > 0)
    throw new FileError("bad_header", `${at} has more than one column named ${[...header.doubled].join(", ")}.`, {
      line,
      field: [...header.doubled][0]!,
    });
  const names = header.names.filter((_, cell) => cell !== header.reasons);
  if (contract.csv.header === "exact" && JSON.stringify(names) !== JSON.stringify(wanted.names)) {
    throw notExact(wanted);
  }
  const unknown = header.unknown().map(({ name }) => name.slice(0, 100));
  if (contract.unknownFields === "refuse" && unknown.length > 0) {
    throw new FileError(
      "bad_header",
      `${at} has columns that the contract does not read, and unknown_fields is refuse: ${unknown.slice(0, 100).join(", ")}.`,
      { line, field: unknown[0]!, option: "unknown_fields" },
    );
  }
  return found;
}

function notExact(wanted: WantedColumns): FileError {
  return new FileError(
    "bad_header",
    `With csv.header: exact, line 1 must hold these names and no others, in this order and case: ${wanted.names.join(", ")}.`,
    { line: 1, option: "csv.header" },
  );
}

/** Names nothing from the file: a row that is not the header is data. */
function notFound(closest: FoundHeader | null, wanted: WantedColumns, { contract, window }: Reading): FileError {
  const { missing } = closest?.header ?? new Header([], wanted, false);
  const lacking = missing.map(({ places }) => places[0]!.text).join(", ");
  const hints: string[] = [];
  let option: ContractOption = "column.aliases";
  if (closest !== null) {
    hints.push(
      `The header at line ${closest.place!.line} lacks ${lacking}.`,
      "If a column was renamed, add its new name to aliases.",
    );
  } else {
    const { delimiter } = contract.csv;
    const split =
      delimiter === null ? "commas, semicolons, tabs or bars" : `csv.delimiter, ${JSON.stringify(delimiter)}`;
    const hasZeroByte = window.slab.bytes.subarray(window.start, Math.min(window.end, window.start + 100)).includes(0);
    option = hasZeroByte ? "encoding" : "csv.delimiter";
    hints.push(
      `No header in the first ${LINES_SEARCHED} lines holds ${lacking || "any of the contract's columns"}, when split at ${split}.`,
      hasZeroByte
        ? "The file holds zero bytes, as UTF-16 does: set encoding."
        : "Set csv.delimiter for another separator, or csv.header: none for a file with no header.",
    );
  }
  if (missing.some(({ optional }) => optional))
    hints.push("An optional column may be left out only with may_be_absent.");
  if (missing.some(({ isArray, places }) => isArray || places[0]!.keys.length > 1))
    hints.push("For JSON inside a cell, set csv.embedded.");
  const field = missing[0]?.places[0]!.text;
  const facts = { line: closest?.place!.line ?? 1, ...(field && { field }), option };
  return new FileError("bad_header", hints[0]!, { detail: hints.slice(1).join(" "), ...facts });
}
