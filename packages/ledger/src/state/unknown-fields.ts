/** Finds schema drift: the unread fields that no earlier delivery had. It uses the field ids in the index. */
import { fieldIdsIn } from "../indexing/field-ids.ts";
import type { VersionRecords } from "../indexing/version-records.ts";
import type { DecisionIndex } from "./decision-index.ts";
import { byArrival, markDelivered } from "./delivered-rows.ts";

/** A list of one of these lengths may lack its end. A manifest names at most 1,000 fields, or 100 in earlier releases. */
const FULL_LENGTHS = [100, 1000];
/** Files with more names than this are keyed by their data, and a new name then says nothing. */
const MAX_FIELDS = 10_000;
/** While the index lacks the fields of some loads, it must have those of this many, or of 99 in 100. */
const ENOUGH_LOADS = 1000;

export class UnknownFields {
  readonly #records: VersionRecords;
  /** By id, the row of the earliest delivery that had each field. */
  readonly #firstRows = new Map<string, number>();
  /** For each length of list, the row of the earliest delivery that had it. */
  readonly #firstRowsByLength = new Map<number, number>();
  readonly #compare: (a: number, b: number) => number;
  /** The deliveries up to this row set the baseline: the first, and any whose fields are not known. */
  #baselineEnd: number | undefined;

  constructor(records: VersionRecords, decisions: DecisionIndex) {
    this.#records = records;
    this.#compare = byArrival(records);
    const { receipts } = records;
    const isLeft = markDelivered(records, decisions);
    /** Most loads have the same list, which need not be split again. */
    const earliestByList = new Map<string, number>();
    let known = 0;
    let first: number | undefined;
    for (const [row, list] of receipts.scan("fields")) {
      if (!isLeft[row]) continue;
      isLeft[row] = 0;
      known++;
      if (this.#isEarlier(row, first)) first = row;
      if (!this.#isEarlier(row, earliestByList.get(list))) continue;
      if (earliestByList.size === MAX_FIELDS) earliestByList.clear();
      earliestByList.set(list, row);
      this.#add(row, fieldIdsIn(list));
      if (this.#firstRows.size > MAX_FIELDS) return;
    }
    const notKnown = receipts.rows().filter((row) => isLeft[row]);
    if (first === undefined || known < Math.min(ENOUGH_LOADS, 99 * notKnown.length)) return;
    this.#baselineEnd = notKnown.reduce((last, row) => (this.#isEarlier(last, row) ? row : last), first);
  }

  /** The fields that no earlier delivery had, each with the row of the first that did. The newest comes first. */
  findNew(): { id: string; row: number }[] {
    const baselineEnd = this.#baselineEnd;
    if (baselineEnd === undefined) return [];
    return Array.from(this.#firstRows, ([id, row]) => ({ id, row }))
      .filter(({ id, row }) => this.#isEarlier(baselineEnd, row) && !this.#mayHaveBeenCutOff(id, row))
      .sort((a, b) => this.#compare(b.row, a.row));
  }

  /** Whether a delivery before the one in `row` had the field. */
  wasSeenBefore(id: string, row: number): boolean {
    const first = this.#firstRows.get(id);
    return first !== undefined && this.#isEarlier(first, row);
  }

  #add(row: number, ids: readonly string[]): void {
    for (const id of ids) if (this.#isEarlier(row, this.#firstRows.get(id))) this.#firstRows.set(id, row);
    if (this.#isEarlier(row, this.#firstRowsByLength.get(ids.length))) this.#firstRowsByLength.set(ids.length, row);
  }

  /** If the longest earlier list was cut off, a name may have been beyond its end, unless it precedes a familiar one. */
  #mayHaveBeenCutOff(id: string, row: number): boolean {
    let longest = 0;
    for (const [length, first] of this.#firstRowsByLength)
      if (length > longest && this.#isEarlier(first, row)) longest = length;
    if (!FULL_LENGTHS.includes(longest)) return false;
    const ids = fieldIdsIn(this.#records.receipts.json("fields", row)!);
    return ids.length >= longest && !ids.slice(ids.indexOf(id)).some((other) => this.wasSeenBefore(other, row));
  }

  #isEarlier(row: number, other: number | undefined): boolean {
    return other === undefined || this.#compare(row, other) < 0;
  }
}
