import { isUtf8 } from "node:buffer";
import { TextDecoder } from "node:util";
import type { Contract } from "#contract";
import { afterBom, Byte, countLineEnds } from "../byte.ts";
import type { Reader } from "../reading.ts";
import { limitExceeded, FileError } from "../errors.ts";
import type { Window } from "./window.ts";

/** A window may hold this much beside one record: the lines around a header, or a possible footer. */
const SLACK_BYTES = 2 * 1024 * 1024;

const MARKS = [
  ["efbbbf", "utf-8"],
  ["fffe", "utf-16le"],
  ["feff", "utf-16be"],
  ["1f8b", "gzip"],
  ["28b52ffd", "zstd"],
  ["504b0304", "zip"],
] as const;

/** Brings a file's bytes into the window as valid UTF-8, and has the reader scan them. */
export class Pump {
  /** Nothing but white space has come. */
  empty = true;
  private readonly window: Window;
  private readonly reader: Reader;
  private readonly contract: Contract;
  private readonly step: number;
  private readonly decoder: TextDecoder | null;
  /** The file's first bytes, in hexadecimal. */
  private head = "";
  /** Places in the file. */
  private checked = 0;
  private nextScan: number;

  constructor(window: Window, reader: Reader, contract: Contract, step: number) {
    this.window = window;
    this.reader = reader;
    this.contract = contract;
    this.step = step;
    this.nextScan = step;
    this.decoder = contract.encoding === "utf-8" ? null : new TextDecoder(contract.encoding, { fatal: true });
  }

  push(chunk: Uint8Array): void {
    const { window } = this;
    if (this.head.length < 8) this.checkMarks(chunk);
    const bytes = this.decode(chunk);
    for (let at = 0; at < bytes.length; ) {
      const part = bytes.subarray(at, at + this.nextScan - window.offset - window.end);
      window.append(part);
      at += part.length;
      if (window.offset + window.end === this.nextScan) this.scanStep();
    }
  }

  finish(): void {
    this.window.append(this.decode(undefined));
    this.check(this.window.end);
    this.window.final = true;
    if (!this.empty) this.reader.scan();
  }

  private scanStep(): void {
    const { window } = this;
    const { recordBytes } = this.contract.limits;
    this.check(lastWholeCharacter(window));
    if (!this.empty) this.reader.scan();
    const unread = window.end - window.start;
    const room = recordBytes + SLACK_BYTES - unread;
    if (room <= 0) {
      throw limitExceeded(`The record at line ${window.line} is too long`, "record_bytes", recordBytes, {
        detail: this.reader.endlessHint,
        line: window.line,
      });
    }
    // Waiting until an unfinished record has doubled keeps the cost of reading it again in proportion to its size.
    this.nextScan += Math.max(this.step, Math.min(unread, room));
  }

  /** A file that says what it is, against its contract, is refused: in windows-1252 any bytes would pass for text. */
  private checkMarks(chunk: Uint8Array): void {
    this.head += Buffer.from(chunk.subarray(0, 4)).toString("hex");
    const marked = MARKS.find(([start]) => this.head.startsWith(start))?.[1];
    if (marked === undefined || marked === this.contract.encoding) return;
    const fix = marked.startsWith("utf")
      ? `Set encoding: ${marked} if all the feed's files are.`
      : "Its name must end in .gz or .zst for it to be decompressed, and archives and workbooks are not read.";
    throw new FileError(
      "bad_encoding",
      `The file's first bytes mark it as ${marked}, and not as text in the contract's encoding, ${this.contract.encoding}.`,
      { detail: fix, ...(marked.startsWith("utf") && { option: "encoding" }) },
    );
  }

  private decode(chunk: Uint8Array | undefined): Uint8Array {
    if (!this.decoder) return chunk ?? new Uint8Array();
    try {
      return Buffer.from(this.decoder.decode(chunk, { stream: chunk !== undefined }));
    } catch {
      throw this.badEncoding();
    }
  }

  /** Checks what is new, up to `end`. The records before a bad byte are read first, so the earliest fault is the one told. */
  private check(end: number): void {
    const { window } = this;
    const { bytes } = window.slab;
    if (this.checked === 0) window.start = afterBom(bytes, 0);
    const start = Math.max(this.checked - window.offset, window.start);
    const fresh = bytes.subarray(start, end);
    this.checked = window.offset + end;
    this.empty &&= fresh.every((byte) => byte === Byte.Space || (byte >= Byte.Tab && byte <= Byte.Cr));
    if (isUtf8(fresh)) return;
    const repaired = Buffer.from(fresh.toString());
    const bad = fresh.findIndex((byte, at) => byte !== repaired[at]);
    window.cutAt(bad < 0 ? end : start + bad);
    this.reader.scan();
    throw this.badEncoding(window.line + countLineEnds(bytes, window.start, window.end));
  }

  private badEncoding(line?: number): FileError {
    return new FileError(
      "bad_encoding",
      `${line ? `Line ${line}` : "The file"} holds bytes that are not ${this.contract.encoding}.`,
      {
        detail: "Set the contract's encoding to the one that the file was saved in, such as windows-1252 or utf-16le.",
        ...(line && { line }),
        option: "encoding",
      },
    );
  }
}

/** The window's end, less a last character of several bytes, which may be unfinished. */
function lastWholeCharacter({ slab, start, end }: Window): number {
  for (let at = end - 1; at >= Math.max(start, end - 3); at--) {
    if (slab.bytes[at]! < 0x80) break;
    if (slab.bytes[at]! >= 0xc0) return at;
  }
  return end;
}
