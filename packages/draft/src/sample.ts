import { type DisposableTempDir, mkdtempDisposable } from "node:fs/promises";
import { tmpdir } from "node:os";
import { basename, join } from "node:path";
import { compressionByFirstBytes, createDecoder, DEFAULT_LIMITS } from "#contract";
import type { InputFile } from "#convert";
import { FileError, readPayload } from "#convert/sampling";

/** A file to draft from. It is read several times, and messages call it by its `name`. */
export interface Sample extends InputFile {
  /** Its key below the dataset's input, which `path` must match. By default that is its name without any folder. */
  readonly key?: string;
}

export function keyOf({ key, name }: Pick<Sample, "key" | "name">): string {
  return key ?? basename(name);
}

/** No contract can load a sample as it is. The message says why, and how to fix that. */
export class DraftError extends Error {
  override readonly name = "DraftError";

  constructor(sample: Pick<Sample, "name">, cause: string) {
    super(`${sample.name}: ${cause}`);
  }
}

/** Gives a refusal of a sample's content that sample's name. Any other error stays as it is. */
export function asDraftError(sample: Sample, error: unknown): unknown {
  return error instanceof FileError ? new DraftError(sample, error.message) : error;
}

export function makeScratch(): Promise<DisposableTempDir> {
  return mkdtempDisposable(join(tmpdir(), "headrace-draft-"));
}

/** This is enough text to detect a file's layout. */
const HEAD_LENGTH = 512 * 1024;
/** A much longer string is slow to allocate. */
const PIECE_BYTES = 64 * 1024;
const MAX_LINE_LENGTH = 4000;

async function* readBytes(sample: Sample): AsyncGenerator<Uint8Array> {
  try {
    yield* readPayload(sample, DEFAULT_LIMITS);
  } catch (error) {
    throw asDraftError(sample, error);
  }
}

/** Streams a sample's text. Bytes that are invalid in the encoding cause a DraftError, unless `lenient` is set. */
export async function* readText(sample: Sample, encoding: string, lenient = false): AsyncGenerator<string> {
  const decoder = createDecoder(encoding, { fatal: !lenient });
  let isFirstChunk = true;
  try {
    for await (const chunk of readBytes(sample)) {
      if (isFirstChunk && !lenient) checkMagicBytes(sample, Buffer.from(chunk.subarray(0, 4)), encoding);
      isFirstChunk = false;
      for (let at = 0; at < chunk.length; at += PIECE_BYTES)
        yield decoder.decode(chunk.subarray(at, at + PIECE_BYTES), { stream: true });
    }
    yield decoder.decode();
  } catch (error) {
    // A decoder refuses bytes with a TypeError.
    if (!(error instanceof TypeError)) throw error;
    const hint =
      "for a spreadsheet saved on Windows in western Europe or the Americas, that is --encoding windows-1252";
    throw new DraftError(sample, `It is not ${encoding} text. Give its encoding: ${hint}.`);
  }
}

function checkMagicBytes(sample: Sample, start: Buffer, encoding: string): void {
  const hex = start.toString("hex");
  if (/^425a683[1-9]/.test(hex)) throw new DraftError(sample, "It is compressed: end its name in .bz2.");
  if (/^(504b0304|50415231|d0cf11e0)/.test(hex))
    throw new DraftError(sample, "It is not text. Export CSV or JSON, or save a workbook as .xlsx.");
  const utf16 = /^(fffe|..00..00)/.test(hex) ? "utf-16le" : /^(feff|00..00)/.test(hex) ? "utf-16be" : null;
  if (utf16 && !encoding.startsWith("utf-16")) throw new DraftError(sample, `It is UTF-16. Give --encoding ${utf16}.`);
}

/** Whether a sample is compressed, although its name does not say so. */
export async function hidesCompression(sample: Sample): Promise<boolean> {
  for await (const chunk of readPayload(sample, DEFAULT_LIMITS, false)) return compressionByFirstBytes(chunk) !== null;
  return false;
}

/** Whether a byte occurs anywhere in a sample, which is far quicker to find than a character in its text. */
export async function holdsByte(sample: Sample, byte: number): Promise<boolean> {
  for await (const chunk of readBytes(sample))
    if (Buffer.from(chunk.buffer, chunk.byteOffset, chunk.length).includes(byte)) return true;
  return false;
}

/** Reads the start of a sample. If that has several lines, it ends at a line break. */
export async function readHead(sample: Sample, encoding: string): Promise<string> {
  let head = "";
  for await (const text of readText(sample, encoding)) {
    head += text;
    if (head.length <= HEAD_LENGTH) continue;
    return head.slice(0, Math.max(head.lastIndexOf("\n"), head.lastIndexOf("\r")) + 1 || undefined);
  }
  return head;
}

/** Reads the start of one line, counted from 1, of a file that may be damaged. */
export async function readSourceLine(sample: Sample, encoding: string, lineNumber: number): Promise<string> {
  let [line, found, afterCr] = [1, "", false];
  for await (const text of readText(sample, encoding, true)) {
    const pieces = text.slice(afterCr && text.startsWith("\n") ? 1 : 0).split(/\r\n?|\n/);
    afterCr = text.endsWith("\r");
    found += pieces[lineNumber - line] ?? "";
    line += pieces.length - 1;
    if (line > lineNumber || found.length > MAX_LINE_LENGTH) break;
  }
  return found.slice(0, MAX_LINE_LENGTH);
}
