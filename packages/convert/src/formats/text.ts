// What the text formats share: a file's payload is decoded into a window of valid UTF-8, which a scanner consumes.
import { isUtf8 } from "node:buffer";
import { TextDecoder } from "node:util";
import { afterBom, afterLineEnd, Byte, ByteBuffer, endsLine, isLineEnd } from "../bytes.ts";
import { FileError, limitExceeded } from "../errors.ts";
import type { ReadContext } from "./format.ts";

export interface TextContext extends ReadContext {
  readonly window: TextWindow;
}

export interface TextScanner {
  /** Reads every whole record in the window and moves past it. An unfinished one is later reread from its start. */
  scan(): void;
  /** Advice for the message about a record that never ends. */
  readonly endlessRecordHint: string;
}

/** The window may hold this much besides one record, for the lines around a header or a possible footer. */
const WINDOW_SLACK_BYTES = 2 * 1024 * 1024;

const MAGIC_NUMBERS = [
  ["efbbbf", "utf-8"],
  ["fffe", "utf-16le"],
  ["feff", "utf-16be"],
  ["1f8b", "gzip"],
  ["28b52ffd", "zstd"],
  ["504b0304", "zip"],
] as const;

/** Streams a file through a scanner, as text in the contract's encoding. */
export async function readText(
  context: ReadContext,
  Scanner: new (context: TextContext) => TextScanner,
): Promise<void> {
  const textContext = { ...context, window: new TextWindow() };
  const feeder = new Utf8Feeder(textContext, new Scanner(textContext));
  for await (const chunk of context.payload) feeder.push(chunk);
  feeder.finish();
}

/** The part of a file that has arrived and is not read yet: `buffer` from `start` to `end`, followed by a zero byte. */
export class TextWindow {
  readonly buffer = new ByteBuffer();
  start = 0;
  end = 0;
  /** The position in the file of the buffer's first byte. */
  offset = 0;
  /** The line that `start` is on. */
  line = 1;
  /** True once no more bytes will come. */
  isFinal = false;

  append(chunk: Uint8Array): void {
    if (this.start > 0) {
      this.buffer.bytes.copyWithin(0, this.start, this.end);
      this.offset += this.start;
      this.end -= this.start;
      this.start = 0;
    }
    this.buffer.reserve(this.end + chunk.length, this.end);
    this.buffer.bytes.set(chunk, this.end);
    this.setEnd(this.end + chunk.length);
  }

  setEnd(end: number): void {
    this.end = end;
    this.buffer.bytes[end] = 0;
  }

  /**
   * Returns the position after the last whole line, so that a scanner which stops at line ends needs no other bound. A
   * trailing CR is held back for the LF that may follow it, and the file's last line is given a line end if it has
   * none.
   */
  wholeLinesEnd(): number {
    const { bytes } = this.buffer;
    if (this.isFinal) {
      if (this.end > this.start && !isLineEnd(bytes[this.end - 1]!)) {
        bytes[this.end] = Byte.Lf;
        this.setEnd(this.end + 1);
      }
      return this.end;
    }
    let limit = bytes[this.end - 1] === Byte.Cr ? this.end - 1 : this.end;
    while (limit > this.start && !isLineEnd(bytes[limit - 1]!)) limit--;
    return Math.max(limit, this.start);
  }

  /** Moves past the line end at `at`. It closes a row that has `innerLines` other line ends inside it. */
  advance(at: number, innerLines: number): void {
    this.start = afterLineEnd(this.buffer.bytes, at);
    this.line += innerLines + 1;
  }
}

/** Decodes chunks into the window, validates their UTF-8, and runs the scanner at fixed steps of the file. */
class Utf8Feeder {
  readonly #context: TextContext;
  readonly #scanner: TextScanner;
  readonly #decoder: TextDecoder | null;
  /** True while the file has held nothing but white space. */
  #isEmpty = true;
  #firstBytesHex = "";
  /** These two are positions in the file. */
  #validatedEnd = 0;
  #nextScanAt: number;

