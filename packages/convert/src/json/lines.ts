import { afterBom, isLineEnd, lineEnd } from "../byte.ts";
import { Lane } from "../lane/lane.ts";
import type { Reader, Reading } from "../reading.ts";
import { RecordError } from "../errors.ts";
import { Lexer, Malformed } from "./lexer.ts";
import { JsonRecord } from "./record.ts";

const ONE_DOCUMENT = "If the file is one JSON document, set format: json.";

/** NDJSON: each line is a record, so a syntax error costs one line. */
export class JsonLinesReader implements Reader {
  readonly endlessHint = ONE_DOCUMENT;
  readonly layout = { format: "ndjson" } as const;
  private readonly reading: Reading;
  private readonly lexer: Lexer;
  private readonly record: JsonRecord;
  private readonly lane: Lane;

  constructor(reading: Reading) {
    this.reading = reading;
    this.lexer = new Lexer(reading.window.slab, reading.contract.limits, false);
    this.record = new JsonRecord(reading, this.lexer);
    this.lane = new Lane(reading, this.record.row, { format: "ndjson", shape: this.record.shape });
  }

  scan(): void {
    const { window, recorder } = this.reading;
    const limit = window.wholeLines();
    const { bytes } = window.slab;
    while (this.lane.read(limit)) {
      this.lexer.line = window.line;
      const start = this.lexer.space(bytes, afterBom(bytes, window.start));
      if (isLineEnd(bytes[start]!)) {
        recorder.skip("blank", window.start, start, window.line);
        window.advance(start, 0);
      } else window.advance(this.readLine(bytes, start), 0);
    }
  }

  /** Returns the position of the line's end. */
  private readLine(bytes: Buffer, start: number): number {
    const { recorder } = this.reading;
    let end: number;
    try {
      end = this.lexer.space(bytes, this.record.read(bytes, start));
      if (!isLineEnd(bytes[end]!)) throw this.lexer.fail(end, "the end of the line");
    } catch (error) {
      if (!(error instanceof Malformed)) throw error;
      end = lineEnd(bytes, start);
      const message = `Not JSON: expected ${error.expected} at byte ${error.at - start + 1} of the line.`;
      const loneBracket = error.at === end && end - start === 1;
      recorder.reportShape(
        loneBracket
          ? new RecordError("bad_json", `${message} ${ONE_DOCUMENT}`, "format")
          : new RecordError("bad_json", message),
      );
    }
    recorder.end(end);
    return end;
  }
}
