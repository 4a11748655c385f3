import { trimBlanks } from "../../bytes.ts";
import { AuditMessage } from "../../output/audit.ts";
import type { Cell } from "../csv/cell.ts";
import { CellRouter } from "../csv/cells.ts";
import { nameByPosition } from "../csv/header.ts";
import { UNKNOWN_FIELD } from "../json/walker.ts";
import type { TextContext } from "../text.ts";
import type { Field, Fields } from "./fields.ts";
import { Line } from "./line.ts";
import { LineLength } from "./line-length.ts";

const PADDED = "A short line was read as if spaces filled it.";

/** Reads the line at the window's start into a record. The caller ends that record, or skips the line. */
export class LineParser {
  readonly fields: Fields;
  readonly router: CellRouter;
  readonly length: LineLength;
  /** The gaps whose text is ignored, and which the tally has noted already. */
  readonly ignoredGaps = new Set<Field>();
  readonly #context: TextContext;
  readonly #paddedMessage: AuditMessage;
  /** The gap after the last column. */
  readonly #rest: Field;

  constructor(context: TextContext, fields: Fields, usualLength: number) {
    const { recorder, contract } = context;
    this.fields = fields;
    this.router = new CellRouter(context, { header: fields, delimiter: "" });
    this.length = new LineLength(fields, this.router.row.columns, contract, usualLength);
    this.#context = context;
    this.#rest = { name: nameByPosition("", fields.width + 1), column: null, start: fields.width, end: Infinity };
    this.#paddedMessage = new AuditMessage("repaired", recorder.tables[0]!.spec.name, null, "short_rows", PADDED);
  }

  /** Begins a record and fills it. Returns a cell for each field, or null if the line is malformed. */
  parse(text: string, { readsGaps = true } = {}): Cell[] | null {
    const { window, recorder, contract } = this.#context;
    const { fields, router, length } = this;
    const line = new Line(text, fields.width);
    recorder.begin(window, window.start, window.line);
    const cut = length.checkCut(line);
    const error = length.checkShift(line) ?? (contract.csv.shortRows === "pad" ? null : cut);
    if (error) {
      recorder.reportMalformed(error);
      return null;
    }
    router.beginRow();
    const cells = fields.list.map((field, position) => {
      // Padding is part of the format, so the column's reader, which would audit it as a repair, never sees it.
      const written = line.slice(field);
      const cell = {
        text: field.column?.trim === false ? written : trimBlanks(written),
        quoted: false,
        start: 0,
        end: 0,
      };
      if (field.column) router.route(position, cell);
      else if (readsGaps && cell.text !== "") this.#readGap(field, cell);
      return cell;
    });
    if (readsGaps && line.hasTextAfter(fields.width))
      this.#readGap(this.#rest, { text: trimBlanks(line.textAfter(fields.width)), quoted: false, start: 0, end: 0 });
    router.finishRow();
    if (cut) recorder.repair(this.#paddedMessage, null);
    return cells;
  }

  #readGap(gap: Field, cell: Cell): void {
    const { recorder, contract, tally } = this.#context;
    tally.noteUnknownField(gap.name);
    if (contract.unknownFields === "keep") this.router.routeUnnamed(gap.start, cell);
    else if (contract.unknownFields === "refuse")
      recorder.verdict.report(this.router.row.table, null, UNKNOWN_FIELD, cell.text, gap.name);
    else if (gap !== this.#rest) this.ignoredGaps.add(gap);
  }
}
