import { fullMatchRegExp, RECORD_COUNT_GROUP } from "#contract";
import { findLineEnd, isBlank, isLineEnd } from "../../bytes.ts";
import { FileError } from "../../errors.ts";
import type { TextContext } from "../text.ts";
import type { ControlTotal } from "./control-total.ts";
import { USUAL_DELIMITERS } from "./find-header.ts";
import { CellSplitter } from "./splitter.ts";

/** DOS programs end a file with this byte. */
export const CTRL_Z = 0x1a;

/** Digits, which may be in groups of three with any of the usual separators. */
const COUNT = /^(?:\d+|[1-9]\d{0,2}(?:[,.'’\s]\d{3})+)$/;

/** Finds a file's last lines, and checks them against `csv.footer` and the records above them. */
export class Footer {
  readonly #context: TextContext;
  readonly #delimiter: string;
  readonly #totals: readonly ControlTotal[];

  constructor(context: TextContext, delimiter: string, totals: readonly ControlTotal[]) {
    this.#context = context;
    this.#delimiter = delimiter;
    this.#totals = totals;
  }

  /** Returns the start of the last `count` lines before `limit` that hold more than white space and delimiters. */
  startOfLastLines(count: number, bytes: Buffer, start: number, limit: number): number {
    const delimiter = Buffer.from(this.#delimiter);
    const isFiller = (byte: number): boolean =>
      isBlank(byte) || isLineEnd(byte) || byte === CTRL_Z || delimiter.includes(byte);
    let at = limit;
    for (let found = 0; found < count; found++) {
      while (at > start && isFiller(bytes[at - 1]!)) at--;
      while (at > start && !isLineEnd(bytes[at - 1]!)) at--;
    }
    return at;
  }

  /** Reads the line at the window's start, which must match the pattern at `index`. */
  readLine(index: number, limit: number): void {
    const { window, recorder, contract } = this.#context;
    const { footer } = contract.csv;
    const pattern = fullMatchRegExp(footer[index]!);
    const end = window.start < limit ? findLineEnd(window.buffer.bytes, window.start) : window.start;
    const matches = (window.start < limit ? this.#variants(end) : [])
      .map((text) => pattern.exec(text))
      .filter((match) => match !== null);
    if (matches.length === 0) {
      const subject =
        footer.length === 1
          ? "The last line does not match"
          : `Of the last ${footer.length} lines, number ${index + 1} does not match its pattern in`;
      const summary = `${subject} csv.footer: the file was probably cut short, or its footer has changed.`;
      throw new FileError("bad_footer", summary, { option: "csv.footer" });
    }
    // A loose pattern also matches the quotes or padding around a figure, so one variant that is right is enough.
    const errors = matches.map(
      ({ groups = {} }) => this.#checkCount(groups[RECORD_COUNT_GROUP]) ?? this.#checkTotals(groups),
    );
    // If none is right, the second's error says more, since the first is the line with its quotes and padding.
    if (!errors.includes(null)) throw errors[1] ?? errors[0]!;
    recorder.skip("footer", window, window.start, end, window.line);
    window.advance(end, 0);
  }

  #checkCount(stated: string | undefined): FileError | null {
    const { record, recordsBefore } = this.#context.recorder;
    const records = record - 1 - recordsBefore;
    if (stated === undefined) return null;
    const count = COUNT.test(stated.trim()) ? Number(stated.replace(/\D/g, "")) : null;
    if (count === records) return null;
    const summary =
      count === null || !Number.isSafeInteger(count)
        ? "The footer's group named records does not hold a count of records."
        : `The footer counts ${count} records, and the file holds ${records}: some were lost or added on the way.`;
    return new FileError("bad_footer", summary);
  }

  #checkTotals(groups: Readonly<Record<string, string | undefined>>): FileError | null {
    const { tally, window } = this.#context;
    for (const total of this.#totals) {
      const { column, owner } = total.reader;
      const stated = groups[column.name];
      if (stated === undefined) continue;
      if (!total.isKnown) tally.unjudgedTotals.add(`${owner.spec.name}.${column.name}`);
      const error = total.isKnown ? total.check(stated, window.line) : null;
      if (error) return error;
    }
    return null;
  }

  /** Returns the line as it is, and as it may have been before a spreadsheet quoted, padded or re-delimited it. */
  #variants(end: number): string[] {
    const { window, contract } = this.#context;
    const splitter = new CellSplitter(window.buffer, this.#delimiter, contract.csv);
    splitter.limit = end + 1;
    const row = splitter.tryReadRow(window.buffer.bytes, window.start, contract.limits.fields);
    const cells = row?.end === end ? row.cells.map(({ text }) => text.trim()) : [];
    const filled = cells.slice(0, cells.findLastIndex((text) => text !== "") + 1);
    // A row of totals may end in empty cells that the pattern expects.
    const rows = filled.length > 0 ? [filled, cells] : [];
    const joined = rows.flatMap((row) =>
      [this.#delimiter, ...USUAL_DELIMITERS].map((delimiter) => row.join(delimiter)),
    );
    return [window.buffer.text(window.start, end), ...joined];
  }
}
