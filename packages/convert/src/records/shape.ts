import { allPlaces, REASONS_FIELD } from "#contract";
import type { OptionalField } from "../checks/renamed-fields.ts";
import type { Tally } from "../checks/tally.ts";
import type { ColumnReader } from "./column-reader.ts";
import type { RowReader } from "./row-reader.ts";
import type { FindValues } from "./variants.ts";

/** One path in a nested record, and what the contract reads there. Shapes form a tree, which directs the scan. */
export class Shape {
  /** The dotted path, without the indexes of arrays that make tables. */
  readonly path: string;
  /** The columns that take the value at this path. */
  readonly columns: ColumnReader[] = [];
  /** The keys or array indexes beneath this path that the contract reads. */
  readonly children = new Map<string, Shape>();
  /** The tables that have a row for each element of the array at this path, and the shape of an element. */
  readonly tables: RowReader[] = [];
  element: Shape | null = null;
  /** For the shape of a record or an element, the tables that it gives a row. */
  readonly rows: RowReader[] = [];
  /** The keys beneath this path that some variant reads, whether or not they are among the children. */
  readonly variantKeys = new Set<string>();
  /** True when all that lies beneath is loaded in some other way, so that no key there is an unknown field. */
  isCovered = false;
  /** One more than the greatest array index among the children. */
  indexCount = 0;
  /** The children that can only be keys of an object. */
  readonly keyedChildren: Shape[] = [];
  /** The serial number of the object in which this key was last seen. */
  seenInObject = 0;

  /** The places beneath this path of the columns and tables that a renamed key would leave empty. */
  #optionalChildren: OptionalField[] = [];
  /** The shapes that stand in for this one, by the variant of each of its rows. */
  #variants: Map<string, Shape> | null = null;
  #documentAt: readonly string[] | undefined;
  #isWithinCovered = false;

  constructor(path: string) {
    this.path = path;
  }

  /**
   * The sealed shape of a record. With `documentAt`, the columns with `from_document` are read from those keys within
   * it, except from a field that the record's own columns read: a bare record's `id` is not its document's `id`.
   */
  static ofRecord(row: RowReader, documentAt?: readonly string[]): Shape {
    return new Shape("").#build([row], documentAt, false);
  }

  get hasVariants(): boolean {
    return this.#variants !== null;
  }

  /** Returns the shape by which to read the rows that have just been begun. */
  chooseVariant(find: FindValues): Shape {
    return this.#inVariants(this.rows.map(({ variants }) => variants?.choose(find) ?? 0));
  }

