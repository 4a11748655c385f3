import { formatOf } from "#contract";
import { RecordError } from "../../errors.ts";
import { countJsonEscapes } from "../../long-text.ts";
import type { ColumnReader } from "../../records/column-reader.ts";
import { RowReader } from "../../records/row-reader.ts";
import { unescapeFormula } from "../../rejects/formula-escape.ts";
import { type FoundValue, Origin } from "../../values/converter.ts";
import { sheetConverter } from "../../values/sheet-cells.ts";
import { UNKNOWN_FIELD } from "../json/walker.ts";
import type { TextContext } from "../text.ts";
import { type CellLayout, type CellNames, type CellTarget, isRead, layOutCells } from "./cell-layout.ts";
import type { ControlTotal } from "./control-total.ts";
import { nameByPosition } from "./header.ts";
import { JsonCells } from "./json-cells.ts";
import type { Cell } from "./cell.ts";

const NOT_IN_HEADER = new RecordError("missing_value", "The header has it only where another variant does.");

const originOf = ({ quoted, hasEscapedEdge }: Cell): Origin =>
  quoted || hasEscapedEdge ? Origin.QuotedCell : Origin.Cell;

const holdsValue = (reader: ColumnReader, cell: Cell): boolean =>
  !cell.isNull && reader.holdsValue(cell.text, originOf(cell));

/** Passes each cell of a row to the columns that the file's header assigns it to. */
export class CellRouter {
  readonly row: RowReader;
  /** The layout for the columns' own places, and then one for each variant. */
  readonly layouts: readonly CellLayout[];
  /** The layout of only the columns that decide a row's variant. Null if there are none. */
  readonly probe: CellLayout | null;
  /** True for a file from `headrace rejects`, whose cells may be escaped against formulas. */
  readonly escapesFormulas: boolean;
  readonly #reasonsCell: number;
  readonly #context: TextContext;
  readonly #json: JsonCells;
  #extraMembers: string[] = [];
  #variant = 0;
  /** A row's cells wait here until its variant is known. */
  #heldCells: Cell[] = [];

  constructor(context: TextContext, { header, delimiter }: { header: CellNames; delimiter: string }) {
    const { recorder, contract, tally } = context;
    this.row = new RowReader(recorder.tables[0]!, recorder, context.captures, delimiter === ";");
    const rows = this.row.variants?.rows ?? [this.row];
    if (contract.formats.includes("xlsx") && (tally.isFix || formatOf(contract, context.file.name) === "xlsx"))
      for (const reader of new Set(rows.flatMap(({ columns }) => columns)))
        reader.converter = sheetConverter(reader.column, reader.converter, tally.isFix);
    this.escapesFormulas = header.reasonsCell >= 0;
    this.#reasonsCell = header.reasonsCell;
    this.#context = context;
    this.#json = new JsonCells(context);

    const layouts = (this.layouts = rows.map((row) => layOutCells(header, row)));
    // This comes before the probe, since a cell that only chooses the variant is not loaded.
    const unknownCells = header.unknownCells();
    this.probe =
      this.row.variants &&
      layOutCells(header, { table: this.row.table, columns: this.row.variants.selectors, children: [] }, true);
    for (const { name } of unknownCells) tally.noteUnknownField(name);
    for (const { targets } of layouts) {
      for (const { column } of targets.flatMap(({ columns }) => columns)) tally.renamedFields.notePresent(column);
      if (this.row.table.extra)
        for (const { cell, name } of unknownCells) targets[cell]!.extraKey = JSON.stringify(name);
      for (const [cell, target] of contract.unknownFields === "ignore" ? [] : targets.entries())
        target.isForOtherVariants = !isRead(target) && layouts.some((other) => isRead(other.targets[cell]!));
    }
  }

