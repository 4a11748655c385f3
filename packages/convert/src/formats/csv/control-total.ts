import { type Column, footerGroups, formatScaled, mayHaveControlTotal } from "#contract";
import { DoubleColumn, type Int128Column, type IntegerColumn } from "#parquet";
import type { Repair } from "../../../kernel/codes.ts";
import { FileError, RecordError } from "../../errors.ts";
import type { ColumnReader } from "../../records/column-reader.ts";
import type { PartialSum } from "../../segments/segment.ts";
import { type Converter, Origin } from "../../values/converter.ts";
import { exactConverter, parseScaled } from "../../values/number.ts";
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

const NO_VALUES: Readonly<PartialSum> = { isKnown: true, values: 0, exact: 0n, unrounded: 0n, double: 0, magnitude: 0 };

/** Sums a column over every record that is read, loaded or not, to compare with a footer. Missing values add nothing. */
export class ControlTotal {
  readonly reader: ColumnReader;
  readonly #column: Column;
  /** Reads a number as the column does, but without its limit on digits. */
  readonly #wide: Converter;
  /** Under `round`, reads a number as it was before rounding. */
  readonly #unrounded: Converter | null;
  #sum = { ...NO_VALUES };

  constructor(reader: ColumnReader) {
    const { column, dotsAreAmbiguous } = reader;
    const withScale = (scale: number): Converter =>
      exactConverter({ ...column, type: "decimal", precision: TOTAL_PRECISION, scale }, dotsAreAmbiguous);
    this.reader = reader;
    this.#column = column;
    this.#wide = column.type === "double" ? reader.converter : withScale(column.scale);
    this.#unrounded = column.round === null ? null : withScale(column.scale + PLACES_BEFORE_ROUNDING);
  }

  get isKnown(): boolean {
    return this.#sum.isKnown && Number.isFinite(this.#sum.magnitude);
  }

  /** Returns the sum so far, and starts a new one. */
  take(): PartialSum {
    const taken = this.#sum;
    this.#sum = { ...NO_VALUES };
    return taken;
  }

  add(other: PartialSum): void {
    const sum = this.#sum;
    sum.isKnown &&= other.isKnown;
    for (const part of ["values", "double", "magnitude"] as const) sum[part] += other[part];
    for (const part of ["exact", "unrounded"] as const) sum[part] += other[part];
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
    else if (typeof value !== "bigint" || typeof unrounded !== "bigint") this.#sum.isKnown = false;
    else {
      this.#sum.values++;
      this.#sum.exact += value;
      this.#sum.unrounded += unrounded;
    }
  }

  addUnreadable(): void {
    this.#sum.isKnown = false;
  }

  /** Adds the rows that the fast path has put in the column's buffer. */
  addRows(start: number, end: number): void {
    const { buffer } = this.reader;
    for (let row = start; row < end; row++) {
      if (buffer.isNull(row)) continue;
      if (buffer instanceof DoubleColumn) this.#addDouble(buffer.values[row]!);
      else this.#sum.values++;
    }
    if (!(buffer instanceof DoubleColumn)) this.#sum.exact += (buffer as IntegerColumn | Int128Column).sum(end, start);
  }

  /** Returns why a footer that states this total is wrong, or null if it is right. The sum must be known. */
  check(written: string, line: number): FileError | null {
    const { name, type, scale } = this.#column;
    const refuse = (summary: string, sides?: string): FileError =>
      new FileError("bad_footer", summary, { sides, line, field: name, option: "csv.footer" });
    const text = this.reader.strip(written.trim(), Origin.Cell);
    // The sum of no values is often written as a missing one.
    if (this.#sum.values === 0 && (text === "" || !this.reader.holdsValue(text, Origin.Cell))) return null;
    const stated = this.#wide.convert(text, Origin.Cell, []);
    if (stated instanceof RecordError && stated.code === "too_precise")
      return refuse(`The footer's total of ${name} has more decimal places than that column. Set the column's round.`);
    if (stated instanceof RecordError)
      return refuse(`The footer's total of ${name} is not a number as that column writes them.`);
    if (this.#equals(stated as bigint | number)) return null;
    const [total, sum] = [stated as bigint | number, type === "double" ? this.#sum.double : this.#sum.exact];
    const format = (figure: bigint | number): string =>
      typeof figure === "bigint" ? formatScaled(figure, scale) : String(figure);
    return refuse(
      `The footer's total of ${name} is ${total > sum ? "more" : "less"} than its sum: records were lost, added or changed on the way.`,
      `total ${format(total)}, sum ${format(sum)}`,
    );
  }

  #equals(stated: bigint | number): boolean {
    // Doubles give another sum in another order, but within this bound.
    if (typeof stated === "number")
      return Math.abs(stated - this.#sum.double) <= this.#sum.values * Number.EPSILON * this.#sum.magnitude;
    const { scale, round } = this.#column;
    if (stated === this.#sum.exact || round === null) return stated === this.#sum.exact;
    // The sender may have added the values up before rounding them.
    return stated === parseScaled(formatScaled(this.#sum.unrounded, scale + PLACES_BEFORE_ROUNDING), scale, round, []);
  }

  #addDouble(value: number): void {
    this.#sum.values++;
    this.#sum.double += value;
    this.#sum.magnitude += Math.abs(value);
  }
}