  constructor(context: TextContext, scanner: TextScanner) {
    const { encoding } = context.contract;
    this.#context = context;
    this.#scanner = scanner;
    this.#decoder = encoding === "utf-8" ? null : new TextDecoder(encoding, { fatal: true });
    this.#nextScanAt = context.bounds.scanBytes;
  }

  push(chunk: Uint8Array): void {
    const { window } = this.#context;
    if (this.#firstBytesHex.length < 8) this.#checkMagicNumber(chunk);
    const bytes = this.#decode(chunk);
    for (let at = 0; at < bytes.length; ) {
      const part = bytes.subarray(at, at + this.#nextScanAt - window.offset - window.end);
      window.append(part);
      at += part.length;
      if (window.offset + window.end === this.#nextScanAt) this.#scanStep();
    }
  }

  finish(): void {
    const { window, contract } = this.#context;
    window.append(this.#decode(undefined));
    this.#validate(window.end);
    window.isFinal = true;
    if (!this.#isEmpty) return this.#scanner.scan();
    const detail = "If it may be, set allow_empty.";
    if (!contract.allowEmpty)
      throw new FileError("empty_file", "The file is empty.", { detail, option: "allow_empty" });
  }

  #scanStep(): void {
    const { window, contract, bounds } = this.#context;
    const { recordBytes } = contract.limits;
    this.#validate(wholeCharactersEnd(window));
    if (!this.#isEmpty) this.#scanner.scan();
    const unread = window.end - window.start;
    const room = recordBytes + WINDOW_SLACK_BYTES - unread;
    if (room <= 0) {
      const facts = { detail: this.#scanner.endlessRecordHint, line: window.line };
      throw limitExceeded(`The record at line ${window.line} is too long`, "record_bytes", recordBytes, facts);
    }
    // Waiting until an unfinished record has doubled keeps the total cost of rescanning it proportional to its size.
    this.#nextScanAt += Math.max(bounds.scanBytes, Math.min(unread, room));
  }

  /** Refuses a file whose first bytes contradict the contract's encoding. In windows-1252, any bytes would decode. */
  #checkMagicNumber(chunk: Uint8Array): void {
    const { encoding } = this.#context.contract;
    this.#firstBytesHex += Buffer.from(chunk.subarray(0, 4)).toString("hex");
    const found = MAGIC_NUMBERS.find(([hex]) => this.#firstBytesHex.startsWith(hex))?.[1];
    if (found === undefined || found === encoding) return;
    const option = found.startsWith("utf") ? "encoding" : undefined;
    const summary = `The file's first bytes mark it as ${found}, and not as text in the contract's encoding, ${encoding}.`;
    const detail = option
      ? `Set encoding: ${found} if all the feed's files are.`
      : "Its name must end in .gz or .zst for it to be decompressed, and archives and workbooks are not read.";
    throw new FileError("bad_encoding", summary, { detail, option });
  }

  #decode(chunk: Uint8Array | undefined): Uint8Array {
    if (!this.#decoder) return chunk ?? new Uint8Array();
    try {
      return Buffer.from(this.#decoder.decode(chunk, { stream: chunk !== undefined }));
    } catch {
      throw this.#badEncoding();
    }
  }

  /** Validates the new bytes up to `end`. Records before a bad byte are scanned first, so the earliest error wins. */
  #validate(end: number): void {
    const { window } = this.#context;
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
    this.#scanner.scan();
    let { line } = window;
    for (let at = window.start; at < window.end; at++) if (endsLine(bytes, at)) line++;
    throw this.#badEncoding(line);
  }

  #badEncoding(line?: number): FileError {
    const summary = `${line ? `Line ${line}` : "The file"} holds bytes that are not ${this.#context.contract.encoding}.`;
    const detail =
      "Set the contract's encoding to the one that the file was saved in, such as windows-1252 or utf-16le.";
    return new FileError("bad_encoding", summary, { detail, line, option: "encoding" });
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
