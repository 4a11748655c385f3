import { isUtf8 } from "node:buffer";
import { afterBom, Byte, endsLine } from "../bytes.ts";
import { emptyFile, recordTooLong } from "../errors.ts";
import { collectAll, HUGE_BYTES } from "../garbage.ts";
import { Utf8Decoder } from "./decode.ts";
import type { TextContext, TextScanner, TextWindow } from "./text.ts";

/** The window may hold this much besides one record, for the lines around a header or a possible footer. */
const WINDOW_SLACK_BYTES = 2 * 1024 * 1024;

/** Moves a file's text into the window, validates its UTF-8, and runs the scanner at fixed steps of the file. */
export class TextFeeder {
  readonly context: TextContext;
  readonly scanner: TextScanner;
  readonly decoder: Utf8Decoder;
  /** True while the file has held nothing but white space. */
  #isEmpty = true;
  /** These two are positions in the file. */
  #validatedEnd = 0;
  #nextScanAt: number;

  constructor(context: TextContext, scanner: TextScanner) {
    this.context = context;
    this.scanner = scanner;
    this.decoder = new Utf8Decoder(context.contract);
    this.#nextScanAt = context.bounds.scanBytes;
  }

  /** How many more bytes `push` takes before it runs the scanner. */
  get bytesToNextScan(): number {
    const { window } = this.context;
    return this.#nextScanAt - window.offset - window.end;
  }

  async push(bytes: Uint8Array): Promise<void> {
    for (let at = 0; at < bytes.length; ) {
      const part = bytes.subarray(at, at + this.bytesToNextScan);
      this.context.window.append(part);
      at += part.length;
      if (this.bytesToNextScan === 0) await this.#scanStep();
    }
  }

  /** Scans what has been pushed, which ends where a segment does. */
  async endSegment(): Promise<void> {
    const { window } = this.context;
    window.isAboveFooter = true;
    try {
      await this.#scanStep();
    } finally {
      window.isAboveFooter = false;
    }
  }

  /** Empties the window. The text that is pushed next starts at this position of the file. */
  moveTo(offset: number): void {
    const { window, bounds } = this.context;
    this.#isEmpty &&= offset === 0;
    window.start = 0;
    window.setEnd(0);
    window.offset = this.#validatedEnd = offset;
    this.#nextScanAt = offset + bounds.scanBytes;
  }

  async finish(): Promise<void> {
    const { window, contract } = this.context;
    await this.#validate(window.end);
    window.isFinal = true;
    if (!this.#isEmpty) return this.scanner.scan();
    if (!contract.allowEmpty) throw emptyFile();
  }

  async #scanStep(): Promise<void> {
    const { window, contract, bounds } = this.context;
    const { recordBytes } = contract.limits;
    await this.#validate(wholeCharactersEnd(window));
    if (!this.#isEmpty) await this.scanner.scan();
    const unread = window.end - window.start;
    const room = recordBytes + WINDOW_SLACK_BYTES - unread;
    if (room <= 0) throw recordTooLong(window.line, recordBytes, this.scanner.endlessRecordHint);
    if (unread >= HUGE_BYTES) collectAll();
    // Waiting until an unfinished record has doubled keeps the total cost of rescanning it proportional to its size.
    this.#nextScanAt = window.offset + window.end + Math.max(bounds.scanBytes, Math.min(unread, room));
  }

  /** Validates the new bytes up to `end`. Records before a bad byte are scanned first, so the earliest error wins. */
  async #validate(end: number): Promise<void> {
    const { window } = this.context;
    const { bytes } = window.buffer;
    if (this.#validatedEnd === 0) window.start = afterBom(bytes, 0);
    const start = Math.max(this.#validatedEnd - window.offset, window.start);
    const fresh = bytes.subarray(start, end);
    this.#validatedEnd = window.offset + end;
    this.#isEmpty &&= fresh.every((byte) => byte === Byte.Space || (byte >= Byte.Tab && byte <= Byte.Cr));
    if (isUtf8(fresh)) return;
    const repaired = Buffer.from(fresh.toString());
    const firstBad = fresh.findIndex((byte, at) => byte !== repaired[at]);
    window.setEnd(firstBad < 0 ? end : start + firstBad);
    await this.scanner.scan();
    let { line } = window;
    for (let at = window.start; at < window.end; at++) if (endsLine(bytes, at)) line++;
    throw this.decoder.badEncoding(line);
  }
}

/** Returns the window's end, or the start of a last multi-byte character, since that one may be incomplete. */
function wholeCharactersEnd({ buffer, start, end }: TextWindow): number {
  for (let at = end - 1; at >= Math.max(start, end - 3); at--) {
    if (buffer.bytes[at]! < 0x80) break;
    if (buffer.bytes[at]! >= 0xc0) return at;
  }
  return end;
}
