/**
 * Gives each record of one file exactly one outcome. A reader calls `begin`, fills the tables, reports its `findings`,
 * and calls `end`. Until then nothing counts: a record that is cut by the window's end is simply begun again.
 */
import type { Limits } from "#contract";
import { type Finding, Findings } from "./findings.ts";
import type { Window } from "./input/window.ts";
import type { FileConstraints } from "./keys/constraints.ts";
import { type Audit, type Outcome, Remark } from "./output/audit.ts";
import { RowGroups } from "./output/row-groups.ts";
import type { OutputTable } from "./output/table.ts";
import { type RecordError, limitExceeded } from "./errors.ts";
import type { Tally } from "./tally.ts";

const SKIPPED = {
  blank: "An empty line or row.",
  above_header: "A line above the header.",
  repeated_header: "The header again.",
  comment: "A comment.",
  footer: "The footer.",
};

interface Batch {
  readonly records: number;
  readonly repaired: number;
  readonly bytes: number;
}

interface Surroundings {
  readonly fileName: string;
  readonly window: Window;
  readonly tally: Tally;
  readonly audit: Audit;
  readonly constraints: FileConstraints | null;
  readonly limits: Limits;
  readonly rowGroupBytes: number;
}

export class Recorder {
  /** The file's table, then those nested in it, each after its parent. */
  readonly tables: readonly OutputTable[];
  readonly findings = new Findings();
  /** The record being read, from 1. */
  record = 1;
  loaded = 0;
  private readonly fileName: string;
  private readonly window: Window;
  private readonly tally: Tally;
  private readonly audit: Audit;
  private readonly constraints: FileConstraints | null;
  private readonly limits: Limits;
  private readonly rowGroups: RowGroups;
  private start = 0;
  private line = 0;
  private rows = 0;
  private readonly skipRemarks = new Map<string, Remark>();

  constructor(tables: readonly OutputTable[], around: Surroundings) {
    this.tables = tables;
    this.fileName = around.fileName;
    this.window = around.window;
    this.tally = around.tally;
    this.audit = around.audit;
    this.constraints = around.constraints;
    this.limits = around.limits;
    this.rowGroups = new RowGroups([...tables, around.audit], around.rowGroupBytes);
  }

  /** Starts the record at this position of the window and this line. */
  begin(start: number, line: number): void {
    this.start = start;
    this.line = line;
    this.rows = 1;
    this.forget();
    this.tables[0]!.addRow(this.record);
  }

  addElement(table: OutputTable, position: number): void {
    const { rowsPerRecord } = this.limits;
    if (++this.rows > rowsPerRecord) {
      throw limitExceeded(`The record at line ${this.line} makes too many rows`, "rows_per_record", rowsPerRecord, {
        line: this.line,
      });
    }
    this.rowGroups.grow(8 * table.width);
    table.addElement(this.record, position);
  }

  /** Reports a fault in the record's very shape, after which nothing that was read from it can be trusted. */
  reportShape(fault: RecordError): void {
    this.forget();
    this.findings.report(this.tables[0]!, null, fault, null);
  }

  /** Audits a repair, if the record loads. `value` is as it came. */
  repair(remark: Remark, value: string | null): void {
    this.audit.add(remark, this.record, this.line, this.window.offset + this.start);
    if (value !== null) this.audit.setValue(value);
  }

  /** How many records from here on may load, if they are good in themselves. */
  get unhindered(): number {
    const allowed = (this.limits.records ?? Infinity) - this.record + 1;
    return Math.min(allowed, this.constraints?.unhindered(this.record) ?? Infinity);
  }

  /** Loads a batch of such records. `fill` adds their rows to the tables and the audit. */
  loadBatch({ records, repaired, bytes }: Batch, fill: (audit: Audit) => void): void {
    this.forget();
    fill(this.audit);
    this.tally.counts.repaired += repaired;
    this.tally.counts.read += records;
    this.record += records;
    for (const table of this.tables) this.rowGroups.grow(8 * table.width * (table.next - table.writer.rows));
    this.commit(records);
    this.rowGroups.weigh(bytes);
  }

  /** Ends the record at this position of the window. */
  end(end: number): void {
    const { dropped, faults } = this.findings;
    this.checkLimits(end);
    this.tally.counts.read++;
    if (dropped !== null) this.setAside("filtered", [dropped], end);
    else if (faults.length > 0) this.setAside("quarantined", faults, end);
    else this.load(end);
    this.record++;
    this.rowGroups.weigh(end - this.start + 8 * this.tables[0]!.width);
  }

  /** Accounts for a line that is no record, in place of any that was begun. */
  skip(code: keyof typeof SKIPPED, start: number, end: number, line: number): void {
    this.forget();
    this.start = start;
    this.line = line;
    this.checkLength(end);
    this.tally.counts.read++;
    this.tally.counts.skipped++;
    if (!this.skipRemarks.has(code)) {
      this.skipRemarks.set(code, new Remark("skipped", this.tables[0]!.spec.name, null, code, SKIPPED[code]));
    }
    this.audit.add(this.skipRemarks.get(code)!, 0, line, this.window.offset + start);
    this.audit.setRaw(this.window.slab, start, end);
    this.keepAuditRows();
    this.rowGroups.weigh(end - start);
  }

  private load(end: number): void {
    const verdict = this.constraints?.verdictOn(this.record);
    if (verdict) return this.setAside(verdict.outcome, [verdict.finding], end);
    for (const table of this.tables) table.inherit();
    if (this.commit(1) > 0) this.tally.counts.repaired++;
  }

  /** Returns the number of audit rows that came with the records. */
  private commit(records: number): number {
    this.constraints?.logRows();
    this.loaded += records;
    this.tally.counts.loaded += records;
    if (!this.tally.doomed) for (const table of this.tables) table.commit();
    return this.keepAuditRows();
  }

  private setAside(outcome: Outcome, findings: readonly Finding[], end: number): void {
    const { audit, tally, record, line, start } = this;
    const { slab, offset } = this.window;
    audit.rollBack();
    for (const [index, { table, column, code, message, value, field, option }] of findings.entries()) {
      audit.add(new Remark(outcome, table, column, code, message), record, line, offset + start);
      if (value !== null) audit.setValue(value);
      if (index === 0) audit.setRaw(slab, start, end);
      if (outcome === "quarantined" && code !== "drop") {
        const kind = { table, column, code, message, ...(field && { field }), ...(option && { option }) };
        tally.noteProblemKind(kind);
        if (tally.wantsProblems)
          tally.noteProblem({ record, line, ...kind, file: this.fileName, value }, slab.bytes.subarray(start, end));
      }
    }
    this.keepAuditRows();
    if (outcome === "quarantined") tally.quarantine();
    else if (outcome === "filtered") tally.counts.filtered++;
    else tally.counts.duplicates++;
  }

  private keepAuditRows(): number {
    const rows = this.audit.commit();
    this.rowGroups.grow(64 * rows);
    return rows;
  }

  private forget(): void {
    for (const table of this.tables) table.rollBack();
    this.audit.rollBack();
    this.findings.clear();
  }

  private checkLimits(end: number): void {
    const { records } = this.limits;
    this.checkLength(end);
    if (records !== null && this.record > records)
      throw limitExceeded("The file has too many records", "records", records);
  }

  private checkLength(end: number): void {
    const { recordBytes } = this.limits;
    if (end - this.start > recordBytes)
      throw limitExceeded(`The record at line ${this.line} is too long`, "record_bytes", recordBytes, {
        line: this.line,
      });
  }
}
