import { isUtf8 } from "node:buffer";
import type { TextDecoder } from "node:util";
import { compressionByFirstBytes, createDecoder } from "#contract";
import { afterBom, Byte, endsLine } from "../bytes.ts";
import { FileError, type FileErrorFacts, limitExceeded } from "../errors.ts";
import type { ReadContext } from "./format.ts";
import { type TextContext, type TextScanner, TextWindow } from "./text.ts";

/** The window may hold this much besides one record, for the lines around a header or a possible footer. */
const WINDOW_SLACK_BYTES = 2 * 1024 * 1024;

const MAGIC_NUMBERS = [
  ["efbbbf", "utf-8"],
  ["fffe", "utf-16le"],
  ["feff", "utf-16be"],
  ["504b0304", "zip"],
] as const;
/** `BZh`, with which a text may start too. */
const BZIP2_HEX = "425a68";

/** Streams a file through a scanner, as text in the contract's encoding. */
export async function readText(
  context: ReadContext,
  Scanner: new (context: TextContext) => TextScanner,
): Promise<void> {
  for await (const _ of scanText(context, (textContext) => new Scanner(textContext)));
}

/** Like `readText`, but it pauses after each chunk of the file. */
export async function* scanText(
  context: ReadContext,
  createScanner: (context: TextContext) => TextScanner,
): AsyncGenerator<void, void> {
  const textContext = { ...context, window: new TextWindow() };
  const scanner = createScanner(textContext);
  const feeder = new Utf8Feeder(textContext, scanner);
  try {
    for await (const chunk of context.payload) yield await feeder.push(chunk);
    await feeder.finish();
  } finally {
    await scanner.close?.();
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
    this.#decoder = encoding === "utf-8" ? null : createDecoder(encoding, { fatal: true });
    this.#nextScanAt = context.bounds.scanBytes;
  }

  async push(chunk: Uint8Array): Promise<void> {
    const { window } = this.#context;
    if (this.#firstBytesHex.length < 8) this.#checkMagicNumber(chunk);
    const bytes = this.#decode(chunk);
    for (let at = 0; at < bytes.length; ) {
      const part = bytes.subarray(at, at + this.#nextScanAt - window.offset - window.end);
      window.append(part);
      at += part.length;
      if (window.offset + window.end === this.#nextScanAt) await this.#scanStep();
    }
  }

  async finish(): Promise<void> {
    const { window, contract } = this.#context;
    window.append(this.#decode(undefined));
    await this.#validate(window.end);
    window.isFinal = true;
    if (!this.#isEmpty) return this.#scanner.scan();
    const detail = "If it may be, set allow_empty.";
    if (!contract.allowEmpty)
      throw new FileError("empty_file", "The file is empty.", { detail, option: "allow_empty" });
  }

  async #scanStep(): Promise<void> {
    const { window, contract, bounds } = this.#context;
    const { recordBytes } = contract.limits;
    await this.#validate(wholeCharactersEnd(window));
    if (!this.#isEmpty) await this.#scanner.scan();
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
    const { encoding, formats } = this.#context.contract;
    this.#firstBytesHex += Buffer.from(chunk.subarray(0, 4)).toString("hex");
    const codec = compressionByFirstBytes(Buffer.from(this.#firstBytesHex, "hex"));
    const found = codec ?? MAGIC_NUMBERS.find(([hex]) => this.#firstBytesHex.startsWith(hex))?.[1];
    if (found === undefined || found === encoding) return;
    const summary = `The file's first bytes mark it as ${found}, and not as text in the contract's encoding, ${encoding}.`;
    let facts: FileErrorFacts = { detail: `Set encoding: ${found} if all the feed's files are.`, option: "encoding" };
    if (found === "zip") facts = { detail: "Archives and workbooks are not read." };
    else if (codec && formats.length > 0) facts = { detail: "It has been compressed more than once." };
    else if (codec)
      facts = { detail: "To have it decompressed, end its name in .gz or .zst, or set format.", option: "format" };
    throw new FileError("bad_encoding", summary, facts);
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
  async #validate(end: number): Promise<void> {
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
    await this.#scanner.scan();
    let { line } = window;
    for (let at = window.start; at < window.end; at++) if (endsLine(bytes, at)) line++;
    throw this.#badEncoding(line);
  }

  #badEncoding(line?: number): FileError {
    if (this.#firstBytesHex.startsWith(BZIP2_HEX)) {
      const detail = "To have it decompressed, end its name in .bz2.";
      return new FileError("bad_encoding", "The file is not text, and starts as bzip2 does.", { detail });
    }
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
