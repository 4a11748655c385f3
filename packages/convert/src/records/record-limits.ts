import type { Limits } from "#contract";
import { limitExceeded, recordTooLong } from "../errors.ts";
import { collectAll } from "../garbage.ts";

/** A repair and an error take about as much memory as this many values. */
export const VALUES_PER_REPAIR = 10;
const VALUES_PER_ERROR = 50;
/** A record with more values than this is huge, however short its text. `limits.values_per_record` is never lower. */
const HUGE_VALUES = 1_000_000;

/** Measures the record that is being read, and throws a `FileError` when it exceeds one of the contract's limits. */
export class RecordLimits {
  /** A segment gives up at a huge record, so that only the file's own thread ever holds one. */
  isInSegment = false;
  readonly #limits: Limits;
  #line = 0;
  #rows = 0;
  /** The record's values so far, and how many it may have before the limit is looked at again. */
  #values = 0;
  #nextValuesCheck = HUGE_VALUES;

  constructor(limits: Limits) {
    this.#limits = limits;
  }

  get hasManyValues(): boolean {
    return this.#nextValuesCheck !== HUGE_VALUES;
  }

  /** Starts on a record whose first row has `width` values. */
  begin(line: number, width: number): void {
    this.#line = line;
    this.#rows = 1;
    this.#values = width;
    this.#nextValuesCheck = HUGE_VALUES;
  }

  countRow(): void {
    const { rowsPerRecord } = this.#limits;
    if (++this.#rows <= rowsPerRecord) return;
    const line = this.#line;
    throw limitExceeded(`The record at line ${line} makes too many rows`, "rows_per_record", rowsPerRecord, { line });
  }

  /** `errors` is the number that the record has had so far. */
  countValues(count: number, errors: number): void {
    const values = (this.#values += count) + VALUES_PER_ERROR * errors;
    if (values <= this.#nextValuesCheck) return;
    const [{ valuesPerRecord }, line] = [this.#limits, this.#line];
    if (values > valuesPerRecord || this.isInSegment) {
      const what = `The record at line ${line} makes too many values`;
      throw limitExceeded(what, "values_per_record", valuesPerRecord, { line });
    }
    this.#nextValuesCheck = Math.min(values + HUGE_VALUES, valuesPerRecord);
    // The columns have outgrown their earlier buffers, which are now garbage.
    collectAll();
  }

  checkLength(bytes: number): void {
    if (bytes > this.#limits.recordBytes) throw recordTooLong(this.#line, this.#limits.recordBytes);
  }

  /** `record` counts from 1. */
  checkNumber(record: number, isFix: boolean): void {
    const { records } = this.#limits;
    if (records === null || record <= records) return;
    const detail = isFix ? "Fixed rejects may be delivered in several files." : undefined;
    throw limitExceeded("The file has too many records", "records", records, { detail });
  }
}
