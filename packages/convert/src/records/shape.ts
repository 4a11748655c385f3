import { REASONS_FIELD } from "#contract";
import type { Tally } from "../checks/tally.ts";
import type { ColumnReader } from "./column-reader.ts";
import type { RowReader } from "./row-reader.ts";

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
  /** True when all that lies beneath is loaded in some other way, so that no key there is an unknown field. */
  isCovered = false;
  /** One more than the greatest array index among the children. */
  indexCount = 0;
  /** The children that can only be keys of an object. */
  readonly keyedChildren: Shape[] = [];
  /** The serial number of the object in which this key was last seen. */
  seenInObject = 0;

  constructor(path: string) {
    this.path = path;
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
    for (const reader of row.columns)
      for (const { keys } of reader.column.fieldPaths) this.descendant(keys).columns.push(reader);
    for (const child of row.children) this.descendant(child.table.spec.nested!.each.keys).addTable(child);
  }

  /** Works out the derived fields, once the tree is complete. */
  seal(isCovered = false): void {
    this.isCovered = isCovered || this.columns.some(({ column }) => column.type === "json");
    this.element?.seal(this.isCovered);
    for (const [name, child] of this.children) {
      const isIndex = /^(?:0|[1-9]\d{0,8})$/.test(name);
      if (isIndex) this.indexCount = Math.max(this.indexCount, Number(name) + 1);
      else this.keyedChildren.push(child);
      child.seal(this.isCovered || (isIndex && this.element !== null));
    }
  }

  /** The columns and nested tables that are read from this path or beneath it, in the row that the path belongs to. */
  readers(): (ColumnReader | RowReader)[] {
    return [...this.columns, ...this.tables, ...[...this.children.values()].flatMap((child) => child.readers())];
  }

  /** Notes a key that the contract does not read. Returns whether it is an unknown field, which the manifest lists. */
  noteUnreadKey(name: string, tally: Tally): boolean {
    if (name === REASONS_FIELD && this.path === "") tally.isRejectsFile = true;
    if (this.isCovered || name === REASONS_FIELD) return false;
    tally.noteUnknownField(this.pathTo(name));
    return true;
  }
}
