// Adds the cells of one CSV file to the statistics of the record's fields.
import { nameByPosition, normalizeHeader } from "#convert/sampling";
import { snakeCase, uniqueName } from "../names.ts";
import type { ValueStats } from "../values/value-stats.ts";
import type { DetectedLayout } from "./csv-layout.ts";
import { filledWidth, type Row } from "./csv-rows.ts";
import type { FieldStats } from "./field-stats.ts";
import { JsonScanner } from "./json-scanner.ts";

/** What the surveys of all the CSV samples share. */
export interface SharedFields {
  readonly record: FieldStats;
  /** The field name for each header whose cells contain JSON. A column's first value decides whether they do. */
  readonly embedded: Map<string, string>;
  /** Headers that an earlier attempt wrongly took for JSON columns. */
  readonly notJson: readonly string[];
}

/** A column whose first value looked like JSON also has other values, so the survey must start again. */
export class NotJsonColumnError extends Error {
  constructor(readonly header: string) {
    super("A column is not all JSON.");
  }
}

interface CsvColumn {
  readonly header: string;
  /** Null until the first value shows whether the column contains JSON. */
  field: FieldStats | null;
  jsonScanner: JsonScanner | null;
  bareEmptyCells: number;
  quotedEmptyCells: number;
}

export class CellCollector {
  /** How many columns have a name. */
  readonly width: number;
  rowCount = 0;
  shortRowCount = 0;
  readonly #columns: CsvColumn[];
  readonly #context: SharedFields;
  /** This file's headers, and the keys that earlier files gave the record, both grouped by normalized name. */
  readonly #headers: Map<string, string[]>;
  readonly #earlierKeys: Map<string, string[]>;

  constructor({ firstRow, hasHeader, commentNames }: DetectedLayout, context: SharedFields) {
    const names = commentNames ?? firstRow.map((name, index) => (hasHeader ? name.trim() : `column_${index + 1}`));
    const occurrences = Map.groupBy(names, (name) => name);
    const headers = names
      .slice(0, filledWidth(names))
      .map((name, index) => (occurrences.get(name)!.length > 1 ? nameByPosition(name, index + 1) : name));
    this.width = headers.length;
    this.#columns = headers.map((header) => {
      return { header, field: null, jsonScanner: null, bareEmptyCells: 0, quotedEmptyCells: 0 };
    });
    this.#context = context;
    this.#headers = Map.groupBy(headers, normalizeHeader);
    this.#earlierKeys = Map.groupBy(context.record.children.keys(), normalizeHeader);
    for (const { scalars } of context.record.children.values()) scalars.resetSum();
  }

  add({ cells, isQuotedEmpty }: Row): void {
    for (let index = 0; index < this.width; index++) {
      const column = this.#columns[index]!;
      const cell = cells[index] ?? "";
      if (cell === "") column[isQuotedEmpty[index] ? "quotedEmptyCells" : "bareEmptyCells"]++;
      if (column.field === null && cell === "") continue;
      const field = column.field ?? this.#assignField(column, cell);
      if (column.jsonScanner === null) {
        field.count++;
        field.scalars.addText(cell, "cell");
      } else if (cell !== "" && !scanJsonCell(column.jsonScanner, cell)) throw new NotJsonColumnError(column.header);
    }
    this.rowCount++;
    if (cells.length < this.width) this.shortRowCount++;
    this.#context.record.count++;
    this.#context.record.objectCount++;
  }

  /** Takes back the count of one row, which the draft will filter out. */
  uncount(): void {
    this.#context.record.count--;
    this.#context.record.objectCount--;
  }

  valuesAt(index: number): ValueStats | undefined {
    return this.#columns[index]?.field?.scalars;
  }

  isAlwaysFilled(index: number): boolean {
    const column = this.#columns[index];
    return column !== undefined && column.bareEmptyCells + column.quotedEmptyCells === 0;
  }

  /** Whether some column has both `""` and bare empty cells, so that its writer means them to differ. */
  get hasTwoKindsOfEmpty(): boolean {
    return this.#columns.some(({ bareEmptyCells, quotedEmptyCells }) => bareEmptyCells > 0 && quotedEmptyCells > 0);
  }

  /** Returns the record's key for each column. Call it once, after the last row. */
  finish(): string[] {
    return this.#columns.map((column) => {
      (column.field ?? this.#assignField(column, "")).csvFileCount++;
      return this.#context.embedded.get(column.header) ?? this.#keyFor(column.header);
    });
  }

  #assignField(column: CsvColumn, firstValue: string): FieldStats {
    const { header } = column;
    const { record, embedded, notJson } = this.#context;
    const isNew = !record.children.get(this.#keyFor(header))?.csvFileCount && !embedded.has(header);
    if (isNew && header !== "" && /^[[{]/.test(firstValue) && !notJson.includes(header)) {
      const isTaken = (name: string): boolean =>
        embedded.values().some((field) => field === name) ||
        Boolean(record.children.get(name)?.csvFileCount) ||
        (this.#headers.get(name) ?? []).some((other) => other !== header);
      const stem = record.children.has(header) ? header : snakeCase(header).replace(/_json$/, "");
      embedded.set(header, uniqueName(stem || "json", isTaken));
    }
    const jsonField = embedded.get(header);
    column.field = record.child(jsonField ?? this.#keyFor(header));
    if (jsonField !== undefined) column.jsonScanner = new JsonScanner(column.field, null);
    else column.field.scalars.emptyCells += this.rowCount;
    return column.field;
  }

  /** `Order ID` in one file and `order_id` in another are the same field, unless some file has both. */
  #keyFor(header: string): string {
    const name = normalizeHeader(header);
    const [earlier = header, another] = this.#earlierKeys.get(name) ?? [];
    return another === undefined && this.#headers.get(name)!.length === 1 ? earlier : header;
  }
}

/** Returns whether the cell held exactly one JSON value. */
function scanJsonCell(scanner: JsonScanner, cell: string): boolean {
  const countBefore = scanner.documentCount;
  try {
    scanner.push(cell);
    // A number or a word is not complete until something follows it.
    if (!cell.endsWith("}") && !cell.endsWith("]")) scanner.push("\n");
  } catch {
    return false;
  }
  return scanner.documentCount === countBefore + 1 && scanner.isBetweenDocuments;
}
