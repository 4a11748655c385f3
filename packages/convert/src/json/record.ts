import { Byte } from "../byte.ts";
import type { Reading } from "../reading.ts";
import type { Recorder } from "../recorder.ts";
import { RecordError } from "../errors.ts";
import { Row } from "../row.ts";
import { extraOf } from "./extra.ts";
import type { Lexer } from "./lexer.ts";
import { Shape } from "./shape.ts";
import { Walker } from "./walker.ts";

const NOT_AN_OBJECT = new RecordError("wrong_type", "The record is not a JSON object.");
const NO_FIELDS = new RecordError(
  "wrong_type",
  "The record holds none of the contract's fields. If the records are an array inside it, name that in json.records.",
  "json.records",
);

/** Reads one JSON record into the tables. */
export class JsonRecord {
  readonly row: Row;
  readonly shape = new Shape("");
  private readonly lexer: Lexer;
  private readonly recorder: Recorder;
  private readonly walker: Walker;

  constructor(reading: Reading, lexer: Lexer) {
    this.lexer = lexer;
    this.recorder = reading.recorder;
    this.walker = new Walker(lexer, reading);
    this.row = new Row(this.recorder.tables[0]!, this.recorder, reading.captures, false);
    this.shape.addRow(this.row);
    this.shape.seal(false);
  }

  /** Begins the record at `start` and returns the position after it. The caller ends it, once it is sure of that. */
  read(bytes: Buffer, start: number): number {
    const { lexer, recorder, walker, shape } = this;
    recorder.begin(start, lexer.line);
    if (bytes[start] !== Byte.OpenObject) {
      recorder.reportShape(NOT_AN_OBJECT);
      return lexer.skip(bytes, start, 0);
    }
    walker.metUnknown = false;
    const end = walker.value(shape, bytes, start, 0);
    if (!walker.heldKnownKey && shape.fields.length === 0 && shape.children.size > 0) recorder.reportShape(NO_FIELDS);
    else {
      this.row.finish();
      if (walker.metUnknown) this.keepExtra(start);
    }
    return end;
  }

  private keepExtra(start: number): void {
    if (this.row.table.extra === null) return;
    const { line } = this.lexer;
    const text = extraOf(this.shape, this.lexer, start);
    if (text !== null) this.row.keepExtra(text);
    this.lexer.line = line;
  }
}
