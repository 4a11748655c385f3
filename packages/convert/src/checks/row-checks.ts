// Judges a record by its tables' `checks`, on the values that lie in the column buffers. Integers have any size.
import { Decimal } from "decimal.js";
import type { Check, Comparison, Expression } from "#contract";
import { Order } from "../../kernel/codes.ts";
import { RecordError } from "../errors.ts";
import type { OutputTable } from "../output/table.ts";
import type { Verdict } from "../records/verdict.ts";
import type { Value } from "../values/converter.ts";
import { formatStored, parseStored, storedValueAt } from "../values/stored.ts";

/** For each comparison, the bits of the orders that pass. */
export const PASSING_ORDERS: Readonly<Record<Comparison, number>> = {
  "=": Order.Equal,
  "!=": Order.Less | Order.Greater | Order.Unordered,
  "<": Order.Less,
  "<=": Order.Less | Order.Equal,
  ">": Order.Greater,
  ">=": Order.Greater | Order.Equal,
};

/** `row` is the checked row, and `nestedRow` is the row that a sum or a count has reached. */
type Evaluate = (row: number, nestedRow: number) => Value | null;

/** The most decimal places that a column can have. */
const MAX_SCALE = 38;

/** One check of one table. */
export class RowCheck {
  readonly #check: Check;
  readonly #table: OutputTable;
  readonly #tables: readonly OutputTable[];
  readonly #left: Evaluate;
  readonly #right: Evaluate;
  readonly #error: RecordError;

  constructor(check: Check, table: OutputTable, tables: readonly OutputTable[]) {
    this.#check = check;
    this.#table = table;
    this.#tables = tables;
    this.#left = this.#compile(check.left);
    this.#right = this.#compile(check.right);
    this.#error = new RecordError("check_failed", `Fails the check ${check.text}.`, "table.checks");
  }

  static allOf(tables: readonly OutputTable[]): RowCheck[] {
    return tables.flatMap((table) => table.spec.checks.map((check) => new RowCheck(check, table, tables)));
  }

  /**
   * Reports the first of the current record's rows that fails. Its two sides are customers' data, so they go in the
   * problem's value and not in its message.
   */
  judge(verdict: Verdict): void {
    const table = this.#table;
    const { comparison } = this.#check;
    for (let row = table.writer.rows; row < table.nextRow; row++) {
      const [left, right] = [this.#left(row, 0), this.#right(row, 0)];
      if (left === null || right === null || compare(left, right) & PASSING_ORDERS[comparison]) continue;
      const sides = `left ${this.#format(left)}, right ${this.#format(right)}`;
      const place = table.parent ? `row ${row - table.writer.rows + 1} of ${table.spec.name}: ` : "";
      return verdict.report(table, null, this.#error, place + sides);
    }
  }

  #format(side: Value): string {
    const { type, scale } = this.#check;
    const text = formatStored(side, type, scale);
    return scale > MAX_SCALE ? text.replace(/\.?0+$/, "") : text;
  }

  #compile(expression: Expression): Evaluate {
    switch (expression.kind) {
      case "constant": {
        const value = parseStored(expression.value, this.#check.type);
        return () => value;
      }
      case "column": {
        const table = this.#find(expression.table);
        const buffer = table.buffer(expression.column);
        return table === this.#table
          ? (row) => storedValueAt(buffer, row)
          : (_, nestedRow) => storedValueAt(buffer, nestedRow);
      }
      case "digits": {
        const of = this.#compile(expression.of);
        return (row, nestedRow) => {
          const value = of(row, nestedRow) as number | null;
          if (value === null || !Number.isFinite(value)) return value;
          return BigInt(new Decimal(value).toFixed(expression.scale).replace(".", ""));
        };
      }
      case "sum":
      case "count":
        return this.#compileAggregate(expression.kind, this.#find(expression.table), this.#compile(expression.of));
      default: {
        const [{ kind }, left, right] = [expression, this.#compile(expression.left), this.#compile(expression.right)];
        return (row, nestedRow) => {
          const [a, b] = [left(row, nestedRow), right(row, nestedRow)];
          return a === null || b === null ? null : calculate(a, kind, b);
        };
      }
    }
  }

  /** As in SQL, a sum of nothing but nulls is null. */
  #compileAggregate(kind: "sum" | "count", nested: OutputTable, of: Evaluate): Evaluate {
    return (row) => {
      const [start, end] = [nested.firstRowIn(this.#table, row), nested.firstRowIn(this.#table, row + 1)];
      let total: Value | null = kind === "sum" && end > start ? null : 0n;
      for (let nestedRow = start; nestedRow < end; nestedRow++) {
        const value = of(row, nestedRow);
        if (value !== null) total = calculate(total ?? 0n, "+", kind === "sum" ? value : 1n);
      }
      return total;
    };
  }

  #find(name: string): OutputTable {
    return this.#tables.find(({ spec }) => spec.name === name)!;
  }
}

/** An operand that is no integer stands for a double that is not finite. */
function calculate(a: Value, operator: "+" | "-" | "*", b: Value): Value {
  if (typeof a !== "bigint" || typeof b !== "bigint") return NaN;
  return operator === "+" ? a + b : operator === "-" ? a - b : a * b;
}

/** Texts are ordered by their code points, as their UTF-8 is. */
function compare(a: Value, b: Value): Order {
  if (a === b) return Order.Equal;
  if (typeof a === "string") return Buffer.from(a).compare(Buffer.from(b as string)) < 0 ? Order.Less : Order.Greater;
  return a < (b as bigint) ? Order.Less : a > (b as bigint) ? Order.Greater : Order.Unordered;
}
