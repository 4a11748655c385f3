// Assigns the cells of a file's header to the columns and nested tables that read them.
import type { ColumnReader } from "../../records/column-reader.ts";
import type { RowReader } from "../../records/row-reader.ts";
import { Shape } from "../../records/shape.ts";
import type { Header } from "./header.ts";

/** What says which cell is which: a header, or the positions of a fixed-width file. */
export type CellNames = Pick<Header, "names" | "reasonsCell" | "locate" | "unknownCells">;

/** Where the cell at one position of each row goes. */
export interface CellTarget {
  readonly header: string;
  readonly columns: ColumnReader[];
  /** The fields that the cell holds as embedded JSON. */
  readonly shapes: Shape[];
  /** The cell's key in `_extra`, written as JSON. */
  extraKey: string | null;
  /** True if only other variants read the cell, and `unknown_fields` does not let a value there be ignored. */
  isForOtherVariants: boolean;
}

/** The targets of the cells in the rows of one variant, or in those of none. */
export interface CellLayout {
  readonly targets: readonly CellTarget[];
  /** What the header lacks, which it may if it has another variant's place instead. */
  readonly absent: readonly (ColumnReader | RowReader)[];
}

export function isRead({ columns, shapes }: CellTarget): boolean {
  return columns.length + shapes.length > 0;
}

/** With `isCovered`, no key in a cell's JSON is an unknown field. */
export function layOutCells(
  header: CellNames,
  row: Pick<RowReader, "table" | "columns" | "children">,
  isCovered = false,
): CellLayout {
  const targets = header.names.map(
    (name): CellTarget => ({ header: name, columns: [], shapes: [], extraKey: null, isForOtherVariants: false }),
  );
  const absent: (ColumnReader | RowReader)[] = [];
  const record = new Shape("");
  const embed = (cell: number, keys: readonly string[]): Shape => {
    const shape = record.descendant(keys.slice(0, 1));
    if (!targets[cell]!.shapes.includes(shape)) targets[cell]!.shapes.push(shape);
    return record.descendant(keys);
  };
  for (const reader of row.columns) {
    const { fieldPaths, mayBeAbsent } = reader.column;
    const locations = fieldPaths.flatMap((path) => header.locate(path, false) ?? []);
    if (locations.length === 0 && fieldPaths.length > 0 && !mayBeAbsent) absent.push(reader);
    for (const { cell, embeddedKeys } of locations) {
      const { columns } = embeddedKeys ? embed(cell, embeddedKeys) : targets[cell]!;
      // An alias may match the same header as `from`, if the two differ only in ways that matter to JSON alone.
      if (!columns.includes(reader)) columns.push(reader);
    }
  }
  for (const child of row.children) {
    const location = header.locate(child.spec.nested!.each, true);
    if (location) embed(location.cell, location.embeddedKeys!).addTable(child);
    else absent.push(child);
  }
  record.addVariantKeys(row);
  record.seal(isCovered);
  return { targets, absent };
}