  /** Those of the latest row's variant. */
  get targets(): readonly CellTarget[] {
    return this.layouts[this.#variant]!.targets;
  }

  beginRow(): void {
    this.#extraMembers = [];
    if (this.probe) this.#heldCells = [];
  }

  route(position: number, cell: Cell): void {
    if (position === this.#reasonsCell) this.#context.recorder.reasons = this.#textOf(cell);
    if (this.probe) this.#heldCells[position] = cell;
    else this.#read(this.targets[position]!, cell);
  }

  #read(target: CellTarget, cell: Cell): void {
    const text = this.#textOf(cell);
    if (cell.isNull) return this.#routeNull(target);
    const origin = originOf(cell);
    for (const reader of target.columns) {
      if (reader.column.type === "json" && reader.holdsValue(text, origin)) this.#json.readColumn(reader, text);
      else reader.offer(text, origin);
    }
    for (const shape of target.shapes) {
      const unread = this.#json.readEmbedded(shape, target.header, text);
      if (unread !== null) this.#extraMembers.push(unread);
    }
    if (target.extraKey !== null) this.#keep(target.extraKey, text);
    if (!target.isForOtherVariants || text.trim() === "") return;
    const name = target.header.trim();
    if (this.row.table.extra) this.#keep(JSON.stringify(name), text);
    else this.#context.recorder.verdict.report(this.row.table, null, UNKNOWN_FIELD, name);
  }

  /** Keeps a value that stands under one of the empty names at the header's end, such as a note beside the table. */
  routeUnnamed(position: number, cell: Cell): void {
    if (cell.isNull || cell.text.trim() === "") return;
    const name = nameByPosition("", position + 1);
    this.#context.tally.noteUnknownField(name);
    this.#keep(JSON.stringify(name), this.#textOf(cell));
  }

  /** Any cells that the row lacks count as empty. */
  finishRow(): void {
    const { variants } = this.row;
    if (variants) {
      this.#variant = variants.choose((reader) => this.#findValues(reader));
      const { targets, absent } = this.layouts[this.#variant]!;
      this.#heldCells.forEach((cell, at) => this.#read(targets[at]!, cell));
      for (const reader of absent) reader.report(NOT_IN_HEADER, null);
    }
    (variants?.rows[this.#variant] ?? this.row).finish();
    if (this.#extraMembers.length > 0) this.row.storeExtra(`{${this.#extraMembers.join(",")}}`);
  }

  /** Adds a record's value to a control total. `cells` is null for a malformed row, in which it cannot be found. */
  addToTotal(total: ControlTotal, cells: readonly Cell[] | null): void {
    const { reader } = total;
    const isIn = (at: number): boolean =>
      this.targets[at]?.columns.some((one) => one.buffer === reader.buffer) ?? false;
    const values = cells?.filter((cell, at) => isIn(at) && holdsValue(reader, cell));
    if (!values || values.length > 1 || this.#isPlaceUnknown(reader)) total.addUnreadable();
    else if (values[0]) total.addValue(this.#textOf(values[0]), originOf(values[0]));
  }

  /** Whether a row has a value for any column that is not text. */
  hasTypedValue(cells: readonly Cell[]): boolean {
    return cells.some((cell, at) =>
      this.layouts.some(({ targets }) =>
        targets[at]?.columns.some((reader) => reader.column.type !== "string" && holdsValue(reader, cell)),
      ),
    );
  }

  /** Whether a column that moves cannot be found in the latest row, as the row's variant is in doubt or not in the header. */
  #isPlaceUnknown(reader: ColumnReader): boolean {
    const { variants } = this.row;
    if (!variants || variants.rows.every(({ columns }) => columns.includes(reader))) return false;
    return this.#context.recorder.verdict.errors.some(
      ({ column, message }) =>
        message === NOT_IN_HEADER.message || variants.selectors.some((selector) => selector.column.name === column),
    );
  }

  #findValues(reader: ColumnReader): FoundValue[] {
    return this.probe!.targets.flatMap(({ columns, shapes }, at): FoundValue[] => {
      const cell = this.#heldCells[at];
      if (!cell || cell.isNull) return [];
      if (columns.includes(reader)) return [[this.#textOf(cell), originOf(cell)]];
      const places = reader.column.fieldPaths.filter(({ keys }) => shapes.some(({ path }) => path === keys[0]));
      const inside = places.map(({ keys }) => ({ keys: keys.slice(1) }));
      return inside.length > 0 ? this.#json.findScalars(this.#textOf(cell), inside) : [];
    });
  }

  /** Adds a cell to `_extra`, where escapes can make it six times as long. */
  #keep(quotedName: string, text: string): void {
    this.#context.recorder.countValues(countJsonEscapes(text));
    this.#extraMembers.push(`${quotedName}:${JSON.stringify(text)}`);
  }

  #textOf({ text }: Cell): string {
    return this.escapesFormulas ? unescapeFormula(text) : text;
  }

  /** The value is missing, whatever the column's `nulls` are. */
  #routeNull({ columns, extraKey }: CellTarget): void {
    for (const reader of columns) reader.noteEmpty(null);
    if (extraKey !== null) this.#extraMembers.push(`${extraKey}:null`);
  }
}
