/**
 * Keys and references hold across a whole source, so they are checked after it has been read. The first pass loads
 * every good record and logs its keys. If the logs rule some records out, a second pass is told which they are.
 *
 * In a merge the first table's key may repeat, so it is not logged, and a nested table's key holds within each record.
 */
import { join } from "node:path";
import type { Contract, Reference, Table } from "#contract";
import type { FixViolations } from "../conversion.ts";
import type { OutputTable } from "../output/table.ts";
import { FileConstraints, type KeyViolation } from "./file-constraints.ts";
import { KeyEncoder, KeyLog } from "./key-log.ts";
import { findDuplicates, findOrphans, RecordSet } from "./key-search.ts";

/** Some columns of a table whose values are logged: its key, or one side of a reference. */
export interface LoggedColumns {
  readonly table: string;
  readonly columns: readonly string[];
  readonly isKey: boolean;
  readonly log: KeyLog;
}

export class KeyConstraints {
  readonly memoryBytes: number;
  readonly #contract: Contract;
  readonly #logs: LoggedColumns[] = [];
  /** Keyed by the name of each file's own table. It is null during the first pass. */
  #violations: Map<string, KeyViolation[]> | null = null;

  constructor(contract: Contract, scratch: string, memoryBytes: number) {
    const needed = contract.tables.flatMap(({ name, key, references, nested }) => [
      ...(key.length > 0 && (nested || !contract.merge) ? [{ table: name, columns: key, isKey: true }] : []),
      ...references.flatMap(({ table, columns, parentColumns }) => [
        { table: name, columns, isKey: false },
        { table, columns: parentColumns, isKey: false },
      ]),
    ]);
    this.#contract = contract;
    this.memoryBytes = memoryBytes;
    for (const [index, { table, columns, isKey }] of needed.entries()) {
      if (this.logged(table, columns, isKey)) continue;
      const log = new KeyLog(join(scratch, `keys-${index}`), memoryBytes / needed.length, contract.merge !== null);
      this.#logs.push({ table, columns, isKey, log });
    }
  }

  get isEmpty(): boolean {
    return this.#logs.length === 0;
  }

  /** `tables` are those that the file fills, its own first. Returns null if there is nothing to log or to rule out. */
  forFile(tables: readonly OutputTable[]): FileConstraints | null {
    const violations = this.#violations?.get(tables[0]!.spec.name) ?? [];
    const loggers = (this.#violations === null ? this.#logs : []).flatMap(({ table: name, columns, isKey, log }) => {
      const table = tables.find(({ spec }) => spec.name === name);
      const buffers = table && columns.map((column) => table.buffer(column));
      return buffers ? { table, log, encoder: new KeyEncoder(buffers, isKey) } : [];
    });
    return loggers.length + violations.length === 0 ? null : new FileConstraints(loggers, violations);
  }

  /** Searches what the first pass logged. Returns whether any record is ruled out. */
  findViolations(): boolean {
    const violations = new Map<string, KeyViolation[]>();
    const ruledOut = (file: string): RecordSet[] => (violations.get(file) ?? []).map(({ records }) => records);
    // Going file by file means that everything which rules out a parent is known before its children are checked.
    for (const [{ name: file }, tables] of Map.groupBy(this.#contract.tables, (table) => this.#fileTable(table))) {
      const add = (violation: KeyViolation): void => {
        if (!violation.records.isEmpty) violations.set(file, [...(violations.get(file) ?? []), violation]);
      };
      for (const table of tables) {
        const { name, references, key, onDuplicate } = table;
        for (const reference of references) {
          const { table: parent, columns, parentColumns } = reference;
          const parents = { ...this.logged(parent, parentColumns, false)!, without: ruledOut(parent) };
          const children = { ...this.logged(name, columns, false)!, without: [] };
          add(missingParent(table, reference, findOrphans(parents, children, this.memoryBytes)));
        }
        const logged = this.logged(name, key, true);
        if (!logged) continue;
        const keys = { ...logged, without: ruledOut(file) };
        const keepsLast = onDuplicate === "keep_last";
        const duplicates = findDuplicates(keys, keepsLast, this.memoryBytes);
        add(this.#duplicateKey(table, keepsLast ? "A later row" : "An earlier row", duplicates));
      }
    }
    this.close();
    this.#violations = violations;
    return violations.size > 0;
  }

  /** Takes what was decided about a file of fixed rejects, in place of `findViolations`. */
  applyFixViolations({ broken }: FixViolations): void {
    this.close();
    this.#violations = new Map();
    for (const { table: name, reference, records: numbers } of broken) {
      const table = this.#contract.tables.find((table) => table.name === name)!;
      const records = RecordSet.of(numbers);
      const violation =
        reference === undefined
          ? this.#duplicateKey(table, "Another row of the original file or its fixes", records)
          : missingParent(table, table.references[reference]!, records);
      const file = this.#fileTable(table).name;
      this.#violations.set(file, [...(this.#violations.get(file) ?? []), violation]);
    }
  }

  close(): void {
    for (const { log } of this.#logs) log.close();
  }

  logged(table: string, columns: readonly string[], isKey: boolean): LoggedColumns | undefined {
    const isSame = (logged: LoggedColumns): boolean =>
      logged.table === table && logged.isKey === isKey && JSON.stringify(logged.columns) === JSON.stringify(columns);
    return this.#logs.find(isSame);
  }

  #duplicateKey(table: Table, other: string, records: RecordSet): KeyViolation {
    return duplicateKey(table, this.#contract.merge ? "Another row of this record" : other, records);
  }

  /** Returns the outermost ancestor of a nested table, which is the table that has the file. */
  #fileTable(table: Table): Table {
    const parent = this.#contract.tables.find(({ name }) => name === table.nested?.parent);
    return parent ? this.#fileTable(parent) : table;
  }
}

function missingParent(
  { name }: Table,
  { table, columns, parentColumns }: Reference,
  records: RecordSet,
): KeyViolation {
  const message = `No loaded row of ${table} has this ${parentColumns.join(" and ")}.`;
  const reason = { table: name, column: columns[0]!, code: "missing_parent", message, value: null } as const;
  return { records, outcome: "quarantined", reason };
}

/** `other` is the start of a sentence that names the row which keeps the key. */
function duplicateKey({ name, key, onDuplicate, nested }: Table, other: string, records: RecordSet): KeyViolation {
  const option = onDuplicate === "quarantine" && !nested ? "table.on_duplicate" : undefined;
  const message = `${other} has the same key: ${key.join(", ")}.${option ? " To load one of the two, set on_duplicate." : ""}`;
  const reason = { table: name, column: null, code: "duplicate_key", message, value: null, option } as const;
  return { records, outcome: onDuplicate === "quarantine" ? "quarantined" : "duplicate", reason };
}
