import type { Column, Contract, Table } from "#contract";
import { type ContractOption, FileError } from "../errors.ts";
import { isNearArrayName, isNearName, isSameName } from "./near-names.ts";

/** The place of an optional column, or of an optional table's array, seen from one of the objects on its path. */
export interface OptionalField {
  readonly table: Table;
  /** Null for the table's own array. */
  readonly column: Column | null;
  /** The rest of its path, from that object. */
  readonly keys: readonly string[];
}

interface Suspect {
  readonly field: OptionalField;
  readonly name: string;
}

/** What has been noted, as plain data. A number is the position of a table or a column among all of the contract's. */
export interface NotedFields {
  readonly present: readonly number[];
  readonly suspects: readonly (readonly [number, Suspect])[];
}

/** An object's keys may be data, so only this many verdicts are remembered for each field. */
const MAX_JUDGED_NAMES = 1000;
const MAX_NAME_LENGTH = 200;

/** Finds an optional column or array that no record of a file has, beside an unread JSON field with nearly its name. */
export class RenamedFields {
  readonly #present = new Set<Column | Table>();
  readonly #suspects = new Map<Column | Table, Suspect>();
  readonly #judged = new Map<OptionalField, Set<string>>();
  readonly #readers: readonly (Column | Table)[];

  constructor({ tables }: Contract) {
    this.#readers = tables.flatMap((table) => [
      table,
      ...table.columns,
      ...table.variants.flatMap((variant) => [...variant.tables, ...variant.columns]),
    ]);
  }

  /** A key counts even if its value is null. */
  notePresent(reader: Column | Table): void {
    this.#present.add(reader);
  }

  /** Notes an unread key of the object that `field` is seen from. */
  noteUnread(field: OptionalField, name: string): void {
    const { column, keys } = field;
    const reader = column ?? field.table;
    if (this.#present.has(reader) || this.#suspects.has(reader) || name.length > MAX_NAME_LENGTH) return;
    if (!this.#judged.has(field)) this.#judged.set(field, new Set());
    const judged = this.#judged.get(field)!;
    if (judged.has(name)) return;
    if (judged.size < MAX_JUDGED_NAMES) judged.add(name);
    // An absent object often has a neighbour that is named after it, as `customer` has `customer_id`.
    const isNear = keys.length > 1 ? isSameName : column ? isNearName : isNearArrayName;
    if (isNear(keys[0]!, name)) this.#suspects.set(reader, { field, name });
  }

  /** Returns all that has been noted, and starts again from nothing. */
  take(): NotedFields {
    const present = this.#readers.flatMap((reader, index) => (this.#present.has(reader) ? [index] : []));
    const suspects = Array.from(this.#suspects, ([reader, one]) => [this.#readers.indexOf(reader), one] as const);
    for (const notes of [this.#present, this.#suspects, this.#judged]) notes.clear();
    return { present, suspects };
  }

  add({ present, suspects }: NotedFields): void {
    for (const index of present) this.#present.add(this.#readers[index]!);
    for (const [index, suspect] of suspects)
      if (!this.#suspects.has(this.#readers[index]!)) this.#suspects.set(this.#readers[index]!, suspect);
  }

  /** Returns the error of the file that has just been read, if it has one, and starts afresh for the next. */
  takeError(): FileError | null {
    const suspect = this.#suspects.entries().find(([reader]) => !this.#present.has(reader))?.[1];
    for (const notes of [this.#present, this.#suspects, this.#judged]) notes.clear();
    return suspect ? renamedError(suspect.field, suspect.name) : null;
  }
}

function renamedError({ table, column, keys }: OptionalField, name: string): FileError {
  const paths = !column ? [table.nested!.each] : column.fromDocument ? [column.fromDocument] : column.fieldPaths;
  const path = paths.find((path) => keys.every((key, at) => key === path.keys.at(at - keys.length)))!;
  const field = path.keys.with(-keys.length, name).join(".").toWellFormed();
  const reader = column ? `column ${column.name}` : `table ${table.name}`;
  const summary = `No record has ${path.text}, which the ${reader} reads, but there is an unread field ${field}.`;
  if (!column) {
    const detail = "If that is its new name, put it in the table's each. If it is another field, read it in a column.";
    return new FileError("renamed_field", summary, { detail, field, table: table.name, option: "table.each" });
  }
  const declared = table.columns.find((own) => own.name === column.name)!;
  const [fix, option]: [string, ContractOption] = column.fromDocument
    ? ["put it in the column's from_document", "column.from_document"]
    : declared.fieldPaths.some(({ text }) => text === path.text)
      ? ["add it to the column's aliases", "column.aliases"]
      : ["put it in the variant's from", "table.variants"];
  const detail = `If that is its new name, ${fix}. If it is another field, set may_be_absent: true on the column.`;
  return new FileError("renamed_field", summary, { detail, field, table: table.name, column: column.name, option });
}
