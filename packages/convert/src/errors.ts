/**
 * The two ways in which content can break its contract. A `RecordError` rules out one record, and a `FileError` rules
 * out the whole source. Both carry their facts as data, so that no caller has to parse a message. No message holds a
 * cell value, and nor does a `FileProblem`, so they are safe to log.
 */

const MAX_NAMES_SHOWN = 10;

export type RecordCode =
  | "field_count"
  | "bad_quote"
  | "bad_json"
  | "duplicate_field"
  | "unknown_field"
  | "missing_value"
  | "wrong_type"
  | "bad_value"
  | "ambiguous_value"
  | "too_precise"
  | "out_of_range"
  | "not_allowed"
  | "check_failed"
  | "duplicate_key"
  | "missing_parent";

export type FileCode =
  | "empty_file"
  | "bad_compression"
  | "bad_workbook"
  | "bad_parquet"
  | "bad_members"
  | "bad_encoding"
  | "bad_header"
  | "bad_quote"
  | "bad_footer"
  | "bad_json"
  | "unknown_field"
  | "renamed_field"
  | "too_many_bad_records"
  | "too_few_records"
  | "limit_exceeded"
  | "bad_rejects"
  // These depend on other objects, so the loader finds them and a conversion never does.
  | "bad_checksum"
  | "changed_file"
  | "corrected_file"
  | "future_snapshot"
  | "erased_content"
  | "split_file"
  | "incomplete_batch";

type LimitName =
  | "source_bytes"
  | "expansion"
  | "record_bytes"
  | "records"
  | "rows_per_record"
  | "values_per_record"
  | "depth"
  | "fields"
  | "members";

/** A key of a contract, as the YAML spells it. `column.` and `table.` stand for the problem's own column and table. */
export type ContractOption =
  | `column.${"type" | "precision" | "aliases" | "optional" | "nulls" | "true_values" | "round" | "decimal_mark"}`
  | `column.${"format" | "timezone" | "ambiguous_time"}`
  | `column.${"unit" | "negative" | "implied_decimals" | "exponents" | "non_finite" | "excel_text" | "coerce"}`
  | `column.${"min" | "max" | "min_length" | "max_length" | "enum" | "pattern"}`
  | `table.${"each" | "optional" | "on_duplicate" | "checks" | "variants"}`
  | `csv.${"delimiter" | "quote" | "escape" | "header" | "footer" | "short_rows" | "trailing_delimiter"}`
  | `csv.${"header_line" | "multiline" | "long_rows" | "final_newline" | "line_length"}`
  | "column.from"
  | `limits.${LimitName}`
  | `json.${"records" | "stream" | "non_finite"}`
  | "column.from_document"
  | "xlsx.sheet"
  | "format"
  | "zip"
  | "encoding"
  | "unknown_fields"
  | "allow_empty"
  | "delivery"
  | "max_bad"
  | "min_records";

/**
 * Where a problem is, and what would decide it. A fact is absent when it does not apply, or if version 0.1.0 stored the
 * problem.
 */
export interface ProblemFacts {
  /** The name of the input file, which is its key below the input. For a zip, a slash and `member` follow that. */
  readonly file?: string;
  /** The member of a zip that `line` is in. */
  readonly member?: string;
  readonly line?: number;
  /** The CSV header or JSON path that the problem is about. Of several, it is the first. */
  readonly field?: string;
  /** The contract option that decides whether such content loads. */
  readonly option?: ContractOption;
}

/** Why one record cannot load. */
export interface RecordProblem extends ProblemFacts {
  readonly record: number;
  readonly line: number;
  readonly table: string;
  readonly column: string | null;
  readonly code: RecordCode;
  readonly message: string;
  /** The value and the record as they came, cut to a thousand characters. Never log this customer data. */
  readonly value: string | null;
  readonly raw: string;
}

/** Why a whole source is refused. */
export interface FileProblem extends ProblemFacts {
  readonly code: FileCode;
  /** The summary, followed by any advice or by the first bad record's problem. */
  readonly message: string;
  /** One sentence that says what is wrong. */
  readonly summary?: string;
  /** The value of `option`, when that is a limit which the source broke. A percentage is text, such as `"5%"`. */
  readonly limit?: number | string;
  /** The column whose field is `renamed_field`. `field` is then the new path, as `aliases` would give it. */
  readonly table?: string;
  readonly column?: string;
  /** In a workbook, the sheet that `line` is a row of. */
  readonly sheet?: string;
}

/** It is returned and never thrown. Most are made once per column, since a file may have millions of bad values. */
export class RecordError {
  readonly code: RecordCode;
  /** It is written to the audit, so a change to its text changes that file's bytes. */
  readonly message: string;
  readonly option: ContractOption | undefined;

  constructor(code: RecordCode, message: string, option?: ContractOption) {
    this.code = code;
    this.message = message;
    this.option = option;
  }
}

export interface FileErrorFacts extends ProblemFacts, Pick<FileProblem, "limit" | "table" | "column" | "sheet"> {
  /** The text that follows the summary in the message. */
  readonly detail?: string | undefined;
  /** The two figures that should have been equal. They are customers' data, so `toProblem` leaves them out. */
  readonly sides?: string | undefined;
}

export class FileError extends Error {
  readonly code: FileCode;
  readonly #summary: string;
  readonly #facts: FileErrorFacts;

  constructor(code: FileCode, summary: string, facts: FileErrorFacts = {}) {
    super(facts.detail ? `${summary} ${facts.detail}` : summary);
    this.code = code;
    this.#summary = summary;
    this.#facts = facts;
  }

  get sides(): string | undefined {
    return this.#facts.sides;
  }

  /** Returns the same error with its file named. In a zip or a batch of several files, the message opens with that. */
  inFile({ name: file, member }: { name: string; member?: string }, isBatch: boolean): FileError {
    const summary = isBatch || member !== undefined ? `${member ?? file}: ${this.#summary}` : this.#summary;
    return new FileError(this.code, summary, { file, ...(member !== undefined && { member }), ...this.#facts });
  }

  /** Returns the same error with its sheet named. */
  inSheet(sheet: string): FileError {
    const summary = `Sheet ${JSON.stringify(sheet.slice(0, 100))}: ${this.#summary}`;
    return new FileError(this.code, summary, { sheet, ...this.#facts });
  }

  toProblem(): FileProblem {
    const { detail: _detail, sides: _sides, ...facts } = this.#facts;
    return { code: this.code, message: this.message, summary: this.#summary, ...facts };
  }
}

/** Lists the first of some names in a message. */
export function listFirst(names: readonly string[]): string {
  return names.slice(0, MAX_NAMES_SHOWN).join(", ") + (names.length > MAX_NAMES_SHOWN ? ", …" : "");
}

/** `what` is the start of a sentence that says what went past the limit. */
export function limitExceeded(what: string, name: LimitName, limit: number, facts?: FileErrorFacts): FileError {
  const summary = `${what}: limits.${name} is ${limit.toLocaleString("en-US")}.`;
  return new FileError("limit_exceeded", summary, { ...facts, option: `limits.${name}`, limit });
}

export function recordTooLong(line: number, limit: number, detail?: string): FileError {
  return limitExceeded(`The record at line ${line} is too long`, "record_bytes", limit, { detail, line });
}

export function emptyFile(what: "file" | "zip" = "file"): FileError {
  const detail = "If it may be, set allow_empty.";
  return new FileError("empty_file", `The ${what} is empty.`, { detail, option: "allow_empty" });
}

/** A conversion, and so a quarantine record, lists only this many of a source's problems. */
export const MAX_PROBLEMS_LISTED = 100;
