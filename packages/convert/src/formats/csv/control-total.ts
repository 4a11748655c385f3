import { type Column, footerGroups, mayHaveControlTotal } from "#contract";
import { DoubleColumn, type Int128Column, type IntegerColumn } from "#parquet";
import type { Repair } from "../../../kernel/codes.ts";
import { FileError, RecordError } from "../../errors.ts";
import type { ColumnReader } from "../../records/column-reader.ts";
import { type Converter, Origin } from "../../values/converter.ts";
import { exactConverter, formatScaled, parseScaled } from "../../values/number.ts";
import type { ReadContext } from "../format.ts";

/** A total may have more digits than its column, and an unrounded value more decimal places. */
const TOTAL_PRECISION = 76;
const PLACES_BEFORE_ROUNDING = 20;

/** The totals that the footer may state, for the columns among `readers`. */
export function controlTotalsOf({ contract }: ReadContext, readers: readonly ColumnReader[]): ControlTotal[] {
  const groups = footerGroups(contract.csv);
  return readers
    .filter(({ column }) => groups.includes(column.name) && mayHaveControlTotal(column, contract.csv))
    .map((reader) => new ControlTotal(reader));
}

/** Sums a column over every record that is read, loaded or not, to compare with a footer. Missing values add nothing. */
export class ControlTotal {
  readonly reader: ColumnReader;
  /** False once a record's value could not be read. The sum is then unknown. */
  isKnown = true;
  readonly #column: Column;
  /** Reads a number as the column does, but without its limit on digits. */
  readonly #wide: Converter;
  /** Under `round`, reads a number as it was before rounding. */
  readonly #unrounded: Converter | null;
  #values = 0;
  #sum = 0n;
  #unroundedSum = 0n;
  /** For a double column, the sum and the sum of the values' magnitudes. */
  #doubleSum = 0;
  #magnitude = 0;

  constructor(reader: ColumnReader) {
    const { column, dotsAreAmbiguous } = reader;
    const withScale = (scale: number): Converter =>
      exactConverter({ ...column, type: "decimal", precision: TOTAL_PRECISION, scale }, dotsAreAmbiguous);
    this.reader = reader;
    this.#column = column;
    this.#wide = column.type === "double" ? reader.converter : withScale(column.scale);
    this.#unrounded = column.round === null ? null : withScale(column.scale + PLACES_BEFORE_ROUNDING);
  }

  /** Whether the values that are stored are all that it needs, so that it can follow the fast path. */
  get canAddRows(): boolean {
    return this.#unrounded === null;
  }

  /** Adds the value of a record that the general path has read. It must not be a missing one. */
  addValue(cell: string, origin: Origin): void {
    const text = this.reader.strip(cell, origin);
    const repairs: Repair[] = [];
    const value = this.reader.converter.convert(text, origin, repairs);
    const unrounded = this.#unrounded?.convert(text, origin, repairs) ?? 0n;
    if (typeof value === "number") this.#addDouble(value);
    else if (typeof value !== "bigint" || typeof unrounded !== "bigint") this.isKnown = false;
    else {
      this.#values++;
      this.#sum += value;
      this.#unroundedSum += unrounded;
    }
  }

  /** Adds the rows that the fast path has put in the column's buffer. */
  addRows(start: number, end: number): void {
    const { buffer } = this.reader;
    for (let row = start; row < end; row++) {
      if (buffer.isNull(row)) continue;
      if (buffer instanceof DoubleColumn) this.#addDouble(buffer.values[row]!);
      else this.#values++;
    }
    if (!(buffer instanceof DoubleColumn)) this.#sum += (buffer as IntegerColumn | Int128Column).sum(end, start);
  }

  /** Returns why a footer that states this total is wrong, or null if it is right. The sum must be known. */
  check(written: string, line: number): FileError | null {
    const { name, scale, type } = this.#column;
    const refuse = (summary: string): FileError =>
      new FileError("bad_footer", summary, { line, field: name, option: "csv.footer" });
    const text = this.reader.strip(written.trim(), Origin.Cell);
    // The sum of no values is often written as a missing one.
    if (this.#values === 0 && (text === "" || !this.reader.holdsValue(text, Origin.Cell))) return null;
    const stated = this.#wide.convert(text, Origin.Cell, []);
    if (stated instanceof RecordError && stated.code === "too_precise")
      return refuse(`The footer's total of ${name} has more decimal places than that column. Set the column's round.`);
    if (stated instanceof RecordError)
      return refuse(`The footer's total of ${name} is not a number as that column writes them.`);
    if (this.#equals(stated as bigint | number)) return null;
    const [says, holds] =
      type === "double" ? [stated, this.#doubleSum] : [stated as bigint, this.#sum].map((n) => formatScaled(n, scale));
    // The sum of one value is a cell's value, and no message holds one of those.
    const figures = this.#values === 1 ? "differs from its sum" : `is ${says}, and the records add up to ${holds}`;
    return refuse(`The footer's total of ${name} ${figures}: some were lost, added or changed on the way.`);
  }

  #equals(stated: bigint | number): boolean {
    // Doubles give another sum in another order, but within this bound.
    if (typeof stated === "number")
      return Math.abs(stated - this.#doubleSum) <= this.#values * Number.EPSILON * this.#magnitude;
    const { scale, round } = this.#column;
    if (stated === this.#sum || round === null) return stated === this.#sum;
    // The sender may have added the values up before rounding them.
    return stated === parseScaled(formatScaled(this.#unroundedSum, scale + PLACES_BEFORE_ROUNDING), scale, round, []);
  }

  #addDouble(value: number): void {
    this.#values++;
    this.#doubleSum += value;
    this.#magnitude += Math.abs(value);
    if (!Number.isFinite(this.#magnitude)) this.isKnown = false;
  }
}
