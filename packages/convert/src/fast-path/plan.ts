import { footerGroups } from "#contract";
import type { ColumnBuffer } from "#parquet";
import { DatePart, Filter, ParserKind } from "../../kernel/codes.ts";
import type { ReadContext } from "../formats/format.ts";
import type { OutputTable } from "../output/table.ts";
import type { ColumnReader } from "../records/column-reader.ts";
import type { RowReader } from "../records/row-reader.ts";
import { Shape } from "../records/shape.ts";
import { epochScale } from "../values/time.ts";
import { automatonFor } from "./automaton.ts";
import {
  columnBounds,
  columnFlags,
  columnFormats,
  columnKind,
  columnOrigins,
  emptyFilter,
  hasLists,
} from "./column-plan.ts";
import { kernel, type Pointer } from "./kernel.ts";

/** The most input that the kernel holds at once. A longer record is always deferred. */
export const MAX_INPUT_BYTES = 1024 * 1024;
/** The most values that a batch stages, over all the columns of a file. */
const MAX_STAGED_CELLS = 2 ** 18;
const MEMO_BYTES = 512 * 1024;
/** The kernel's limits have 32 bits, so this stands for any that is higher. */
export const NO_LIMIT = 2 ** 31 - 1;

const wasm = kernel.exports;

interface PlannedTable {
  readonly table: OutputTable;
  readonly row: RowReader;
  readonly pointer: Pointer;
  /** Where the kernel stages each of the table's columns. */
  readonly staged: { readonly buffer: ColumnBuffer; readonly at: Pointer }[];
}

/** The kernel cannot fill two tables from one array. */
export function canPlanShape({ tables, children, element }: Shape): boolean {
  return tables.length <= 1 && [...children.values(), ...(element?.allVariants() ?? [])].every(canPlanShape);
}

/** Describes one file to the kernel, replacing any earlier plan. A column's or shape's id is its index here. */
export class KernelPlan {
  /** The most rows that a batch can hold for each table. */
  readonly capacity: number;
  readonly input: Pointer;
  readonly tables: PlannedTable[] = [];
  readonly columns: ColumnReader[] = [];
  readonly shapes: Shape[] = [];
  readonly shapePointers = new Map<Shape, Pointer>();
  readonly #columnPointers = new Map<ColumnBuffer, Pointer>();

  constructor({ contract, recorder, bounds }: ReadContext, row: RowReader) {
    const { recordBytes, rowsPerRecord, depth, fields } = contract.limits;
    const [maxRows, maxKeys] = [Math.min(rowsPerRecord, NO_LIMIT), Math.min(fields, NO_LIMIT)];
    const width = recorder.tables.reduce((sum, table) => sum + table.width, 0);
    this.capacity = Math.min(bounds.batchRows, Math.ceil(MAX_STAGED_CELLS / width));
    wasm.beginPlan(this.capacity, MEMO_BYTES + 256 * width, recordBytes, maxRows, depth, maxKeys);
    wasm.setUpJson(contract.json.nonFinite);
    // A footer's total counts the records that are filtered out too, and the kernel does not keep their values.
    const totalled = footerGroups(contract.csv);
    if (!row.columns.some(({ column }) => totalled.includes(column.name))) wasm.allowFilters();
    this.input = wasm.allocate(MAX_INPUT_BYTES);
    this.#addTable(row, null);
  }

  /** The readers of a column's places in all variants share its one plan. */
  columnOf(buffer: ColumnBuffer): Pointer {
    return this.#columnPointers.get(buffer)!;
  }

  /** Describes a JSON value, with all that lies beneath it. */
  addShape(shape: Shape): Pointer {
    const { columns, tables, element, keyedChildren, indexCount, hasInnerShapes } = shape;
    for (const child of shape.children.values()) this.addShape(child);
    const table = this.tables.find((planned) => planned.table === tables[0]?.table)?.pointer ?? 0;
    const inner = element ? this.addRowShape(element) : 0;
    const leaf = columns.length === 1 && !hasInnerShapes ? this.columnOf(columns[0]!.buffer) : 0;
    const pointer = wasm.addShape(
      this.shapes.push(shape) - 1,
      leaf,
      keyedChildren.length > 0,
      indexCount,
      table,
      inner,
    );
    this.shapePointers.set(shape, pointer);
    return this.#linkColumns(pointer, columns);
  }

  /** Describes the JSON value from which one row is read, in each of that row's variants. */
  addRowShape(shape: Shape): Pointer {
    const { variants } = shape.rows[0]!;
    if (!variants) return this.addShape(shape);
    const probe = new Shape(shape.path);
    probe.addColumns(variants.selectors);
    probe.seal(true);
    const layouts = this.addPointers(shape.allVariants().map((variant) => this.addShape(variant)));
    return wasm.addVariantShapes(probe.readers().length > 0 ? this.addShape(probe) : 0, layouts);
  }

