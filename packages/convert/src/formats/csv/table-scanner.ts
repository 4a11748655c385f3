import { isUtf8 } from "node:buffer";
import { Byte, findLineEnd, isLineEnd } from "../../bytes.ts";
import { FileError } from "../../errors.ts";
import type { LineScanner, TextContext, TextScanner } from "../text.ts";
import type { ControlTotal } from "./control-total.ts";
import { CTRL_Z, Footer } from "./footer.ts";
import { unfinishedRow } from "./quote-errors.ts";

/** What lies below a header. */
export interface TableBody {
  readonly rows: {
    /** Reads the rows before `limit`. Returns false if the last one is unfinished. */
    read(limit: number): boolean;
    readonly totals: readonly ControlTotal[];
    readonly areIndependent: boolean;
  };
  /** What a footer may be padded with. */
  readonly delimiter: string;
  readonly isRejectsFile: boolean;
  /** Moves a cut back from the start of a line to the start of its row, if rows may span lines. */
  readonly toRowStart?: (text: Buffer, lineStart: number) => number;
}

/** Reads the parts of a CSV or fixed-width file: the header and any lines above it, the rows, and the footer. */
export abstract class TableScanner implements TextScanner {
  abstract readonly endlessRecordHint: string;
  lines: LineScanner | null = null;
  protected readonly context: TextContext;
  /** These three are set once the header is found. */
  #rows: TableBody["rows"] | null = null;
  #footer: Footer | null = null;
  #needsFinalNewline = false;
  /** Whether the first line ends in a CR alone. Null until that line has arrived. */
  #usesLoneCr: boolean | null = null;

  constructor(context: TextContext) {
    this.context = context;
  }

  /** Moves the window past any header. Returns null if more of the file than `limit` must arrive first. */
  protected abstract readHeader(limit: number): TableBody | null;

  scan(): void {
    const { window, contract } = this.context;
    const ending = window.isFinal ? this.#readEnding() : null;
    const limit = window.wholeLinesEnd();
    if (window.start < limit) this.#usesLoneCr ??= this.#endsInLoneCr();
    const rows = (this.#rows ??= this.#start(limit));
    if (rows === null) return;
    const isCut = this.#needsFinalNewline && (ending === "text" || (ending === "cr" && !this.#usesLoneCr));
    const footer = this.#footer;
    const footerLines = footer && !window.isAboveFooter ? contract.csv.footer.length : 0;
    // Any line may turn out to be in the footer, so the last lines so far are held back.
    for (let left = footerLines; left >= 0; left--) {
      const isFinished = rows.read(footer?.startOfLastLines(left, window.buffer.bytes, window.start, limit) ?? limit);
      if (!window.isFinal) return;
      if (!isFinished) throw isCut ? cutShort(window.line) : unfinishedRow(window.line, contract.csv);
      if (left > 0) footer!.readLine(footerLines - left, limit);
    }
    if (isCut) throw cutShort(window.line - 1);
  }

  #start(limit: number): TableBody["rows"] | null {
    const { contract, tally } = this.context;
    const body = this.readHeader(limit);
    if (body === null) return null;
    const { rows, delimiter, toRowStart } = body;
    // A file of rejects has no footer, and an editor may have dropped its last line end.
    const isDelivery = !body.isRejectsFile && !tally.isFix;
    const { footer, finalNewline } = contract.csv;
    if (isDelivery && footer.length > 0) this.#footer = new Footer(this.context, delimiter, rows.totals);
    this.#needsFinalNewline = isDelivery && finalNewline === "required";
    const findCut = (text: Buffer): number => {
      const linesEnd = text.lastIndexOf(Byte.Lf) + 1;
      // A bad byte ends the reading, and the lines just above it are then held back as a possible footer.
      if (this.#footer && !isUtf8(text.subarray(0, linesEnd))) return 0;
      const aboveFooter = this.#footer?.startOfLastLines(footer.length, text, 0, linesEnd) ?? linesEnd;
      return toRowStart?.(text, aboveFooter) ?? aboveFooter;
    };
    if (rows.areIndependent) this.lines = { totals: rows.totals, findCut };
    return rows;
  }

  /** Says what the file ends in. A final Ctrl-Z or zero byte would otherwise become part of the last cell. */
  #readEnding(): "line end" | "cr" | "text" {
    const { window } = this.context;
    const lastByte = (): number => (window.end > window.start ? window.buffer.bytes[window.end - 1]! : Byte.Lf);
    if (lastByte() === Byte.Cr) return "cr";
    if (lastByte() === 0) {
      const summary =
        "The file ends in a zero byte: it was only partly written, or it is UTF-16 and encoding must say so.";
      throw new FileError("bad_encoding", summary, { option: "encoding" });
    }
    if (lastByte() === CTRL_Z) window.setEnd(window.end - 1);
    return isLineEnd(lastByte()) ? "line end" : "text";
  }

  /** A CR that ends the file is not known to be alone. */
  #endsInLoneCr(): boolean {
    const { buffer, start, end } = this.context.window;
    const at = findLineEnd(buffer.bytes, start);
    return buffer.bytes[at] === Byte.Cr && at + 1 < end && buffer.bytes[at + 1] !== Byte.Lf;
  }
}

function cutShort(line: number): FileError {
  const summary = `Line ${line} has no whole line end, and csv.final_newline is required: the file was probably cut short.`;
  return new FileError("bad_footer", summary, { line, option: "csv.final_newline" });
}
