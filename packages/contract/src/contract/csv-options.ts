export interface CsvOptions {
  /** Null when it is detected from the header. */
  readonly delimiter: string | null;
  /** One ASCII character, or null when fields are never quoted. */
  readonly quote: string | null;
  /** Whether the contract gives `quote`, and so settles whether the file quotes its cells. */
  readonly isQuoteGiven: boolean;
  /** The ASCII escape character inside quotes, or null when a quote is escaped by doubling it. */
  readonly escape: string | null;
  readonly escapes: "none" | "backslash";
  readonly multiline: boolean;
  readonly quotedEmpty: "missing" | "text";
  readonly comment: string | null;
  readonly header: "find" | "exact" | "none";
  /** Counted from 1. Null when the header is searched for. */
  readonly headerLine: number | null;
  readonly skipAfterHeader: number;
  /** For each of the last lines that are not blank, the source of a regular expression for `fullMatchRegExp`. */
  readonly footer: readonly string[];
  readonly finalNewline: "optional" | "required";
  /** How many characters each line of a fixed-width file has. Null if only padding may follow the last column. */
  readonly lineLength: number | null;
  readonly trailingDelimiter: boolean;
  readonly shortRows: "refuse" | "pad";
  readonly longRows: "refuse" | "cut";
  readonly embedded: readonly { readonly field: string; readonly header: string }[];
}
