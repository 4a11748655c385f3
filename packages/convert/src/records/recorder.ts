/**
 * Gives each record of one file exactly one outcome. A format calls `begin`, fills the tables, reports any errors, and
 * calls `end`. Nothing counts until then, so a record that turns out to be incomplete is simply begun again.
 */
import { type Contract, DOCUMENT_FIELD } from "#contract";
import { ByteBuffer } from "../bytes.ts";
import type { FileConstraints } from "../checks/file-constraints.ts";
import { RowCheck } from "../checks/row-checks.ts";
import type { Tally } from "../checks/tally.ts";
import type { InputFile, MemoryBounds } from "../conversion.ts";
import type { RecordError } from "../errors.ts";
import { HUGE_BYTES } from "../garbage.ts";
import { AuditMessage, type AuditOutcome, type AuditReason, type AuditWriter } from "../output/audit.ts";
import { RowGroupBudget } from "../output/parquet-file.ts";
import type { OutputTable } from "../output/table.ts";
import type { FixMarks } from "../rejects/fix-marks.ts";
import { withFirstMember } from "../rejects/json-member.ts";
import { RecordLimits, VALUES_PER_REPAIR } from "./record-limits.ts";
import { Verdict } from "./verdict.ts";

/** Holds a record's text, for the audit. A format that is not text writes each record into one itself. */
export interface RecordText {
  readonly buffer: ByteBuffer;
  /** The position in the file of the buffer's first byte. */
  readonly offset: number;
}

interface RecorderContext {
  readonly file: InputFile;
  readonly contract: Contract;
  readonly bounds: MemoryBounds;
  readonly tally: Tally;
  readonly audit: AuditWriter;
  readonly constraints: FileConstraints | null;
  readonly marks: FixMarks | null;
}

/** How much a batch may add to the tables by repeating its envelope. */
const MAX_REPEATED_BYTES = 4 * 1024 * 1024;
const SKIP_MESSAGES = {
  blank: "An empty line or row.",
  above_header: "A line above the header.",
  below_header: "A line below the header.",
  repeated_header: "The header again.",
  comment: "A comment.",
  footer: "The footer.",
};

export class Recorder {
  /** The file's own table, and then those nested in it, each after its parent. */
  readonly tables: readonly OutputTable[];
  /** The tables, and then the audit. */
  readonly outputs: readonly (OutputTable | AuditWriter)[];
  /** The number of the current record, from 1. In a zip, it follows those of the table's earlier members. */
  record: number;
  readonly recordsBefore: number;
  loaded = 0;
  readonly verdict = new Verdict();
  /** What the current record holds in `_rejected_because`. */
  reasons = "";
  /** Is told which rows of the file's own table each batch of the fast path has filled. */
  onBatch: ((start: number, end: number) => void) | null = null;
  /** The JSON that the current records take from around them. A bad record is audited with it, so that it can be fixed. */
  envelope: string | null = null;
  readonly limits: RecordLimits;
  readonly #context: RecorderContext;
  readonly #rowGroups: RowGroupBudget;
  readonly #checks: readonly RowCheck[];
  readonly #skipMessages = new Map<string, AuditMessage>();
  #text: RecordText = { buffer: new ByteBuffer(), offset: 0 };
  #start = 0;
  #line = 0;

  /** `previous` is the recorder of the zip's previous member, whose rows may still be in the buffers. */
  constructor(tables: readonly OutputTable[], context: RecorderContext, previous?: Recorder) {
    this.record = previous?.record ?? 1;
    this.recordsBefore = this.record - 1;
    this.tables = tables;
    this.outputs = [...tables, context.audit];
    this.limits = new RecordLimits(context.contract.limits);
    this.#context = context;
    this.#checks = RowCheck.allOf(tables);
    this.#rowGroups = previous ? previous.#rowGroups : new RowGroupBudget(this.outputs, context.bounds.rowGroupBytes);
  }

  get contract(): Contract {
    return this.#context.contract;
  }

  get constraints(): FileConstraints | null {
    return this.#context.constraints;
  }

