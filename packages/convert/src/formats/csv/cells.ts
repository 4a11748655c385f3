import { formatOf } from "#contract";
import { Byte, ByteBuffer } from "../../bytes.ts";
import { RecordError } from "../../errors.ts";
import type { ColumnReader } from "../../records/column-reader.ts";
import { RowReader } from "../../records/row-reader.ts";
import { Shape } from "../../records/shape.ts";
import { unescapeFormula } from "../../rejects/formula-escape.ts";
import { Origin } from "../../values/converter.ts";
import { sheetConverter } from "../../values/sheet-cells.ts";
import { JsonLexer, JsonSyntaxError } from "../json/lexer.ts";
import { unreadJson } from "../json/unread.ts";
import { JsonWalker } from "../json/walker.ts";
import type { TextContext } from "../text.ts";
import type { ControlTotal } from "./control-total.ts";
import type { FoundHeader } from "./find-header.ts";
import { nameByPosition } from "./header.ts";
import type { Cell } from "./cell.ts";

/** Where the cell at one position of each row goes. */
interface CellTarget {
  readonly header: string;
  readonly columns: ColumnReader[];
  /** The fields that the cell holds as embedded JSON. */
  readonly shapes: Shape[];
  /** The cell's key in `_extra`, written as JSON. */
  extraKey: string | null;
}

const NOT_JSON = new RecordError("bad_value", "Not JSON.", "column.type");

const originOf = ({ quoted, hasEscapedEdge }: Cell): Origin =>
  quoted || hasEscapedEdge ? Origin.QuotedCell : Origin.Cell;

const holdsValue = (reader: ColumnReader, cell: Cell): boolean =>
  !cell.isNull && reader.holdsValue(cell.text, originOf(cell));

/** Passes each cell of a row to the columns that the file's header assigns it to. */
export class CellRouter {
  readonly row: RowReader;
  readonly targets: readonly CellTarget[];
  /** True for a file from `headrace rejects`, whose cells may be escaped against formulas. */
  readonly escapesFormulas: boolean;
  readonly #reasonsCell: number;
  readonly #context: TextContext;
  readonly #lexer: JsonLexer;
  readonly #walker: JsonWalker;
  #extraMembers: string[] = [];

  constructor(context: TextContext, { header, delimiter }: FoundHeader) {
    const { recorder, contract, tally } = context;
    const targets = header.names.map((name): CellTarget => ({ header: name, columns: [], shapes: [], extraKey: null }));
    this.row = new RowReader(recorder.tables[0]!, recorder, context.captures, delimiter === ";");
    if (contract.formats.includes("xlsx") && (tally.isFix || formatOf(contract, context.file.name) === "xlsx"))
      for (const reader of this.row.columns) reader.converter = sheetConverter(reader.column, reader.converter);
    this.targets = targets;
    this.escapesFormulas = header.reasonsCell >= 0;
    this.#reasonsCell = header.reasonsCell;
    this.#context = context;
    this.#lexer = new JsonLexer(new ByteBuffer(), contract, true);
    this.#walker = new JsonWalker(this.#lexer, context);

    const record = new Shape("");
    const embed = (cell: number, keys: readonly string[]): Shape => {
      const shape = record.descendant(keys.slice(0, 1));
      if (!targets[cell]!.shapes.includes(shape)) targets[cell]!.shapes.push(shape);
      return record.descendant(keys);
    };
    for (const reader of this.row.columns) {
      for (const { cell, embeddedKeys } of reader.column.fieldPaths.flatMap(
        (path) => header.locate(path, false) ?? [],
      )) {
        const { columns } = embeddedKeys ? embed(cell, embeddedKeys) : targets[cell]!;
        // An alias may match the same header as `from`, if the two differ only in ways that matter to JSON alone.
        if (!columns.includes(reader)) columns.push(reader);
      }
    }
    for (const child of this.row.children) {
      const { cell, embeddedKeys } = header.locate(child.table.spec.nested!.each, true)!;
      embed(cell, embeddedKeys!).addTable(child);
    }
    record.seal();
    for (const { column } of targets.flatMap(({ columns }) => columns)) tally.renamedFields.notePresent(column);

    for (const { cell, name } of header.unknownCells()) {
      tally.noteUnknownField(name);
      if (this.row.table.extra) targets[cell]!.extraKey = JSON.stringify(name);
    }
  }

  beginRow(): void {
    this.#extraMembers = [];
  }