  /** Describes a cell of text: the columns that take it, and the shape of any JSON that is embedded in it. */
  addCell(columns: readonly ColumnReader[], embedded: Shape | undefined): Pointer {
    const isLeaf = columns.length === 1 && !embedded && columns[0]!.column.type !== "json";
    const leaf = isLeaf ? this.columnOf(columns[0]!.buffer) : 0;
    return this.#linkColumns(wasm.addShape(-1, leaf, false, 0, 0, embedded ? this.addShape(embedded) : 0), columns);
  }

  /** Copies a text into the kernel, followed by a zero byte. */
  addText(text: string | Uint8Array): [start: Pointer, end: Pointer] {
    const bytes = Buffer.from(text);
    const start = wasm.allocate(bytes.length);
    new Uint8Array(wasm.memory.buffer, start, bytes.length + 1).fill(0).set(bytes);
    return [start, start + bytes.length];
  }

  addPointers(pointers: readonly Pointer[]): Pointer {
    return this.addText(Buffer.from(Int32Array.from(pointers).buffer))[0];
  }

  #addTable(row: RowReader, parent: PlannedTable | null): void {
    const { table } = row;
    const staged: PlannedTable["staged"] = [];
    // A staged column has eight bytes for each row's value, and then one for each row's null flag.
    const stage = (buffer: ColumnBuffer | null): Pointer => {
      const pointer = wasm.allocate(9 * this.capacity);
      if (buffer) staged.push({ buffer, at: pointer });
      return pointer;
    };
    const [recordNumbers, positions] = [stage(table.recordNumber), stage(table.position)];
    const pointer = wasm.addTable(parent?.pointer ?? 0, table.spec.optional, recordNumbers, positions);
    if (table.extra) wasm.keepUnknownFields(stage(table.extra));
    for (const { from, to } of table.inherited)
      wasm.addInherited(pointer, parent!.staged.find(({ buffer }) => buffer === from)!.at, stage(to));
    for (const reader of row.columns) this.#addColumn(pointer, reader, stage(reader.buffer));
    for (const reader of row.tested) this.#addColumn(pointer, reader, stage(null));
    for (const { reader, text } of row.captured.toReversed())
      wasm.setCaptured(this.#addColumn(pointer, reader, stage(reader.buffer)), ...this.addText(text));
    const planned = { table, row, pointer, staged };
    this.tables.push(planned);
    for (const child of row.children) this.#addTable(child, planned);
  }

  #addColumn(table: Pointer, reader: ColumnReader, staged: Pointer): Pointer {
    const { column } = reader;
    const kind = columnKind(reader);
    const [id, scale] = [this.columns.push(reader) - 1, epochScale(column.formats[0]) ?? column.scale];
    const pointer = wasm.addColumn(
      table,
      id,
      staged,
      kind,
      columnFlags(reader, kind),
      scale,
      ...columnBounds(reader, kind),
    );
    const thousands = Buffer.from(column.thousands ?? "");
    const separator =
      thousands.length === 1 || /[’\u2009\u202f]/.test(column.thousands ?? "")
        ? thousands.readUIntLE(0, thousands.length)
        : -1;
    wasm.setNotation(pointer, columnOrigins(reader), separator, column.impliedDecimals, column.yearsFrom);
    for (const unit of column.units.toReversed()) wasm.addUnit(pointer, ...this.addText(unit));
    for (const text of column.nulls ?? []) if (text !== "") wasm.addNull(pointer, ...this.addText(text));
    if (kind === ParserKind.Date || kind === ParserKind.Timestamp) this.#addFormats(pointer, reader);
    const hasAutomaton = kind === ParserKind.RuledText && column.pattern !== null;
    wasm.setRules(pointer, hasAutomaton ? this.addText(automatonFor(column.pattern))[0] : 0, emptyFilter(reader));
    if (kind !== ParserKind.Host && hasLists(reader)) this.#addList(pointer, reader);
    this.#columnPointers.set(reader.buffer, pointer);
    return pointer;
  }

  /** Tells the kernel which values it must ask the converter about. */
  #addList(pointer: Pointer, { column, rules }: ColumnReader): void {
    wasm.addList(pointer, rules.kept ? Filter.Only : 0);
    for (const value of [...column.drop, ...rules.dropped, ...(rules.kept ?? []), ...rules.deleteMarkers])
      wasm.addListed(pointer, typeof value === "string" ? wasm.textKey(...this.addText(value)) : BigInt(value));
  }

  #addFormats(column: Pointer, reader: ColumnReader): void {
    for (const { kind, scale, steps } of columnFormats(reader)) {
      const format = wasm.addFormat(column, kind, scale);
      for (const { part, minDigits, maxDigits, literal } of steps.toReversed()) {
        if (part !== DatePart.Literal) wasm.addStep(format, part, minDigits, maxDigits);
        else for (const byte of literal.toReversed()) wasm.addStep(format, part, byte, 0);
      }
    }
  }

  #linkColumns(shape: Pointer, columns: readonly ColumnReader[]): Pointer {
    for (const reader of columns.toReversed()) wasm.addShapeColumn(shape, this.columnOf(reader.buffer));
    return shape;
  }
}
