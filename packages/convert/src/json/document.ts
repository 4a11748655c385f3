import { Byte } from "../byte.ts";
import type { Window } from "../input/window.ts";
import { Lane } from "../lane/lane.ts";
import type { Reader, Reading } from "../reading.ts";
import type { Recorder } from "../recorder.ts";
import { FileError } from "../errors.ts";
import { Lexer, Malformed } from "./lexer.ts";
import { JsonRecord } from "./record.ts";

const MAYBE_NDJSON = "If each line is a record, set format: ndjson.";

/** An open object or array on the way to the records, or the array that holds them. */
interface Container {
  readonly close: number;
  readonly holdsRecords: boolean;
  members: number;
  leadsOn: boolean;
}

/**
 * One JSON document: an array of records, an object that holds them at `json.records`, or one record. It is read a
 * member at a time. A step changes nothing until it is known to be whole, so one that meets the window's end is retried.
 */
export class JsonDocumentReader implements Reader {
  readonly endlessHint = "If the records are an array inside the document, name that in json.records.";
  readonly layout = { format: "json" } as const;
  private readonly window: Window;
  private readonly recorder: Recorder;
  private readonly lexer: Lexer;
  private readonly record: JsonRecord;
  private readonly lane: Lane;
  private readonly path: readonly string[];
  private readonly open: Container[] = [];
  private begun = false;

  constructor(reading: Reading) {
    this.window = reading.window;
    this.recorder = reading.recorder;
    this.lexer = new Lexer(reading.window.slab, reading.contract.limits, true);
    this.record = new JsonRecord(reading, this.lexer);
    this.lane = new Lane(reading, this.record.row, { format: "json", shape: this.record.shape });
    this.path = reading.contract.json.records?.keys ?? [];
  }

  scan(): void {
    const { window, lexer, open } = this;
    const { bytes } = window.slab;
    lexer.line = window.line;
    try {
      if (!this.begun) this.begin(bytes, lexer.space(bytes, window.start));
      while (open.length > 0) this.step(bytes, open[open.length - 1]!);
      this.finish(bytes, lexer.space(bytes, window.start));
    } catch (error) {
      if (!(error instanceof Malformed)) throw error;
      const { line } = lexer;
      if (error.at < window.end) {
        const advice =
          bytes[error.at] === 0 &&
          ({ detail: "It holds a zero byte, as UTF-16 does: set encoding.", option: "encoding" } as const);
        throw new FileError("bad_json", `Line ${line} is not JSON: expected ${error.expected}.`, { line, ...advice });
      }
      if (window.final)
        throw new FileError("bad_json", `The JSON ends too soon, at line ${line}: the file was probably cut short.`, {
          line,
        });
    }
  }

  private begin(bytes: Buffer, start: number): void {
    if (bytes[start] === Byte.OpenArray) this.enter(bytes, start, true);
    else if (bytes[start] === Byte.OpenObject && this.path.length > 0) this.enter(bytes, start, false);
    else this.readRecord(bytes, start);
    this.begun = true;
  }

  private step(bytes: Buffer, container: Container): void {
    const { lexer, window } = this;
    if (container.holdsRecords && container.members > 0) this.lane.read(window.end);
    lexer.line = window.line;
    const at =
      container.members === 0
        ? lexer.firstMember(bytes, window.start, container.close, 0)
        : lexer.nextMember(bytes, window.start, container.close);
    if (at < 0) {
      if (!container.holdsRecords && !container.leadsOn) throw this.noRecords();
      this.open.pop();
      this.advance(-at);
      return;
    }
    if (container.holdsRecords) this.readRecord(bytes, at);
    else this.readWrapping(bytes, at, container);
    container.members++;
  }

  private readRecord(bytes: Buffer, start: number): void {
    const end = this.whole(this.record.read(bytes, start));
    this.recorder.end(end);
    this.advance(end);
  }

  /** A member of a container around the records. */
  private readWrapping(bytes: Buffer, start: number, container: Container): void {
    const { lexer, path, open } = this;
    const keyEnd = container.close === Byte.CloseObject ? lexer.key(bytes, start) : null;
    const name = keyEnd === null ? String(container.members) : lexer.text(start, keyEnd);
    const value = this.whole(keyEnd === null ? start : lexer.colon(bytes, keyEnd));
    if (name !== path[open.length - 1]) return this.advance(this.whole(lexer.skip(bytes, value, open.length)));
    if (container.leadsOn)
      throw new FileError("bad_json", `The key at json.records comes a second time at line ${lexer.line}.`, {
        line: lexer.line,
        field: path.join("."),
      });
    const isLast = open.length === path.length;
    if (bytes[value] !== Byte.OpenArray && (isLast || bytes[value] !== Byte.OpenObject)) throw this.noRecords();
    container.leadsOn = true;
    this.enter(bytes, value, isLast);
  }

  private finish(bytes: Buffer, at: number): void {
    if (at >= this.window.end) return;
    const another = bytes[at] === Byte.OpenObject || bytes[at] === Byte.OpenArray;
    const { line } = this.lexer;
    throw another
      ? new FileError("bad_json", `A second JSON document starts at line ${line}.`, {
          detail: MAYBE_NDJSON,
          line,
          option: "format",
        })
      : new FileError("bad_json", `Line ${line} has text after the end of the JSON.`, { line });
  }

  private enter(bytes: Buffer, start: number, holdsRecords: boolean): void {
    const close = bytes[start] === Byte.OpenArray ? Byte.CloseArray : Byte.CloseObject;
    this.open.push({ close, holdsRecords, members: 0, leadsOn: false });
    this.advance(start + 1);
  }

  /** What ends at the window's end may go on in the bytes to come, as a number can. */
  private whole(end: number): number {
    if (end >= this.window.end && !(this.window.final && this.open.length === 0)) throw this.lexer.fail(end, "more");
    return end;
  }

  private advance(to: number): void {
    this.window.start = to;
    this.window.line = this.lexer.line;
  }

  private noRecords(): FileError {
    return new FileError("bad_json", `The document has no array at json.records, which is ${this.path.join(".")}.`, {
      detail: MAYBE_NDJSON,
      field: this.path.join("."),
      option: "json.records",
    });
  }
}