  route(position: number, cell: Cell): void {
    const target = this.targets[position]!;
    const text = this.#textOf(cell);
    if (position === this.#reasonsCell) this.#context.recorder.reasons = text;
    if (cell.isNull) return this.#routeNull(target);
    const origin = originOf(cell);
    for (const reader of target.columns) {
      if (reader.column.type === "json" && reader.holdsValue(text, origin)) this.#readJsonColumn(reader, text);
      else reader.offer(text, origin);
    }
    for (const shape of target.shapes) this.#readEmbedded(shape, target.header, text);
    if (target.extraKey !== null) this.#extraMembers.push(`${target.extraKey}:${JSON.stringify(text)}`);
  }

  /** Keeps a value that stands under one of the empty names at the header's end, such as a note beside the table. */
  routeUnnamed(position: number, cell: Cell): void {
    if (cell.isNull || cell.text.trim() === "") return;
    const name = nameByPosition("", position + 1);
    this.#context.tally.noteUnknownField(name);
    this.#extraMembers.push(`${JSON.stringify(name)}:${JSON.stringify(this.#textOf(cell))}`);
  }

  /** Any cells that the row lacks count as empty. */
  finishRow(): void {
    this.row.finish();
    if (this.#extraMembers.length > 0) this.row.storeExtra(`{${this.#extraMembers.join(",")}}`);
  }

  /** Adds a record's value to a control total. `cells` is null for a malformed row, in which it cannot be found. */
  addToTotal(total: ControlTotal, cells: readonly Cell[] | null): void {
    const { reader } = total;
    const values = cells?.filter((cell, at) => this.targets[at]?.columns.includes(reader) && holdsValue(reader, cell));
    if (!values || values.length > 1) total.addUnreadable();
    else if (values[0]) total.addValue(this.#textOf(values[0]), originOf(values[0]));
  }

  /** Whether a row has a value for any column that is not text. */
  hasTypedValue(cells: readonly Cell[]): boolean {
    return cells.some((cell, at) =>
      this.targets[at]?.columns.some((reader) => reader.column.type !== "string" && holdsValue(reader, cell)),
    );
  }

  #textOf({ text }: Cell): string {
    return this.escapesFormulas ? unescapeFormula(text) : text;
  }

  /** The value is missing, whatever the column's `nulls` are. */
  #routeNull({ columns, extraKey }: CellTarget): void {
    for (const reader of columns) reader.noteEmpty(null);
    if (extraKey !== null) this.#extraMembers.push(`${extraKey}:null`);
  }

  #readJsonColumn(reader: ColumnReader, text: string): void {
    const lexer = this.#lexer;
    const length = this.#loadIntoLexer(text);
    const { bytes } = lexer.buffer;
    const start = lexer.skipSpace(bytes, 0);
    try {
      const end = lexer.skipValue(bytes, start, 1);
      if (lexer.skipSpace(bytes, end) < length) throw lexer.syntaxError(end, "the end of the cell");
      if (bytes[start] !== Byte.N) reader.offer(lexer.source(start, end), Origin.JsonSource);
    } catch (error) {
      if (!(error instanceof JsonSyntaxError)) throw error;
      reader.report(NOT_JSON, text);
    }
  }

  #readEmbedded(shape: Shape, header: string, text: string): void {
    const lexer = this.#lexer;
    const { recorder } = this.#context;
    const length = this.#loadIntoLexer(text);
    const { bytes } = lexer.buffer;
    const start = lexer.skipSpace(bytes, 0);
    if (start === length) return;
    const earlierErrors = recorder.verdict.errors.length;
    try {
      const end = lexer.skipSpace(bytes, this.#walker.walk(shape, bytes, start, 1));
      if (end < length) throw lexer.syntaxError(end, "the end of the cell");
      const extra = this.#walker.sawUnknownField && this.row.table.extra ? unreadJson(shape, lexer, start) : null;
      if (extra !== null) this.#extraMembers.push(`${JSON.stringify(shape.path)}:${extra}`);
    } catch (error) {
      if (!(error instanceof JsonSyntaxError)) throw error;
      // The syntax error is the cell's only error. Bad values before it, and fields that it hid, are not also reported.
      recorder.verdict.errors.length = earlierErrors;
      for (const reader of shape.readers()) reader.filledInRow = reader.owner.rowSerial;
      const message = `The cell under ${header} is not JSON: expected ${error.expected} at byte ${error.at + 1} of it.`;
      recorder.verdict.report(this.row.table, null, new RecordError("bad_json", message), text, header);
    }
  }

  #loadIntoLexer(text: string): number {
    this.#lexer.line = this.#context.window.line;
    return this.#lexer.buffer.setText(text);
  }
}
