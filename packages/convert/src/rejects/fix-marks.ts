import { REASONS_FIELD } from "#contract";
import { RecordSet } from "../checks/key-search.ts";
import { FileError } from "../errors.ts";
import { findMark, hasBrokenMark, type RejectsOwner } from "./mark.ts";

const NUMBERS_PER_MASK = 30;
const KEEP_APART = "Deliver what each run of headrace rejects wrote as a file of its own.";
const IF_ADDED = `In a row that you have added, leave ${REASONS_FIELD} empty.`;

/** Collects the marks of a file of fixed rejects in one pass, and refuses the file if they do not fit its load. */
export class FixMarks {
  /** For each record so far, the original number in its mark, or 0. */
  readonly numbers: number[] = [];
  readonly #owner: RejectsOwner;
  readonly #lines: number[] = [];
  readonly #bad = new RecordSet();
  /** The numbers so far, as a bit mask for each run of them. One bit set would not do, as a mark may have any number. */
  readonly #masks = new Map<number, number>();

  constructor(owner: RejectsOwner) {
    this.#owner = owner;
  }

  /** Like `numbers`, but 0 for each record that is still bad. */
  get settled(): number[] {
    return this.#bad.isEmpty ? this.numbers : this.numbers.map((number, index) => (this.#bad.has(index) ? 0 : number));
  }

  /** Takes the next record's `_rejected_because`. */
  add(reasons: string, line: number): void {
    this.numbers.push(this.#numberIn(reasons, line));
    this.#lines.push(line);
  }

  noteLastIsBad(): void {
    this.#bad.add(this.numbers.length - 1);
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
    const [run, bit] = [Math.floor(mark.record / NUMBERS_PER_MASK), 1 << (mark.record % NUMBERS_PER_MASK)];
    const mask = this.#masks.get(run) ?? 0;
    if (mask & bit) {
      const earlier = this.#lines[this.numbers.indexOf(mark.record)];
      throw refuse(`is marked as record ${mark.record}, and so is line ${earlier}`, `Keep one of the two. ${IF_ADDED}`);
    }
    if (mark.record > 0) this.#masks.set(run, mask | bit);
    return mark.record;
  }
}
