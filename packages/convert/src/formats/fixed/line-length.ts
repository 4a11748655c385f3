// With no delimiters to count, a line's length is the only sign that it was cut, or that its cells have shifted.
import type { ColumnType, Contract } from "#contract";
import { trimBlanks } from "../../bytes.ts";
import { RecordError } from "../../errors.ts";
import type { ColumnReader } from "../../records/column-reader.ts";
import type { Fields } from "./fields.ts";
import { Line } from "./line.ts";
import { TrailingText } from "./trailing-text.ts";

/** An editor may strip a line's last spaces, so it can stop inside these. Half a number or a time looks like a whole one. */
const MAY_STOP_INSIDE: readonly ColumnType[] = ["string", "json", "boolean"];
const DOUBLE_BYTE_ENCODINGS = ["big5", "euc-jp", "euc-kr", "gb18030", "gbk", "shift_jis"];
const NOT_ASCII = /[^\0-\x7f]/;

const PADDED_BY_BYTES = new RecordError(
  "field_count",
  "The line seems to be padded by bytes or UTF-16 units, and not by characters, so its cells have shifted.",
);

/** How many positions a writer has counted for a character. */
type Measure = (character: string) => number;

/**
 * The length that most of these lines share, if they have text after `width` and are not a whole number of records.
 * Otherwise, that of the shortest one that is ASCII, and has nothing but padding after `width`.
 */
export function findUsualLength(lines: readonly string[], width: number): number {
  const longer = lines.map((text) => new Line(text, width)).filter((line) => line.hasTextAfter(width));
  for (const [length, group] of Map.groupBy(longer, ({ length }) => length))
    if (group.length > Math.max(1, lines.length / 2) && length % width !== 0) return length;
  const whole = lines.filter(
    (text) => text.length >= width && !NOT_ASCII.test(text) && trimBlanks(text.slice(width)) === "",
  );
  return whole.length > 0 ? Math.min(...whole.map(({ length }) => length)) : width;
}

export class LineLength {
  /** The shortest line that needs no repair. */
  readonly min: number;
  /** The longest line. Infinite if any amount of padding may follow the last column. */
  readonly max: number;
  /** The length of the file's lines, with that padding. */
  readonly usual: number;
  readonly #trailingText: TrailingText;
  readonly #fields: Fields;
  readonly #readers: ReadonlyMap<string, ColumnReader>;
  readonly #measures: readonly Measure[];
  readonly #tooLong: RecordError;

  constructor(fields: Fields, readers: readonly ColumnReader[], contract: Contract, usual: number) {
    const { csv, encoding } = contract;
    const { list, width } = fields;
    this.min = csv.lineLength ?? Math.max(0, ...list.map(({ column, end }) => (column?.optional === false ? end : 0)));
    this.max = csv.lineLength ?? Infinity;
    this.usual = usual;
    this.#trailingText = new TrailingText(fields, contract, this.min, usual);
    this.#fields = fields;
    this.#readers = new Map(readers.map((reader) => [reader.column.name, reader]));
    this.#measures = [(character) => character.length, (character) => byteLength(character, encoding)];
    const cause = "A line end may be lost, or a value too wide for its column.";
    const message =
      csv.lineLength === null
        ? `The line goes on after the last column, which ends at ${width}. ${cause} If all lines do, set csv.line_length.`
        : `The line is longer than csv.line_length, ${width}. ${cause}`;
    this.#tooLong = new RecordError("field_count", message, "csv.line_length");
  }

  /** Returns why a line's cells may not be at their positions, or null. */
  checkShift(line: Line): RecordError | null {
    if (line.length > this.max) return this.#tooLong;
    if (line.hasTextAfter(this.#fields.width) && !this.#trailingText.isOwnField(line)) return this.#tooLong;
    const isSuspect = line.length < this.usual && NOT_ASCII.test(line.text);
    return isSuspect && this.#measures.some((measure) => this.#fitsOtherwise(line, measure)) ? PADDED_BY_BYTES : null;
  }

  /** Returns why a line is too short to be read without a repair, or null. */
  checkCut(line: Line): RecordError | null {
    const { list, width } = this.#fields;
    if (line.length >= width) return null;
    const cut = list.find((field) => {
      const { column, end } = field;
      if (column === null || end <= line.length) return false;
      return !column.optional || (!MAY_STOP_INSIDE.includes(column.type) && trimBlanks(line.slice(field)) !== "");
    });
    if (!cut && line.length >= this.min) return null;
    const problem = cut
      ? `The line stops before the end of ${cut.name}, which is at ${cut.end}.`
      : `The line is shorter than csv.line_length, ${width}.`;
    const hint = "If lines lose only their last spaces, set csv.short_rows: pad.";
    return new RecordError("field_count", `${problem} ${hint}`, "csv.short_rows");
  }

  /** Whether a short line is whole by another measure, by which it has other cells that could be right. */
  #fitsOtherwise(line: Line, measure: Measure): boolean {
    // Each character is at the first of its positions.
    const positions = Array.from(line.text).flatMap((character) =>
      [character, "", "", ""].slice(0, measure(character)),
    );
    if (positions.length !== this.usual) return false;
    const changed = this.#fields.list.flatMap((field) => {
      const text = trimBlanks(positions.slice(field.start, field.end).join(""));
      return field.column && text !== trimBlanks(line.slice(field))
        ? { reader: this.#readers.get(field.name)!, text }
        : [];
    });
    return changed.length > 0 && !changed.some(({ reader, text }) => reader.alwaysRejects(text));
  }
}

/** For an East Asian encoding, it leaves out the rare characters of three or four bytes. */
function byteLength(character: string, encoding: string): number {
  if (encoding === "utf-8") return Buffer.byteLength(character);
  const isNarrow = !NOT_ASCII.test(character) || (encoding === "shift_jis" && /[\uff61-\uff9f]/.test(character));
  return isNarrow || !DOUBLE_BYTE_ENCODINGS.includes(encoding) ? 1 : 2;
}
