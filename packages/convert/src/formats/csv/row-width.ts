import type { Contract, CsvOptions } from "#contract";
import { type ContractOption, FileError, RecordError } from "../../errors.ts";
import type { Header } from "./header.ts";
import type { Cell } from "./cell.ts";

const VALUE_WITHOUT_NAME = new RecordError(
  "field_count",
  "The row has a value after the last column that has a name. Unless a stray delimiter put it there, name its column.",
);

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
  /** The first line that has had a value there, or 0. */
  #keptLine = 0;

  constructor(header: Header, { csv, unknownFields }: Contract) {
    this.named = header.namedCells;
    this.cells = Math.max(header.names.length, header.namedCells + Number(csv.trailingDelimiter));
    this.#options = csv;
    // A spreadsheet that saves a file of rejects pads its header to the width of the rows that were too long.
    const keepsUnnamed = unknownFields === "keep" && csv.longRows !== "cut" && header.reasonsCell < 0;
    this.#kept = keepsUnnamed ? header.names.length : this.named;
  }

  /** Whether a value in the cell at this position, which is past the last name, goes to `_extra`. */
  keeps(position: number): boolean {
    return position < this.#kept;
  }

  /** Whether a row has too many cells, or a value where the header has no name. */
  isLong(row: readonly Cell[]): boolean {
    return row.length > this.cells || this.#hasSurplusValue(row);
  }

  /** Returns why a row cannot be read, or null if it fits or the contract repairs it. */
  check(row: readonly Cell[], line: number): RecordError | null {
    const { shortRows, longRows } = this.#options;
    const [count, width] = [row.length, this.cells];
    const isShort = count < width && shortRows !== "pad" && !this.#lacksOnlyUnnamedCells(row);
    if (this.isLong(row) ? longRows === "cut" : !isShort) {
      if (this.#kept > this.named) this.#noteUnnamedCells(row, line);
      return null;
    }
    if (count === width) return VALUE_WITHOUT_NAME;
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

  #noteUnnamedCells(row: readonly Cell[], line: number): void {
    if (hasValueFrom(row, this.named)) this.#keptLine ||= line;
    if (row.length !== this.named || this.#options.shortRows === "pad") return;
    this.#kept = this.named;
    if (this.#keptLine === 0) return;
    const summary = `Line ${this.#keptLine} has a value after the header's last name, where line ${line} has no cell, so a stray delimiter may have shifted it.`;
    const detail = "Quote the value that holds the delimiter. If it is a note, name its column in the header.";
    throw new FileError("bad_header", summary, { detail, line: this.#keptLine });
  }

  /**
   * Allows for a file in which only the header ends in a delimiter. The row's last cell must hold something. If it were
   * empty, the row might end in a delimiter too and lack a cell, so that its values had shifted into the wrong columns.
   */
  #lacksOnlyUnnamedCells(row: readonly Cell[]): boolean {
    if (this.#options.trailingDelimiter) return false;
    return row.length === this.named && row.at(-1)!.text.trim() !== "";
  }
}

function hasValueFrom(row: readonly Cell[], position: number): boolean {
  return row.length > position && row.slice(position).some(({ text }) => text.trim() !== "");
}
