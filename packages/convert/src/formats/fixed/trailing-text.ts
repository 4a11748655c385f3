// Text after a line's last column is usually a filler, or a field that the contract does not read. But a lost line end
// leaves text there too, and so does a value that is too wide for its column, which shifts the cells after it.
import type { ColumnType, Contract } from "#contract";
import { trimBlanks } from "../../bytes.ts";
import type { Field, Fields } from "./fields.ts";
import type { Line } from "./line.ts";

const WRITTEN_IN_DIGITS: readonly ColumnType[] = ["int32", "int64", "decimal", "double", "date"];
/** What may be the end of a number or a date: digits, marks, a sign or an exponent. */
const REST_OF_NUMBER = /^(?:[\d.,'/:()+\u2212-]|e[+-]?\d|(?:CR|DR|DB)\b)/i;

/** Tells trailing text that is a field of its own from text that shows a damaged line. */
export class TrailingText {
  readonly #width: number;
  readonly #usualLength: number;
  readonly #last: Field;
  /** The length of the shortest record. */
  readonly #minLength: number;
  readonly #recordsHaveDigits: boolean;

  constructor({ list, width }: Fields, { csv }: Contract, minLength: number, usualLength: number) {
    const padsLines = csv.shortRows === "pad";
    this.#width = width;
    this.#usualLength = usualLength;
    this.#last = list.find(({ end }) => end === width)!;
    this.#minLength = padsLines ? 1 : minLength;
    this.#recordsHaveDigits = list.some(({ column }) => column?.optional === false && isWrittenInDigits(column.type));
  }

  /** The line must have text after its last column. */
  isOwnField(line: Line): boolean {
    const text = line.textAfter(this.#width);
    const length = line.length - (text.length - text.trimEnd().length);
    const isTooLong =
      this.#usualLength > this.#width ? length > this.#usualLength : this.#mayBeTwoRecords(line, length);
    return !isTooLong && !this.#mayContinue(line.slice(this.#last), text);
  }

  #mayBeTwoRecords({ text }: Line, length: number): boolean {
    return length >= 2 * this.#minLength && (!this.#recordsHaveDigits || /\d/.test(text.slice(this.#minLength)));
  }

  /** Whether the text may be the end of the last column's value. One space may be between two of its words. */
  #mayContinue(cell: string, text: string): boolean {
    const spaces = cell.length - cell.trimEnd().length + (text.length - text.trimStart().length);
    if (!isWrittenInDigits(this.#last.column!.type)) return spaces < 2;
    return REST_OF_NUMBER.test(trimBlanks(text)) && (spaces < 2 || trimBlanks(cell) === "");
  }
}

function isWrittenInDigits(type: ColumnType): boolean {
  return WRITTEN_IN_DIGITS.includes(type);
}
