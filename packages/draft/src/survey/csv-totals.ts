// Finds the totals and subtotals among a file's records. It goes by their sums, since a label may be in any language.
import { cellKind } from "./cell-kinds.ts";
import type { CellCollector } from "./csv-cells.ts";
import { totalLabel } from "./csv-notes.ts";
import type { Row } from "./csv-rows.ts";

/** A record that may be a total, and the last ordinary record above it. */
export interface TotalRow {
  readonly row: Row;
  readonly above: readonly string[];
}

const MAX_TOTALS = 100;
/** A value is seldom the sum of this many others by chance. */
const MANY_TERMS = 4;

/** The sums of one column's values. Zeros are not counted as terms. */
class ColumnSums {
  sum = 0;
  terms = 0;
  #run = { sum: 0, terms: 0 };
  #subtotals = 0;

  /** Takes the column's new sum. Returns whether the new value adds up those since the last subtotal, or the subtotals. */
  advance(sum: number): boolean {
    const value = sum - this.sum;
    if (value === 0) return false;
    this.sum = sum;
    this.terms++;
    const run = this.#run;
    const isTotal = run.terms > 0 ? run.terms > 1 && isNear(value, run.sum) : isNear(value, this.#subtotals);
    if (isTotal) {
      this.#subtotals += value;
      this.#run = { sum: 0, terms: 0 };
    } else {
      run.sum += value;
      run.terms++;
    }
    return isTotal;
  }
}

function isNear(a: number, b: number): boolean {
  return Math.abs(a - b) < 1e-6;
}

export class TotalFinder {
  readonly #records: CellCollector;
  readonly #columns: ColumnSums[];
  readonly #totals: TotalRow[] = [];
  #first: TotalRow | null = null;
  #last: TotalRow | null = null;
  #ordinary: readonly string[] = [];

  constructor(records: CellCollector) {
    this.#records = records;
    this.#columns = Array.from({ length: records.width }, () => new ColumnSums());
  }

  /** Call it after the collector has taken the row. `isSuspect` says that it looks like a total, whatever it adds up to. */
  add(row: Row, isSuspect: boolean): void {
    let addsUp = false;
    for (let at = 0; at < this.#columns.length; at++) {
      // The third of the ids 1, 2, 3 is no total.
      if (this.#columns[at]!.advance(this.#records.valuesAt(at)?.sum ?? 0) && row.cells[at] !== "3") addsUp = true;
    }
    const above = this.#ordinary;
    this.#last = { row, above };
    this.#first ??= this.#last;
    if (!isSuspect && !(addsUp && standsOut(row.cells, above))) this.#ordinary = row.cells;
    else if (this.#totals.length < MAX_TOTALS) this.#totals.push(this.#last);
  }

  /** `certain` is a lone total whose label and sum agree. The others may be records. */
  finish(): { certain: Row | null; doubtful: TotalRow[] } {
    const totals = this.#totals;
    const [only] = totals;
    if (totals.length === 1 && totalLabel(only!.row.cells) !== null && this.#termsOfSums(only!.row).length > 0)
      return { certain: only!.row, doubtful: [] };
    const isTotal = ({ row }: TotalRow): boolean => {
      const terms = this.#termsOfSums(row, 3);
      return terms.length > 1 || this.#termsOfSums(row, 2).some((count) => count >= MANY_TERMS);
    };
    const end = [this.#first, this.#last].find((one) => one && !totals.includes(one) && isTotal(one));
    return { certain: null, doubtful: end ? [...totals, end].sort((a, b) => a.row.line - b.row.line) : totals };
  }

  /** For each cell of a record that is the sum of the rest of its column, how many values it adds up. */
  #termsOfSums({ cells }: Row, minDigits = 1): number[] {
    return this.#columns.flatMap(({ terms }, at) => {
      const cell = cells[at] ?? "";
      // The record is part of the column's sum, of which it is then half.
      const isHalf = Math.abs((this.#records.valuesAt(at)?.distanceFromSum(cell) ?? 0) - 0.5) < 1e-9;
      return isHalf && terms > 2 && cell.replace(/\D/g, "").length >= minDigits ? terms - 1 : [];
    });
  }
}

/** Whether a row lacks a text that the record above it has, or adds a word to one, as `North Ergebnis` does. */
function standsOut(cells: readonly string[], above: readonly string[]): boolean {
  return above.some((usual, at) => {
    const cell = cells[at] ?? "";
    if (cellKind(cell) === "none") return cellKind(usual) === "text" || (at === 0 && usual !== "");
    return cellKind(usual) === "text" && (cell.startsWith(`${usual} `) || cell.endsWith(` ${usual}`));
  });
}
