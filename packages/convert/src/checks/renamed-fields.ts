import type { Column } from "#contract";
import { FileError } from "../errors.ts";
import { isNearName, isSameName } from "./near-names.ts";

/** An optional column's place, seen from one of the objects on its path. */
export interface OptionalField {
  readonly table: string;
  readonly column: Column;
  /** The rest of its path, from that object. */
  readonly keys: readonly string[];
}

/** An object's keys may be data, so only this many verdicts are remembered for each field. */
const MAX_JUDGED_NAMES = 1000;
const MAX_NAME_LENGTH = 200;

/** Finds an optional column that no record of a file has, beside an unread JSON field with nearly its name. */
export class RenamedFields {
  readonly #present = new Set<Column>();
  readonly #suspects = new Map<Column, { readonly field: OptionalField; readonly name: string }>();
  readonly #judged = new Map<OptionalField, Set<string>>();

  /** A key counts even if its value is null. */
  notePresent(column: Column): void {
    this.#present.add(column);
  }

  /** Notes an unread key of the object that `field` is seen from. */
  noteUnread(field: OptionalField, name: string): void {
    const { column, keys } = field;
    if (this.#present.has(column) || this.#suspects.has(column) || name.length > MAX_NAME_LENGTH) return;
    if (!this.#judged.has(field)) this.#judged.set(field, new Set());
    const judged = this.#judged.get(field)!;
    if (judged.has(name)) return;
    if (judged.size < MAX_JUDGED_NAMES) judged.add(name);
    // An absent object often has a neighbour that is named after it, as `customer` has `customer_id`.
    if ((keys.length > 1 ? isSameName : isNearName)(keys[0]!, name)) this.#suspects.set(column, { field, name });
  }

  /** Returns the error of the file that has just been read, if it has one, and starts afresh for the next. */
  takeError(): FileError | null {
    const suspect = this.#suspects.values().find(({ field }) => !this.#present.has(field.column));
    this.#suspects.clear();
    if (!suspect) return null;
    const { table, column, keys } = suspect.field;
    const paths = column.fromDocument ? [column.fromDocument] : column.fieldPaths;
    const path = paths.find((path) => keys.every((key, at) => key === path.keys.at(at - keys.length)))!;
    const field = path.keys.with(-keys.length, suspect.name).join(".").toWellFormed();
    const summary = `No record has ${path.text}, which the column ${column.name} reads, but there is an unread field ${field}.`;
    const fix = column.fromDocument ? "put it in the column's from_document" : "add it to the column's aliases";
    const detail = `If that is its new name, ${fix}. If it is another field, set may_be_absent: true on the column.`;
    const option = column.fromDocument ? "column.from_document" : "column.aliases";
    return new FileError("renamed_field", summary, { detail, field, table, column: column.name, option });
  }
}
