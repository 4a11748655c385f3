import type { FieldPath } from "#contract";
import { Byte, ByteBuffer } from "../../bytes.ts";
import { RecordError } from "../../errors.ts";
import type { OutputTable } from "../../output/table.ts";
import type { ColumnReader } from "../../records/column-reader.ts";
import type { Shape } from "../../records/shape.ts";
import { type FoundValue, Origin } from "../../values/converter.ts";
import { JsonLexer, JsonSyntaxError } from "../json/lexer.ts";
import { findScalars } from "../json/scalars.ts";
import { unreadJson } from "../json/unread.ts";
import { JsonWalker } from "../json/walker.ts";
import type { TextContext } from "../text.ts";

const NOT_JSON = new RecordError("bad_value", "Not JSON.", "column.type");

/** Reads the cells that hold JSON. */
export class JsonCells {
  readonly #context: TextContext;
  readonly #table: OutputTable;
  readonly #lexer: JsonLexer;
  readonly #walker: JsonWalker;

  constructor(context: TextContext) {
    this.#context = context;
    this.#table = context.recorder.tables[0]!;
    this.#lexer = new JsonLexer(new ByteBuffer(), context.contract, true);
    this.#walker = new JsonWalker(this.#lexer, context);
  }

  /** Reads a cell into a column of the type `json`. */
  readColumn(reader: ColumnReader, text: string): void {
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

  /** Reads a cell of `csv.embedded`. Returns its member of `_extra`, or null if it has nothing to keep. */
  readEmbedded(shape: Shape, header: string, text: string): string | null {
    const lexer = this.#lexer;
    const { recorder } = this.#context;
    const length = this.#loadIntoLexer(text);
    const { bytes } = lexer.buffer;
    const start = lexer.skipSpace(bytes, 0);
    if (start === length) return null;
    const earlierErrors = recorder.verdict.errors.length;
    try {
      const end = lexer.skipSpace(bytes, this.#walker.walk(shape, bytes, start, 1));
      if (end < length) throw lexer.syntaxError(end, "the end of the cell");
      const extra =
        this.#walker.sawUnknownField && this.#table.extra ? unreadJson(shape, lexer, start, this.#walker.chosen) : null;
      return extra === null ? null : `${JSON.stringify(shape.path)}:${extra}`;
    } catch (error) {
      if (!(error instanceof JsonSyntaxError)) throw error;
      // The syntax error is the cell's only error. Bad values before it, and fields that it hid, are not also reported.
      recorder.verdict.errors.length = earlierErrors;
      for (const reader of shape.readers()) reader.filledInRow = reader.owner.rowSerial;
      const message = `The cell under ${header} is not JSON: expected ${error.expected} at byte ${error.at + 1} of it.`;
      recorder.verdict.report(this.#table, null, new RecordError("bad_json", message), text, header);
      return null;
    }
  }

  /** Looks ahead for the scalars at these places in a cell. It reports nothing. */
  findScalars(text: string, places: readonly Pick<FieldPath, "keys">[]): FoundValue[] {
    const lexer = this.#lexer;
    this.#loadIntoLexer(`${text} `);
    try {
      return findScalars(lexer, lexer.skipSpace(lexer.buffer.bytes, 0), places, 1);
    } catch (error) {
      if (error instanceof JsonSyntaxError) return [];
      throw error;
    }
  }

  #loadIntoLexer(text: string): number {
    this.#lexer.line = this.#context.window.line;
    return this.#lexer.buffer.setText(text);
  }
}
