import type { RecordError } from "../errors.ts";
import type { AuditReason } from "../output/audit.ts";
import type { OutputTable } from "../output/table.ts";

/** A record reports every bad column, but a million bad elements of one array need not all be listed. */
const MAX_ERRORS_PER_COLUMN = 100;
export const FILTER_MESSAGES = {
  drop: "The value is in the column's drop list.",
  only: "The value is not in the column's only list.",
};

/**
 * Collects the reasons for which the current record cannot load. A delete's marker may follow the values that it lacks,
 * so those are reported `unlessDelete`, and settled once the whole record has been read.
 */
export class Verdict {
  errors: AuditReason[] = [];
  /** The first value that filters the record out. It takes precedence over any errors. */
  filteredBy: AuditReason | null = null;
  /** Whether a value of the record is in `delete_when`. */
  isDelete = false;
  readonly #errorsPerColumn = new Map<string, number>();
  readonly #errorsUnlessDelete = new Set<AuditReason>();
  #filteredUnlessDelete: AuditReason | null = null;

  report(
    table: OutputTable,
    column: string | null,
    error: RecordError,
    value: string | null,
    field?: string,
    unlessDelete = false,
  ): void {
    // Errors that may yet be excused are counted apart, so that they cannot crowd out one that stands.
    const key = `${unlessDelete ? "?" : ""}${table.spec.name}.${column}`;
    const earlier = this.#errorsPerColumn.get(key) ?? 0;
    if (earlier >= MAX_ERRORS_PER_COLUMN) return;
    this.#errorsPerColumn.set(key, earlier + 1);
    const { code, message, option } = error;
    this.errors.push({ table: table.spec.name, column, code, message, value, field, option });
    if (unlessDelete) this.#errorsUnlessDelete.add(this.errors.at(-1)!);
  }

  /** Filters the record out, because of a column's `drop` or `only` list. */
  filter(
    code: keyof typeof FILTER_MESSAGES,
    table: OutputTable,
    column: string,
    value: string,
    unlessDelete = false,
  ): void {
    const reason = { table: table.spec.name, column, code, message: FILTER_MESSAGES[code], value };
    if (unlessDelete) this.#filteredUnlessDelete ??= reason;
    else this.filteredBy ??= reason;
  }

  /** Whether the record, which must have been read whole, is neither bad nor filtered. It settles any delete. */
  wouldLoad(): boolean {
    if (this.isDelete) this.errors = this.errors.filter((error) => !this.#errorsUnlessDelete.has(error));
    else this.filteredBy ??= this.#filteredUnlessDelete;
    return this.errors.length === 0 && this.filteredBy === null;
  }

  clear(): void {
    this.filteredBy = this.#filteredUnlessDelete = null;
    this.isDelete = false;
    if (this.#errorsPerColumn.size === 0) return;
    this.errors = [];
    this.#errorsPerColumn.clear();
    this.#errorsUnlessDelete.clear();
  }
}
