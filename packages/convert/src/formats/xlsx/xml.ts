// Streams the XML parts of a workbook, in bounded memory whatever they hold.
import { createDecoder } from "#contract";
import { FileError } from "../../errors.ts";
import { noteDecoded } from "../../garbage.ts";

/** Excel's longest text has 32,767 characters, and each may be written as seven. */
export const MAX_TEXT_LENGTH = 2_000_000;
const MAX_DEPTH = 50;
const STEP_BYTES = 16 * 1024;

export type Attributes = Readonly<Record<string, string | undefined>>;

/** Elements are named without their prefix, which differs between writers, as do their namespaces in Strict OOXML. */
export interface XmlHandler {
  open(name: string, parent: string | undefined, attributes: Attributes): void;
  /** `text` is all that stands between the end tag and the tag before it. */
  close?(name: string, parent: string | undefined, text: string): void;
}

export function damagedWorkbook(cause: string, line?: number): FileError {
  const detail = "Open it in a spreadsheet and save it again, or ask for it again.";
  return new FileError("bad_workbook", `The workbook is damaged: ${cause}.`, { detail, line });
}

export function damagedRow(row: number, what: string): FileError {
  return damagedWorkbook(`row ${row} has ${what}`, row || undefined);
}

/** For the limits that no contract can raise. */
export function workbookLimit(what: string, limit: number, unit: string): FileError {
  const summary = `The workbook has ${what}: the limit is ${limit.toLocaleString("en-US")} ${unit}.`;
  return new FileError("limit_exceeded", summary, { limit });
}

function textTooLong(): FileError {
  return workbookLimit("a text or a tag that is too long", MAX_TEXT_LENGTH, "characters");
}

/**
 * Feeds a part to a handler, and pauses after each step so that the caller can take what the handler has made. It yields
 * the count of elements so far.
 */
export async function* scanXml(chunks: AsyncIterable<Uint8Array>, handler: XmlHandler): AsyncGenerator<number, void> {
  const { SaxesParser } = await import("saxes");
  const parser = new SaxesParser({ xmlns: false, position: false });
  const path: string[] = [];
  let [text, sinceTag, elements] = ["", 0, 0];
  // The parser's own messages may quote the file.
  parser.on("error", () => {
    throw damagedWorkbook("its XML is not well formed");
  });
  parser.on("doctype", () => {
    throw damagedWorkbook("its XML declares a document type, whose entities are never expanded");
  });
  parser.on("text", (part) => void (text += part));
  parser.on("cdata", (part) => void (text += part));
  parser.on("opentag", ({ name: qualified, attributes }) => {
    const name = qualified.slice(qualified.indexOf(":") + 1);
    elements++;
    handler.open(name, path.at(-1), attributes);
    if (path.push(name) > MAX_DEPTH) throw workbookLimit("XML that is nested too deeply", MAX_DEPTH, "levels");
    text = "";
    sinceTag = 0;
  });
  parser.on("closetag", () => {
    const name = path.pop()!;
    handler.close?.(name, path.at(-1), text);
    text = "";
    sinceTag = 0;
  });

  let decoder: ReturnType<typeof createDecoder> | undefined;
  const decode = (bytes?: Uint8Array): string => {
    const encoding = bytes?.[0] === 0xff ? "utf-16le" : bytes?.[0] === 0xfe ? "utf-16be" : "utf-8";
    decoder ??= createDecoder(encoding, { fatal: true });
    try {
      return decoder.decode(bytes, { stream: bytes !== undefined });
    } catch {
      throw damagedWorkbook("its XML is neither UTF-8 nor UTF-16");
    }
  };
  for await (const chunk of chunks) {
    for (let at = 0; at < chunk.length; at += STEP_BYTES) {
      const part = decode(chunk.subarray(at, at + STEP_BYTES));
      sinceTag += part.length;
      parser.write(part);
      if (sinceTag > MAX_TEXT_LENGTH) throw textTooLong();
      yield elements;
    }
    noteDecoded(chunk.length);
  }
  parser.write(decode()).close();
}

export async function readXml(chunks: AsyncIterable<Uint8Array>, handler: XmlHandler): Promise<void> {
  for await (const _ of scanXml(chunks, handler));
}

/** A workbook writes a character that XML cannot hold as `_x000D_`, and the start of such a text as `_x005F_`. */
export function unescapeText(text: string): string {
  if (!text.includes("_x")) return text;
  return text.replace(/_x([\dA-Fa-f]{4})_/g, (_, code: string) => String.fromCharCode(Number.parseInt(code, 16)));
}

/** Joins the runs of a shared or an inline string. A phonetic run only says how to pronounce the others. */
export class RichText {
  #text = "";

  close(name: string, parent: string | undefined, text: string): void {
    if (name !== "t" || parent === "rPh") return;
    this.#text += unescapeText(text);
    if (this.#text.length > MAX_TEXT_LENGTH) throw textTooLong();
  }

  take(): string {
    const text = this.#text;
    this.#text = "";
    return text;
  }
}

export function isTrue(attribute: string | undefined): boolean {
  return attribute === "1" || attribute === "true" || attribute === "on";
}
