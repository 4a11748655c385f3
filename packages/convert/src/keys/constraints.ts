/**
 * Keys and references hold across a whole source, so they are judged after it has been read. The first reading loads every
 * good record and logs its keys. If that rules some out, a second reading is told which, and its output replaces the first.
 */
import { join } from "node:path";
import type { Contract, Table } from "#contract";
import type { Finding } from "../findings.ts";
import type { Outcome } from "../output/audit.ts";
import type { OutputTable } from "../output/table.ts";
import { EntryMaker } from "./entry.ts";
import { findDuplicates, findOrphans } from "./judge.ts";
import { KeyLog } from "./key-log.ts";
import type { RecordSet } from "./record-set.ts";

/** Why some records of a file do not load. */
export interface Verdict {
  readonly records: RecordSet;
  readonly outcome: Outcome;
  readonly finding: Finding;
}

/** One file's part in them. */
export interface FileConstraints {
  /** Logs the rows that are about to be committed. */
  logRows(): void;
  /** On a record that is good in itself. */
  verdictOn(record: number): Verdict | undefined;
  /** How many records from this one on have no verdict. It may say fewer. */
  unhindered(record: number): number;
}

/** Some columns of a table whose values are logged. */
interface Logged {
  readonly table: string;
  readonly columns: readonly string[];
  readonly isKey: boolean;
  readonly log: KeyLog;
}

export class Constraints {
  private readonly contract: Contract;
  private readonly memoryBytes: number;
  private readonly logged: Logged[] = [];
  /** By the name of a file's table, once they are judged. */
  private verdicts: Map<string, Verdict[]> | null = null;

  constructor(contract: Contract, scratch: string, memoryBytes: number) {
    const wanted = contract.tables.flatMap(({ name, key, references }) => [
      ...(key.length > 0 ? [{ table: name, columns: key, isKey: true }] : []),
      ...references.flatMap(({ table, columns, parentColumns }) => [
        { table: name, columns, isKey: false },
        { table, columns: parentColumns, isKey: false },
      ]),
    ]);
    this.contract = contract;
    this.memoryBytes = memoryBytes;
    for (const [index, one] of wanted.entries()) {
      if (this.logOf(one.table, one.columns, one.isKey)) continue;
      this.logged.push({ ...one, log: new KeyLog(join(scratch, `keys-${index}`), memoryBytes / wanted.length) });
    }
  }

  /** For the file that fills these tables, the first of which is its own. */
  of(tables: readonly OutputTable[]): FileConstraints | null {
    const verdicts = this.verdicts?.get(tables[0]!.spec.name) ?? [];
    const loggers = tables.flatMap((table) =>
      (this.verdicts === null ? this.logged : [])
        .filter((logged) => logged.table === table.spec.name)
        .map(({ columns, isKey, log }) => ({
          table,
          log,
          maker: new EntryMaker(
            columns.map((name) => table.buffer(name)),
            isKey,
          ),
        })),
    );
    if (loggers.length + verdicts.length === 0) return null;
    return {
      logRows() {
        for (const { table, log, maker } of loggers) {
          for (let row = table.writer.rows; row < table.next; row++)
            if (maker.make(row, table.recordNumber)) log.add(maker.words);
        }
      },
      verdictOn: (record) => verdicts.find(({ records }) => records.has(record)),
      unhindered: (record) => Math.min(...verdicts.map(({ records }) => records.gapFrom(record))),
    };
  }

  /** Judges what the first reading logged. Returns whether any record is ruled out. */
  judge(): boolean {
    const verdicts = new Map<string, Verdict[]>();
    const ruledOut = (table: string): RecordSet[] => (verdicts.get(table) ?? []).map(({ records }) => records);
    // File by file, so that all that rules out a parent is known before its children are judged.
    const byFile = Map.groupBy(this.contract.tables, (table) => this.fileTable(table));
    for (const table of [...byFile.values()].flat()) {
      const file = this.fileTable(table).name;
      const rule = (
        records: RecordSet,
        outcome: Outcome,
        column: string | null,
        code: Finding["code"],
        message: string,
        option?: Finding["option"],
      ): void => {
        const finding = { table: table.name, column, code, message, value: null, option };
        if (!records.empty) verdicts.set(file, [...(verdicts.get(file) ?? []), { records, outcome, finding }]);
      };
      for (const { table: parent, columns, parentColumns } of table.references) {
        const parents = { log: this.logOf(parent, parentColumns, false)!, without: ruledOut(parent) };
        const orphans = findOrphans(
          parents,
          { log: this.logOf(table.name, columns, false)!, without: [] },
          this.memoryBytes,
        );
        rule(
          orphans,
          "quarantined",
          columns[0]!,
          "missing_parent",
          `No loaded row of ${parent} has this ${parentColumns.join(" and ")}.`,
        );
      }
      if (table.key.length === 0) continue;
      const { onDuplicate, key } = table;
      const keys = { log: this.logOf(table.name, key, true)!, without: ruledOut(file) };
      const message = `${onDuplicate === "keep_last" ? "A later" : "An earlier"} row has the same key: ${key.join(", ")}.`;
      const losers = findDuplicates(keys, onDuplicate === "keep_last", this.memoryBytes);
      if (onDuplicate !== "quarantine") rule(losers, "duplicate", null, "duplicate_key", message);
      else
        rule(
          losers,
          "quarantined",
          null,
          "duplicate_key",
          table.nested ? message : `${message} To load one of the two, set on_duplicate.`,
          table.nested ? undefined : "table.on_duplicate",
        );
    }
    this.close();
    this.verdicts = verdicts;
    return verdicts.size > 0;
  }

  close(): void {
    for (const { log } of this.logged) log.close();
  }

  private logOf(table: string, columns: readonly string[], isKey: boolean): KeyLog | undefined {
    const same = (one: Logged): boolean =>
      one.table === table && one.isKey === isKey && JSON.stringify(one.columns) === JSON.stringify(columns);
    return this.logged.find(same)?.log;
  }

  private fileTable(table: Table): Table {
    const { nested } = table;
    return nested === null ? table : this.fileTable(this.contract.tables.find(({ name }) => name === nested.parent)!);
  }
}
