export interface CsvOptions {
  /** Null when it is detected from the header. */
  readonly delimiter: string | null;
  /** One ASCII character, or null when fields are never quoted. */
  readonly quote: string | null;
  /** The ASCII escape character inside quotes, or null when a quote is escaped by doubling it. */
  readonly escape: string | null;
  readonly comment: string | null;
  readonly header: "find" | "exact" | "none";
  /** The source of a regular expression, for `fullMatchRegExp`. */
  readonly footer: string | null;
  readonly trailingDelimiter: boolean;
  readonly shortRows: "refuse" | "pad";
  readonly embedded: readonly { readonly field: string; readonly header: string }[];
}