  /** This shape, and then its shape in each variant of its first row. */
  allVariants(): Shape[] {
    return this.rows[0]?.variants?.rows.map((_, index) => this.#inVariants([index])) ?? [this];
  }

  get hasInnerShapes(): boolean {
    return this.children.size > 0 || this.element !== null;
  }

  pathTo(name: string): string {
    return this.path === "" ? name : `${this.path}.${name}`;
  }

  /** Returns the shape at these keys beneath this one, and creates it if need be. */
  descendant([name, ...rest]: readonly string[]): Shape {
    if (name === undefined) return this;
    if (!this.children.has(name)) this.children.set(name, new Shape(this.pathTo(name)));
    return this.children.get(name)!.descendant(rest);
  }

  /** Adds a table whose rows are the elements of the array at this path. */
  addTable(row: RowReader): void {
    this.tables.push(row);
    this.element ??= new Shape(this.path);
    this.element.addRow(row);
  }

  /** Adds the columns and nested tables of a row that is read from the value at this path. */
  addRow(row: RowReader): void {
    this.rows.push(row);
    if (row.variants) this.#variants = new Map();
    this.addColumns(row.columns);
    for (const child of row.children) this.descendant(child.spec.nested!.each.keys).addTable(child);
  }

  addColumns(readers: readonly ColumnReader[]): void {
    for (const reader of readers)
      for (const { keys } of reader.column.fieldPaths) this.descendant(keys).columns.push(reader);
  }

  /** Adds the columns with `from_document`, for a document at this path. */
  addDocumentColumns({ columns }: RowReader): void {
    for (const reader of columns) {
      const place = reader.column.fromDocument && this.descendant(reader.column.fromDocument.keys);
      if (place?.columns.every(({ column }) => column.fromDocument)) place.columns.push(reader);
    }
  }

  /** Fills in `variantKeys`, for a row that is read from this path. Its own places must have been added. */
  addVariantKeys({ table: { spec }, children }: Pick<RowReader, "table" | "children">): void {
    if (spec.variants.length === 0) return;
    const fields = [...spec.columns, ...children.map(({ table }) => table.spec)];
    for (const { keys } of fields.flatMap((field) => allPlaces(spec, field))) this.#addVariantPath(keys);
  }

  /** Works out the derived fields, once the tree is complete. */
  seal(isCovered = false): void {
    this.#isWithinCovered = isCovered;
    for (const row of this.rows) this.addVariantKeys(row);
    this.isCovered = isCovered || this.columns.some(({ column }) => column.type === "json");
    this.element?.seal(this.isCovered);
    for (const [name, child] of this.children) {
      const isIndex = /^(?:0|[1-9]\d{0,8})$/.test(name);
      if (isIndex) this.indexCount = Math.max(this.indexCount, Number(name) + 1);
      else this.keyedChildren.push(child);
      child.seal(this.isCovered || (isIndex && this.element !== null));
    }
    this.#optionalChildren = [...this.children].flatMap(([name, child]) => child.#optionalFields([name]));
  }

  /** The columns and nested tables that are read from this path or beneath it, in the row that the path belongs to. */
  readers(): (ColumnReader | RowReader)[] {
    return [...this.columns, ...this.tables, ...[...this.children.values()].flatMap((child) => child.readers())];
  }

  /** Notes that a record has this path. */
  noteKey(tally: Tally): void {
    for (const { column } of this.columns) tally.renamedFields.notePresent(column);
    for (const { spec } of this.tables) tally.renamedFields.notePresent(spec);
  }

  /** Notes a key that the contract does not read. Returns whether it is an unknown field. */
  noteUnreadKey(name: string, tally: Tally): boolean {
    if (name === REASONS_FIELD && this.path === "") tally.isRejectsFile = true;
    if (this.isCovered || name === REASONS_FIELD) return false;
    if (!this.variantKeys.has(name)) tally.noteUnknownField(this.pathTo(name));
    for (const field of this.#optionalChildren) tally.renamedFields.noteUnread(field, name);
    return true;
  }

  #addVariantPath([key, ...rest]: readonly string[]): void {
    if (key === undefined) return;
    this.variantKeys.add(key);
    const child = this.children.get(key);
    if (child) child.#addVariantPath(rest);
  }

  #inVariants(choices: readonly number[]): Shape {
    if (choices.every((choice) => choice === 0)) return this;
    const key = choices.join();
    if (!this.#variants!.has(key)) {
      const rows = this.rows.map((row, at) => row.variants?.rows[choices[at] ?? 0] ?? row);
      this.#variants!.set(key, new Shape(this.path).#build(rows, this.#documentAt, this.#isWithinCovered));
    }
    return this.#variants!.get(key)!;
  }

  #build(rows: readonly RowReader[], documentAt: readonly string[] | undefined, isCovered: boolean): this {
    this.#documentAt = documentAt;
    for (const row of rows) this.addRow(row);
    if (documentAt) this.descendant(documentAt).addDocumentColumns(rows[0]!);
    this.seal(isCovered);
    return this;
  }

  #optionalFields(keys: readonly string[]): OptionalField[] {
    const optional = this.columns.filter(({ column }) => column.optional && !column.mayBeAbsent);
    return [
      ...optional.map(({ column, owner }) => ({ table: owner.spec, column, keys })),
      ...this.tables.flatMap(({ spec }) => (spec.optional ? [{ table: spec, column: null, keys }] : [])),
      ...[...this.children].flatMap(([name, child]) => child.#optionalFields([...keys, name])),
    ];
  }
}
