/**
 * Keys and references hold across a whole source, so they are checked after it has been read. The first pass loads
 * every good record and logs its keys. If the logs rule some records out, a second pass is told which they are.
 */
import { join } from "node:path";
import type { Contract, Table } from "#contract";
import type { AuditOutcome, AuditReason } from "../output/audit.ts";
import type { OutputTable } from "../output/table.ts";
import { KeyEncoder, KeyLog } from "./key-log.ts";
import { findDuplicates, findOrphans, type RecordSet } from "./key-search.ts";

/** The records of a file that break one key or reference. */
interface KeyViolation {
  readonly records: RecordSet;
  readonly outcome: AuditOutcome;
  readonly reason: AuditReason;
}

/** What the recorder of one file needs. It logs keys in the first pass, and asks about violations in the second. */
export interface FileConstraints {
  /** Logs the keys of the rows that are about to be committed. */
  logKeys(): void;
  /** Says whether a key or reference rules out a record that is otherwise good. */
  violationOf(record: number): KeyViolation | undefined;
  /** Counts the records from this one up to the next violation. It may give a lower number. */
  recordsBeforeViolation(record: number): number;
}

/** Some columns of a table whose values are logged: its key, or one side of a reference. */
interface LoggedColumns {
  readonly table: string;
  readonly columns: readonly string[];
  readonly isKey: boolean;
  readonly log: KeyLog;
}

export class KeyConstraints {
  readonly #contract: Contract;
  readonly #memoryBytes: number;
  readonly #logged: LoggedColumns[] = [];
  /** Keyed by the name of each file's own table. It is null during the first pass. */
  #violations: Map<string, KeyViolation[]> | null = null;

  constructor(contract: Contract, scratch: string, memoryBytes: number) {
    const needed = contract.tables.flatMap(({ name, key, references }) => [
      ...(key.length > 0 ? [{ table: name, columns: key, isKey: true }] : []),
      ...references.flatMap(({ table, columns, parentColumns }) => [
        { table: name, columns, isKey: false },
        { table, columns: parentColumns, isKey: false },
      ]),
    ]);
    this.#contract = contract;
    this.#memoryBytes = memoryBytes;
    for (const [index, { table, columns, isKey }] of needed.entries()) {
      if (this.#logFor(table, columns, isKey)) continue;
      const log = new KeyLog(join(scratch, `keys-${index}`), memoryBytes / needed.length);
      this.#logged.push({ table, columns, isKey, log });
    }
  }

  /** `tables` are those that the file fills, its own first. Returns null if there is nothing to log or to rule out. */
  forFile(tables: readonly OutputTable[]): FileConstraints | null {
    const violations = this.#violations?.get(tables[0]!.spec.name) ?? [];
    const loggers = (this.#violations === null ? this.#logged : []).flatMap(({ table: name, columns, isKey, log }) => {
      const table = tables.find(({ spec }) => spec.name === name);
      const buffers = table && columns.map((column) => table.buffer(column));
      return buffers ? { table, log, encoder: new KeyEncoder(buffers, isKey) } : [];
    });
    if (loggers.length + violations.length === 0) return null;
    return {
      logKeys() {
        for (const { table, log, encoder } of loggers) {
          for (let row = table.writer.rows; row < table.nextRow; row++)
            if (encoder.encode(row, table.recordNumber)) log.add(encoder.words);
        }
      },
      violationOf: (record) => violations.find(({ records }) => records.has(record)),
      recordsBeforeViolation: (record) => Math.min(...violations.map(({ records }) => records.gapFrom(record))),
    };
  }

  /** Searches what the first pass logged. Returns whether any record is ruled out. */
  findViolations(): boolean {
    const violations = new Map<string, KeyViolation[]>();
    const ruledOut = (file: string): RecordSet[] => (violations.get(file) ?? []).map(({ records }) => records);
    // Going file by file means that everything which rules out a parent is known before its children are checked.
    for (const [{ name: file }, tables] of Map.groupBy(this.#contract.tables, (table) => this.#fileTable(table))) {
      const add = (records: RecordSet, outcome: AuditOutcome, reason: AuditReason): void => {
        if (!records.isEmpty) violations.set(file, [...(violations.get(file) ?? []), { records, outcome, reason }]);
      };
      for (const { name: table, references, key, onDuplicate, nested } of tables) {
        for (const { table: parent, columns, parentColumns } of references) {
          const parents = { log: this.#logFor(parent, parentColumns, false)!, without: ruledOut(parent) };
          const children = { log: this.#logFor(table, columns, false)!, without: [] };
          const message = `No loaded row of ${parent} has this ${parentColumns.join(" and ")}.`;
          const reason = { table, column: columns[0]!, code: "missing_parent", message, value: null } as const;
          add(findOrphans(parents, children, this.#memoryBytes), "quarantined", reason);
        }
        if (key.length === 0) continue;
        const keys = { log: this.#logFor(table, key, true)!, without: ruledOut(file) };
        const option = onDuplicate === "quarantine" && !nested ? "table.on_duplicate" : undefined;
        const hint = option ? " To load one of the two, set on_duplicate." : "";
        const other = onDuplicate === "keep_last" ? "A later" : "An earlier";
        const message = `${other} row has the same key: ${key.join(", ")}.${hint}`;
        const duplicates = findDuplicates(keys, onDuplicate === "keep_last", this.#memoryBytes);
        const outcome = onDuplicate === "quarantine" ? "quarantined" : "duplicate";
        add(duplicates, outcome, { table, column: null, code: "duplicate_key", message, value: null, option });
      }
    }
    this.close();
    this.#violations = violations;
    return violations.size > 0;
  }

  close(): void {
    for (const { log } of this.#logged) log.close();
  }

  #logFor(table: string, columns: readonly string[], isKey: boolean): KeyLog | undefined {
    const isSame = (logged: LoggedColumns): boolean =>
      logged.table === table && logged.isKey === isKey && JSON.stringify(logged.columns) === JSON.stringify(columns);
    return this.#logged.find(isSame)?.log;
  }

  /** Returns the outermost ancestor of a nested table, which is the table that has the file. */
  #fileTable(table: Table): Table {
    const parent = this.#contract.tables.find(({ name }) => name === table.nested?.parent);
    return parent ? this.#fileTable(parent) : table;
  }
}
