import { REASONS_FIELD, wholeMatch } from "#contract";
import { isBlank, isLineEnd, lineEnd } from "../byte.ts";
import type { CsvLayout } from "../conversion.ts";
import type { Reader, Reading } from "../reading.ts";
import { FileError } from "../errors.ts";
import { findHeader, USUAL_DELIMITERS } from "./find-header.ts";
import { CsvRows } from "./rows.ts";
import { Splitter } from "./splitter.ts";

/** DOS programs end a file with it. */
const CTRL_Z = 0x1a;

/** A CSV file: whatever is above the header, the header, the rows, and a footer if the contract has one. */
export class CsvReader implements Reader {
  readonly endlessHint = "A quote that never closes has that effect.";
  layout: CsvLayout | null = null;
  private readonly reading: Reading;
  private rows: CsvRows | null = null;

  constructor(reading: Reading) {
    this.reading = reading;
  }

  scan(): void {
    const { window, contract } = this.reading;
    if (window.final) this.checkLastByte();
    const limit = window.wholeLines();
    this.rows ??= this.readHeader(limit);
    if (this.rows === null) return;
    const footer = this.layout!.names.includes(REASONS_FIELD) ? null : contract.csv.footer;
    // Any line may turn out to be the last, so the last so far waits.
    const rowsEnd = footer === null ? limit : this.lastLine(limit);
    const finished = this.rows.read(rowsEnd);
    if (!window.final) return;
    if (!finished) {
      throw new FileError("bad_quote", `A quote in the row at line ${window.line} never closes.`, {
        detail: 'If the file does not quote its cells, set csv.quote: "".',
        line: window.line,
        option: "csv.quote",
      });
    }
    if (footer !== null) {
      this.readFooter(footer, limit);
      this.rows.read(limit);
    }
  }

  /** Either would otherwise become a part of the last cell. */
  private checkLastByte(): void {
    const { window } = this.reading;
    const last = window.end > window.start ? window.slab.bytes[window.end - 1] : undefined;
    if (last === CTRL_Z) window.cutAt(window.end - 1);
    else if (last === 0)
      throw new FileError(
        "bad_encoding",
        "The file ends in a zero byte: it was only partly written, or it is UTF-16 and encoding must say so.",
        { option: "encoding" },
      );
  }

  private readHeader(limit: number): CsvRows | null {
    const found = findHeader(this.reading, limit);
    if (found === null) return null;
    const { place, delimiter, header } = found;
    const rows = new CsvRows(this.reading, found);
    this.layout = { format: "csv", delimiter, headerLine: place?.line ?? null, names: header.names };
    if (place !== null) {
      rows.skipAbove(place.start);
      this.reading.window.advance(place.end, place.lastLine - place.line);
    }
    return rows;
  }

  /** The start of the last line before `limit` that holds more than white space and separators. */
  private lastLine(limit: number): number {
    const { slab, start } = this.reading.window;
    const separator = Buffer.from(this.layout!.delimiter);
    const isFiller = (byte: number): boolean =>
      isBlank(byte) || isLineEnd(byte) || byte === CTRL_Z || separator.includes(byte);
    let at = limit;
    while (at > start && isFiller(slab.bytes[at - 1]!)) at--;
    while (at > start && !isLineEnd(slab.bytes[at - 1]!)) at--;
    return at;
  }

  private readFooter(pattern: string, limit: number): void {
    const { window, recorder } = this.reading;
    const end = window.start < limit ? lineEnd(window.slab.bytes, window.start) : window.start;
    const footer = wholeMatch(pattern);
    const match = (window.start < limit ? this.spellings(end) : []).map((text) => footer.exec(text)).find(Boolean);
    if (!match) {
      throw new FileError(
        "bad_footer",
        "The last line does not match csv.footer: the file was probably cut short, or its footer has changed.",
        { option: "csv.footer" },
      );
    }
    const stated = match.groups?.records;
    const records = recorder.record - 1;
    if (stated !== undefined && !(/^\s*\d+\s*$/.test(stated) && Number(stated) === records)) {
      const says = /^\s*\d{1,15}\s*$/.test(stated) ? Number(stated) : "another number of";
      throw new FileError(
        "bad_footer",
        `The footer counts ${says} records, and the file holds ${records}: some were lost or added on the way.`,
      );
    }
    recorder.skip("footer", window.start, end, window.line);
    window.advance(end, 0);
  }

  /** The line as it stands, and as it stood before a spreadsheet quoted it, padded it or changed its delimiter. */
  private spellings(end: number): string[] {
    const { window, contract } = this.reading;
    const splitter = new Splitter(window.slab, this.layout!.delimiter, contract.csv);
    splitter.limit = end + 1;
    const row = splitter.rowIfSound(window.slab.bytes, window.start, contract.limits.fields);
    const cells = row?.end === end ? row.cells.map(({ text }) => text.trim()) : [];
    const filled = cells.slice(0, cells.findLastIndex((text) => text !== "") + 1);
    const delimiters = filled.length > 0 ? [this.layout!.delimiter, ...USUAL_DELIMITERS] : [];
    return [window.slab.text(window.start, end), ...delimiters.map((delimiter) => filled.join(delimiter))];
  }
}
