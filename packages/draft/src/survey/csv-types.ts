/** How cells are quoted and escaped, as the contract's `csv` keys of these names. */
export type Quoting = { readonly quote?: "" | '"'; readonly escape?: "\\"; readonly escapes?: "backslash" };
export type Dialect = Quoting & { readonly delimiter: string; readonly comment?: "#" | undefined };

export interface Row {
  /** The cells' texts. Those that were not quoted are trimmed. */
  readonly cells: string[];
  /** Is true at the index of each cell that is written as `""`. */
  readonly isQuotedEmpty: readonly boolean[];
  /** The row as the file has it, without its last line end. */
  readonly raw: string;
  readonly line: number;
  readonly isComment?: boolean;
}
