import { REASONS_FIELD } from "#contract";
import { FileError } from "../errors.ts";
import { findMark, hasBrokenMark, type RejectsOwner } from "./mark.ts";

const KEEP_APART = "Deliver what each run of headrace rejects wrote as a file of its own.";
const IF_ADDED = `In a row that you have added, leave ${REASONS_FIELD} empty.`;

/** Collects the marks of a file of fixed rejects in one pass, and refuses the file if they do not fit its load. */
export class FixMarks {
  /** For each record so far, the original number in its mark, or 0. */
  readonly numbers: number[] = [];
  /** The same, but 0 for each record that is still bad. */
  readonly settled: number[] = [];
  readonly #owner: RejectsOwner;
  readonly #linesByNumber = new Map<number, number>();

  constructor(owner: RejectsOwner) {
    this.#owner = owner;
  }

  /** Takes the next record's `_rejected_because`. */
  add(reasons: string, line: number): void {
    const number = this.#numberIn(reasons, line);
    this.numbers.push(number);
    this.settled.push(number);
  }

  noteLastIsBad(): void {
    this.settled[this.settled.length - 1] = 0;
  }

  #numberIn(reasons: string, line: number): number {
    const refuse = (problem: string, detail: string): FileError =>
      new FileError("bad_rejects", `Line ${line} ${problem}.`, { detail, line, field: REASONS_FIELD });
    const mark = findMark(reasons);
    if (mark === null) {
      if (!hasBrokenMark(reasons)) return 0;
      const detail = `Put back the text in square brackets as headrace rejects wrote it. ${IF_ADDED}`;
      throw refuse(`has a damaged mark in ${REASONS_FIELD}`, detail);
    }
    const { load, table } = this.#owner;
    if (mark.load !== load) throw refuse(`is marked as a record of another load than ${load.slice(0, 12)}`, KEEP_APART);
    if (mark.table !== table)
      throw refuse(`is marked as a record of another table${table === null ? "" : ` than ${table}`}`, KEEP_APART);
    const earlier = this.#linesByNumber.get(mark.record);
    if (earlier !== undefined)
      throw refuse(`is marked as record ${mark.record}, and so is line ${earlier}`, `Keep one of the two. ${IF_ADDED}`);
    if (mark.record > 0) this.#linesByNumber.set(mark.record, line);
    return mark.record;
  }
}