  /** Starts the record that lies in `text` from the position `start`, on this line of the file. */
  begin(text: RecordText, start: number, line: number): void {
    this.#reset(text, start, line);
    this.tables[0]!.addRow(this.record);
  }

  /** Like `begin`, for a record that the fast path has read. `fill` adds all its rows and repairs. */
  beginFilled(text: RecordText, start: number, line: number, fill: (audit: AuditWriter) => void): void {
    this.#reset(text, start, line);
    fill(this.#context.audit);
    this.onBatch?.(this.tables[0]!.writer.rows, this.tables[0]!.nextRow);
    for (const { parent, width, nextRow, writer } of this.tables)
      if (parent) this.#rowGroups.grow(8 * width * (nextRow - writer.rows));
  }

  /** Starts a row of a nested table, for the array element at `position`. */
  addElement(table: OutputTable, position: number): void {
    this.limits.countRow();
    this.countValues(table.width);
    this.#rowGroups.grow(8 * table.width);
    table.addElement(this.record, position);
  }

  /** Counts what the current record is about to hold in memory against `limits.values_per_record`. */
  countValues(count: number): void {
    this.limits.countValues(count, this.verdict.errors.length);
  }

  /** Reports that the whole record is malformed, and discards what was read from it, as that cannot be trusted. */
  reportMalformed(error: RecordError): void {
    this.#rollBack();
    this.verdict.report(this.tables[0]!, null, error, null);
  }

  /** Audits a repair, provided that the record goes on to load. `value` is the value as it came. */
  repair(message: AuditMessage, value: string | null): void {
    const { audit } = this.#context;
    this.countValues(VALUES_PER_REPAIR);
    audit.add(message, this.record, this.#line, this.#text.offset + this.#start);
    if (value !== null) audit.setValue(value);
  }

  /** Ends the record, whose text stops at the position `end`. */
  end(end: number): void {
    const { tally, marks } = this.#context;
    this.limits.checkLength(end - this.#start);
    this.limits.checkNumber(this.record, marks !== null);
    marks?.add(this.reasons, this.#line);
    tally.counts.read++;
    const { verdict } = this;
    if (verdict.wouldLoad()) this.#load(end);
    else if (verdict.filteredBy) this.#exclude("filtered", [verdict.filteredBy], end);
    else this.#exclude("quarantined", verdict.errors, end);
    this.record++;
    this.#flushAfter(end - this.#start + (this.envelope?.length ?? 0) + 8 * this.tables[0]!.width);
  }

  /** Accounts for a line that is not a record. Any record that was begun is discarded. */
  skip(code: keyof typeof SKIP_MESSAGES, text: RecordText, start: number, end: number, line: number): void {
    const { tally, audit } = this.#context;
    this.#reset(text, start, line);
    this.limits.checkLength(end - start);
    tally.counts.read++;
    tally.counts.skipped++;
    if (!this.#skipMessages.has(code))
      this.#skipMessages.set(
        code,
        new AuditMessage("skipped", this.tables[0]!.spec.name, null, code, SKIP_MESSAGES[code]),
      );
    audit.add(this.#skipMessages.get(code)!, 0, line, text.offset + start);
    audit.setRaw(text.buffer, start, end);
    this.#commitAudit();
    this.#flushAfter(end - start);
  }

  /** How many of the next records `loadBatch` may take before one could break `limits.records`, a key or memory. */
  get maxBatchRecords(): number {
    const { contract, constraints } = this.#context;
    const withinLimit = (contract.limits.records ?? Infinity) - this.record + 1;
    const withinMemory = this.envelope ? Math.ceil(MAX_REPEATED_BYTES / this.envelope.length) : Infinity;
    return Math.min(withinLimit, withinMemory, constraints?.recordsBeforeViolation(this.record) ?? Infinity);
  }

  /** Takes a batch from the fast path, whose records all load but the `filtered` ones. `fill` adds their rows. */
  loadBatch(
    records: number,
    repaired: number,
    bytes: number,
    fill: (audit: AuditWriter) => void,
    filtered: number,
  ): void {
    const { tally, audit } = this.#context;
    this.#rollBack();
    fill(audit);
    this.onBatch?.(this.tables[0]!.writer.rows, this.tables[0]!.nextRow);
    tally.counts.repaired += repaired;
    tally.counts.filtered += filtered;
    tally.counts.read += records;
    this.record += records;
    for (const table of this.tables) this.#rowGroups.grow(8 * table.width * (table.nextRow - table.writer.rows));
    this.#commit(records - filtered);
    this.#rowGroups.growAndFlush(bytes + records * (this.envelope?.length ?? 0));
  }

  hasRoomFor(records: number): boolean {
    return this.record - 1 + records <= (this.contract.limits.records ?? Infinity);
  }

  /** Discards any record that was begun, and ends the row groups. */
  flush(): void {
    this.#rollBack();
    this.#rowGroups.flush();
  }

  #load(end: number): void {
    const { verdict } = this;
    for (const table of this.tables) table.copyInherited();
    // A merge uses only the key and `order_by` of a delete, so its other values need not pass the checks.
    if (!verdict.isDelete) for (const check of this.#checks) check.judge(verdict);
    if (verdict.errors.length > 0) return this.#exclude("quarantined", verdict.errors, end);
    const violation = this.#context.constraints?.violationOf(this.record);
    if (violation) return this.#exclude(violation.outcome, [violation.reason], end);
    if (this.#commit(1) > 0) this.#context.tally.counts.repaired++;
  }

  /** Returns the number of audit rows that came with the records. */
  #commit(records: number): number {
    const { tally, constraints } = this.#context;
    constraints?.logKeys();
    this.loaded += records;
    tally.counts.loaded += records;
    if (!tally.isOverBudget) for (const table of this.tables) table.commit();
    return this.#commitAudit();
  }

  /** Sends the record to the audit in place of the tables, with one audit row for each reason. */
  #exclude(outcome: AuditOutcome, reasons: readonly AuditReason[], end: number): void {
    const { audit, tally, file, marks } = this.#context;
    const [{ buffer, offset }, start, line, record] = [this.#text, this.#start, this.#line, this.record];
    const place = { file: file.name, ...(file.member !== undefined && { member: file.member }) };
    audit.rollBack();
    for (const [index, { table, column, code, message, value, field, option }] of reasons.entries()) {
      audit.add(new AuditMessage(outcome, table, column, code, message), record, line, offset + start);
      if (value !== null) audit.setValue(value);
      if (index === 0 && outcome === "quarantined" && this.envelope) {
        const raw = new ByteBuffer();
        const pieces = withFirstMember(buffer.text(start, end), DOCUMENT_FIELD, this.envelope);
        audit.setRaw(raw, 0, raw.setText([...pieces].join("")));
      } else if (index === 0) audit.setRaw(buffer, start, end);
      if (outcome !== "quarantined" || code === "drop" || code === "only") continue;
      const problem = { record, line, table, column, code, message, ...place, field, option, value };
      tally.noteProblem(problem, buffer, start, end);
    }
    this.#commitAudit();
    if (outcome === "quarantined") {
      marks?.noteLastIsBad();
      tally.countQuarantined();
    } else if (outcome === "filtered") tally.counts.filtered++;
    else tally.counts.duplicates++;
  }

  #flushAfter(bytes: number): void {
    if (bytes < HUGE_BYTES && !this.limits.hasManyValues) return this.#rowGroups.growAndFlush(bytes);
    this.verdict.clear();
    this.#rowGroups.flushAndFree();
  }

  #commitAudit(): number {
    const rows = this.#context.audit.commit();
    this.#rowGroups.grow(64 * rows);
    return rows;
  }

  #reset(text: RecordText, start: number, line: number): void {
    this.#text = text;
    this.#start = start;
    this.#line = line;
    this.reasons = "";
    this.limits.begin(line, this.tables[0]!.width);
    this.#rollBack();
  }

  /** Discards the uncommitted rows, repairs and errors. */
  #rollBack(): void {
    for (const table of this.tables) table.rollBack();
    this.#context.audit.rollBack();
    this.verdict.clear();
  }
}
