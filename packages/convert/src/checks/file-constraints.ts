import { FileError } from "../errors.ts";
import type { AuditOutcome, AuditReason } from "../output/audit.ts";
import type { OutputTable } from "../output/table.ts";
import type { KeyEncoder, KeyLog } from "./key-log.ts";
import { RecordSet } from "./key-search.ts";

/** Each child row repeats an inherited key, so one record's keys may be far larger than its text. */
const MAX_UNLOGGED_BYTES = 24 * 1024 * 1024;

/** The records of a file that break one key or reference. */
export interface KeyViolation {
  readonly records: RecordSet;
  readonly outcome: AuditOutcome;
  readonly reason: AuditReason;
}

/** The same as plain data, for the records of one segment as that segment numbers them. */
export interface SegmentViolation extends Omit<KeyViolation, "records"> {
  readonly records: readonly number[];
}

export interface KeyLogger {
  readonly table: OutputTable;
  readonly encoder: KeyEncoder;
  readonly log: KeyLog;
}

/** What the recorder of one file needs. It logs keys in the first pass, and asks about violations in the second. */
export class FileConstraints {
  readonly #loggers: readonly KeyLogger[];
  readonly #violations: readonly KeyViolation[];
  /** Set while a segment is converted apart. Its keys then stay in the encoders. */
  #segment: { readonly logsKeys: boolean; readonly violations: readonly KeyViolation[] } | null = null;

  constructor(loggers: readonly KeyLogger[], violations: readonly KeyViolation[]) {
    this.#loggers = loggers;
    this.#violations = violations;
  }

  /** Logs the keys of the rows that are about to be committed. */
  logKeys(): void {
    if (this.#segment?.logsKeys === false) return;
    for (const { table, log, encoder } of this.#loggers) {
      for (let row = table.writer.rows; row < table.nextRow; row++) {
        encoder.encode(row, table.recordNumber);
        if (encoder.bytes < MAX_UNLOGGED_BYTES) continue;
        if (this.#segment) throw new FileError("limit_exceeded", "The keys do not fit in their segment.");
        log.add(encoder.take());
      }
      if (!this.#segment) log.add(encoder.take());
    }
  }

  /** Says whether a key or reference rules out a record that is otherwise good. */
  violationOf(record: number): KeyViolation | undefined {
    return (this.#segment?.violations ?? this.#violations).find(({ records }) => records.has(record));
  }

  /** Counts the records from this one up to the next violation. It may give a lower number. */
  recordsBeforeViolation(record: number): number {
    return Math.min(...(this.#segment?.violations ?? this.#violations).map(({ records }) => records.gapFrom(record)));
  }

  /** Lists the violations among `count` records, which start with the record `first`. */
  violationsIn(first: number, count: number): SegmentViolation[] {
    return this.#violations
      .map(({ records, ...rest }) => ({
        ...rest,
        records: Array.from(records.range(first, count), (at) => at - first + 1),
      }))
      .filter(({ records }) => records.length > 0);
  }

  /** `violations` is null in the first pass. */
  beginSegment(violations: readonly SegmentViolation[] | null): void {
    const sets = (violations ?? []).map(({ records, ...rest }) => ({ ...rest, records: RecordSet.of(records) }));
    this.#segment = { logsKeys: violations === null, violations: sets };
  }

  /** Returns the segment's entries for each log. They are valid until the next key is logged. */
  endSegment(): Int32Array[] {
    const { logsKeys } = this.#segment!;
    this.#segment = null;
    return logsKeys ? this.#loggers.map(({ encoder }) => encoder.take()) : [];
  }

  addSegment(entries: readonly Int32Array[], recordsBefore: number): void {
    for (const [index, words] of entries.entries()) this.#loggers[index]!.log.add(words, recordsBefore);
  }
}
