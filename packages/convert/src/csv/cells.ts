import { Byte } from "../byte.ts";
import type { Field } from "../field.ts";
import { extraOf } from "../json/extra.ts";
import { Lexer, Malformed } from "../json/lexer.ts";
import { Shape } from "../json/shape.ts";
import { Walker } from "../json/walker.ts";
import type { Reading } from "../reading.ts";
import { RecordError } from "../errors.ts";
import { unguard } from "../rejects/formula-escape.ts";
import { offer, Row } from "../row.ts";
import { Slab } from "../slab.ts";
import { Origin } from "../values/converter.ts";
import type { FoundHeader } from "./find-header.ts";
import type { Cell } from "./splitter.ts";

/** What becomes of the cells at one position of a row. */
export interface Target {
  readonly fields: Field[];
  /** The fields that the cell holds as JSON. */
  readonly shapes: Shape[];
  /** The cell's key in `_extra`, as JSON. */
  extraKey: string | null;
}

const NOT_JSON = new RecordError("bad_value", "Not JSON.", "column.type");

/** Takes the cells of a file's rows to the columns that its header puts them in. */
export class Cells {
  readonly row: Row;
  readonly targets: readonly Target[];
  /** The file came from `headrace rejects`, so its cells may carry a guard against formulas. */
  readonly guarded: boolean;
  private readonly reading: Reading;
  private readonly names: readonly string[];
  private readonly lexer: Lexer;
  private readonly walker: Walker;
  private extras: string[] = [];

  constructor(reading: Reading, { header, delimiter }: FoundHeader) {
    const { recorder, contract, tally } = reading;
    const targets = header.names.map((): Target => ({ fields: [], shapes: [], extraKey: null }));
    this.reading = reading;
    this.names = header.names;
    this.row = new Row(recorder.tables[0]!, recorder, reading.captures, delimiter === ";");
    this.targets = targets;
    this.guarded = header.reasons >= 0;
    this.lexer = new Lexer(new Slab(), contract.limits, true);
    this.walker = new Walker(this.lexer, reading);

    const record = new Shape("");
    const shapeAt = (cell: number, field: string, keys: readonly string[]): Shape => {
      const shape = record.reach([field]);
      if (!targets[cell]!.shapes.includes(shape)) targets[cell]!.shapes.push(shape);
      return shape.reach(keys);
    };
    for (const field of this.row.fields) {
      for (const { cell, embedded } of field.column.places.flatMap((place) => header.locate(place, false) ?? [])) {
        const { fields } = embedded ? shapeAt(cell, embedded.field, embedded.keys) : targets[cell]!;
        // An alias may be the same header, in a spelling that only JSON tells apart.
        if (!fields.includes(field)) fields.push(field);
      }
    }
    for (const child of this.row.children) {
      const { cell, embedded } = header.locate(child.table.spec.nested!.each, true)!;
      shapeAt(cell, embedded!.field, embedded!.keys).addTable(child);
    }
    record.seal(false);

    tally.isRejects ||= this.guarded;
    for (const { cell, name } of header.unknown()) {
      tally.noteUnknown(name);
      if (this.row.table.extra) targets[cell]!.extraKey = JSON.stringify(name);
    }
  }

  take(position: number, cell: Cell): void {
    const target = this.targets[position]!;
    const text = this.guarded ? unguard(cell.text) : cell.text;
    const origin = cell.quoted ? Origin.QuotedCell : Origin.Cell;
    for (const field of target.fields) {
      if (field.column.type === "json" && field.holdsValue(text, origin)) this.takeJson(field, text);
      else offer(field, text, origin);
    }
    for (const shape of target.shapes) this.takeEmbedded(shape, this.names[position]!, text);
    if (target.extraKey !== null) this.extras.push(`${target.extraKey}:${JSON.stringify(text)}`);
  }

  begin(): void {
    this.extras = [];
  }

  /** Completes a row. Any cells that it lacks are empty. */
  finish(): void {
    this.row.finish();
    if (this.extras.length > 0) this.row.keepExtra(`{${this.extras.join(",")}}`);
  }

  private takeJson(field: Field, text: string): void {
    const { lexer } = this;
    const length = this.hold(text);
    const { bytes } = lexer.slab;
    const start = lexer.space(bytes, 0);
    try {
      const end = lexer.skip(bytes, start, 1);
      if (lexer.space(bytes, end) < length) throw lexer.fail(end, "the end of the cell");
      if (bytes[start] !== Byte.N) offer(field, lexer.slab.text(start, end), Origin.JsonSource);
    } catch (error) {
      if (!(error instanceof Malformed)) throw error;
      field.filledIn = field.owner.serial;
      field.report(NOT_JSON, text);
    }
  }

  private takeEmbedded(shape: Shape, header: string, text: string): void {
    const { lexer, walker } = this;
    const { findings } = this.reading.recorder;
    const length = this.hold(text);
    const { bytes } = lexer.slab;
    const start = lexer.space(bytes, 0);
    if (start === length) return;
    const earlier = findings.faults.length;
    try {
      walker.metUnknown = false;
      const end = lexer.space(bytes, walker.value(shape, bytes, start, 1));
      if (end < length) throw lexer.fail(end, "the end of the cell");
      const extra = walker.metUnknown && this.row.table.extra ? extraOf(shape, lexer, start) : null;
      if (extra !== null) this.extras.push(`${JSON.stringify(shape.path)}:${extra}`);
    } catch (error) {
      if (!(error instanceof Malformed)) throw error;
      // What was read from the cell before its fault, and what was not, is nothing to report besides.
      findings.keepFaults(earlier);
      for (const dependant of shape.dependants()) dependant.filledIn = dependant.owner.serial;
      const message = `The cell under ${header} is not JSON: expected ${error.expected} at byte ${error.at + 1} of it.`;
      findings.report(this.row.table, null, new RecordError("bad_json", message), text, header);
    }
  }

  private hold(text: string): number {
    this.lexer.line = this.reading.window.line;
    return this.lexer.slab.hold(text);
  }
}
