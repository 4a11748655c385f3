import type { OutputTable } from "./output/table.ts";
import type { ContractOption, RecordError } from "./errors.ts";

/** One reason why a record does not load. */
export interface Finding {
  readonly table: string;
  readonly column: string | null;
  readonly code: RecordError["code"] | "drop";
  readonly message: string;
  readonly value: string | null;
  readonly field?: string | undefined;
  readonly option?: ContractOption | undefined;
}

/** A record reports every bad column, but a million bad elements of one array need not each be named. */
const MOST_PER_COLUMN = 100;
const IN_DROP_LIST = "The value is in the column's drop list.";

/** What keeps the record being read from loading. */
export class Findings {
  faults: Finding[] = [];
  /** The first value that filters the record out, whatever its faults. */
  dropped: Finding | null = null;
  private readonly perColumn = new Map<string, number>();

  get empty(): boolean {
    return this.faults.length === 0 && this.dropped === null;
  }

  report(table: OutputTable, column: string | null, fault: RecordError, value: string | null, field?: string): void {
    const key = `${table.spec.name}.${column}`;
    const earlier = this.perColumn.get(key) ?? 0;
    if (earlier >= MOST_PER_COLUMN) return;
    this.perColumn.set(key, earlier + 1);
    const { code, message, option } = fault;
    this.faults.push({ table: table.spec.name, column, code, message, value, field, option });
  }

  drop(table: OutputTable, column: string, value: string): void {
    this.dropped ??= { table: table.spec.name, column, code: "drop", message: IN_DROP_LIST, value };
  }

  /** Takes back all but the first `count` faults. */
  keepFaults(count: number): void {
    this.faults.length = count;
  }

  clear(): void {
    this.dropped = null;
    if (this.perColumn.size === 0) return;
    this.faults = [];
    this.perColumn.clear();
  }
}
