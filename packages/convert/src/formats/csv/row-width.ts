import type { CsvOptions } from "#contract";
import { type ContractOption, RecordError } from "../../errors.ts";
import type { Header } from "./header.ts";
import type { Cell } from "./cell.ts";

/** How many cells the rows under one header must have. */
export class RowWidth {
  /** How many cells have a name, and how many a row must have. They differ when delimiters follow the last name. */
  readonly named: number;
  readonly cells: number;
  readonly #options: CsvOptions;
  /**
   * How many cells may hold a value. Under `unknown_fields: keep` those under the header's last, empty names may too,
   * until a row shows that only the header ends in a delimiter. A value there has then been pushed along by a stray one.
   */
  #kept: number;
  #hasKeptValue = false;

  constructor(header: Header, options: CsvOptions, keepsUnknown: boolean) {
    this.named = header.namedCells;
    this.cells = Math.max(header.names.length, header.namedCells + Number(options.trailingDelimiter));
    this.#options = options;
    this.#kept = keepsUnknown && options.longRows !== "cut" ? header.names.length : this.named;
  }

  /** Whether a row has too many cells, or a value where the header has no name. */
  isLong(row: readonly Cell[]): boolean {
    return row.length > this.cells || this.#hasSurplusValue(row);
  }

  /** Returns why a row cannot be read, or null if it fits or the contract repairs it. */
  check(row: readonly Cell[]): RecordError | null {
    const { shortRows, longRows } = this.#options;
    const [count, width] = [row.length, this.cells];
    const isShort = count < width && shortRows !== "pad" && !this.#lacksOnlyUnnamedCells(row);
    if (this.isLong(row) ? longRows === "cut" : !isShort) {
      if (this.#kept > this.named) this.#noteUnnamedCells(row);
      return null;
    }
    if (count === width)
      return new RecordError("field_count", "The row has a value after the last column that has a name.");
    const problem = `The row has ${count} ${count === 1 ? "field" : "fields"} where ${width} are expected.`;
    const error = (hint: string, option: ContractOption): RecordError =>
      new RecordError("field_count", `${problem} ${hint}`, option);
    if (count < width) return error("If last fields may be left out, set csv.short_rows: pad.", "csv.short_rows");
    if (count === width + 1 && !this.#hasSurplusValue(row))
      return error("If every row ends in a delimiter, set csv.trailing_delimiter.", "csv.trailing_delimiter");
    const hint = "A value may hold an unquoted delimiter. If rows have gained last fields, set csv.long_rows: cut.";
    return error(hint, "csv.long_rows");
  }

  #hasSurplusValue(row: readonly Cell[]): boolean {
    return hasValueFrom(row, this.#kept);
  }

  #noteUnnamedCells(row: readonly Cell[]): void {
    this.#hasKeptValue ||= hasValueFrom(row, this.named);
    if (row.length === this.named && this.#options.shortRows !== "pad") this.#kept = this.named;
  }

  /**
   * Allows for a file in which only the header ends in a delimiter. The row's last cell must hold something. If it were
   * empty, the row might end in a delimiter too and lack a cell, so that its values had shifted into the wrong columns.
   */
  #lacksOnlyUnnamedCells(row: readonly Cell[]): boolean {
    if (this.#options.trailingDelimiter || this.#hasKeptValue) return false;
    return row.length === this.named && row.at(-1)!.text.trim() !== "";
  }
}

function hasValueFrom(row: readonly Cell[], position: number): boolean {
  return row.length > position && row.slice(position).some(({ text }) => text.trim() !== "");
}
