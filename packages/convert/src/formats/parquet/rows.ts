import type { Table } from "#contract";
import type { ParquetLayout } from "../../conversion.ts";
import type { AuditReason } from "../../output/audit.ts";
import type { SchemaAdapter } from "../../records/row-reader.ts";
import { LONE_SURROGATE } from "../../values/text.ts";
import { JsonLexer } from "../json/lexer.ts";
import { JsonRecords } from "../json/records.ts";
import type { ReadContext } from "../format.ts";
import { TextWindow } from "../text.ts";
import { placeAmong } from "./binding.ts";
import { adaptColumn, columnId } from "./spellings.ts";

const NOT_TEXT = "The value is bytes that no column takes: it is not UTF-8 text, or not the JSON that its type says.";

/** Takes rows, as lines of JSON, to the tables. */
export class JsonRows {
  readonly window = new TextWindow();
  readonly #context: ReadContext;
  readonly #lexer: JsonLexer;
  readonly #records: JsonRecords;

  constructor(context: ReadContext, layout: ParquetLayout) {
    const { window } = this;
    this.#context = context;
    this.#lexer = new JsonLexer(window.buffer, context.contract, false);
    this.#records = new JsonRecords(
      { ...context, window },
      this.#lexer,
      adapterFor(layout, context.recorder.tables[0]!.spec),
    );
  }

  /** `lines` must be whole. */
  read(lines: Uint8Array): void {
    this.window.append(lines);
    while (this.#records.readBatches("readLines", this.window.end)) this.readOne();
  }

  /** Reads the window's first line. `check` may report more of what is wrong with it. */
  readOne(check?: () => void): void {
    const { window } = this;
    const { recorder } = this.#context;
    this.#lexer.line = window.line;
    const end = this.#records.read(window.buffer.bytes, window.start);
    check?.();
    recorder.verdict.errors = recorder.verdict.errors.map(reword);
    recorder.end(end);
    window.advance(end, 0);
  }
}

function adapterFor({ names, spellings }: ParquetLayout, root: Table): SchemaAdapter {
  return {
    column(column, table) {
      const adapted = adaptColumn(column, spellings[columnId(table, column)] ?? []);
      const fieldPaths = column.fieldPaths.map((path) => placeAmong(table.nested ? [] : names, path));
      return fieldPaths.every((path) => column.fieldPaths.includes(path)) ? adapted : { ...adapted, fieldPaths };
    },
    table(table) {
      if (table.nested?.parent !== root.name) return table;
      const each = placeAmong(names, table.nested.each);
      return each === table.nested.each ? table : { ...table, nested: { ...table.nested, each } };
    },
  };
}

/** Replaces the JSON reader's terms with Parquet's, since the sender knows nothing of the JSON in between. */
function reword(reason: AuditReason): AuditReason {
  if (reason.message === LONE_SURROGATE.message) return { ...reason, message: NOT_TEXT };
  if (reason.code !== "wrong_type") return reason;
  return {
    ...reason,
    message: reason.message.replace("JSON object or array", "struct, list or map").replace("A JSON ", "A "),
  };
}
