import type { CharacterRange, Column, FieldPath, Table } from "#contract";
import type { CellNames } from "../csv/cell-layout.ts";
import { nameByPosition } from "../csv/header.ts";

/** A part of each line. It has no column if it is a gap that the contract does not read. */
export interface Field extends CharacterRange {
  readonly name: string;
  readonly column: Column | null;
}

/** The parts of a table's lines, in order. It stands in for the header by which a `CellRouter` assigns cells. */
export class Fields implements CellNames {
  readonly list: Field[] = [];
  /** The length of a whole line. */
  readonly width: number;
  readonly reasonsCell = -1;
  readonly #cellsByPath = new Map<FieldPath, number>();

  constructor({ columns }: Table, lineLength: number | null) {
    let covered = 0;
    const addGap = (end: number): void => {
      if (end > covered) this.list.push({ name: nameByPosition("", covered + 1), column: null, start: covered, end });
    };
    for (const column of columns.filter(({ at }) => at).sort((a, b) => a.at!.start - b.at!.start)) {
      addGap(column.at!.start);
      this.#cellsByPath.set(column.fieldPaths[0]!, this.list.length);
      this.list.push({ name: column.name, column, ...column.at! });
      covered = Math.max(covered, column.at!.end);
    }
    this.width = lineLength ?? covered;
    addGap(this.width);
  }

  get names(): string[] {
    return this.list.map(({ name }) => name);
  }

  locate(path: FieldPath): { cell: number; embeddedKeys: null } | null {
    const cell = this.#cellsByPath.get(path);
    return cell === undefined ? null : { cell, embeddedKeys: null };
  }

  /** A gap is an unknown field only in a line that has text there. */
  unknownCells(): never[] {
    return [];
  }
}
