import type { TextDecoder } from "node:util";
import { compressionByFirstBytes, type Contract, createDecoder } from "#contract";
import { FileError, type FileErrorFacts } from "../errors.ts";

const MAGIC_NUMBERS = [
  ["efbbbf", "utf-8"],
  ["fffe", "utf-16le"],
  ["feff", "utf-16be"],
  ["504b0304", "zip"],
] as const;
/** `BZh`, with which a text may start too. */
const BZIP2_HEX = "425a68";

/** Turns a file's bytes into UTF-8. Bytes that should be UTF-8 already pass through, and the caller validates them. */
export class Utf8Decoder {
  readonly #contract: Contract;
  readonly #decoder: TextDecoder | null;
  #firstBytesHex = "";

  constructor(contract: Contract) {
    this.#contract = contract;
    this.#decoder = contract.encoding === "utf-8" ? null : createDecoder(contract.encoding, { fatal: true });
  }

  async *decode(payload: AsyncIterable<Uint8Array>): AsyncGenerator<Uint8Array> {
    for await (const chunk of payload) {
      if (this.#firstBytesHex.length < 8) this.#checkMagicNumber(chunk);
      yield this.#decoder ? this.#transcode(chunk) : chunk;
    }
    if (this.#decoder) yield this.#transcode(undefined);
  }

  badEncoding(line?: number): FileError {
    if (this.#firstBytesHex.startsWith(BZIP2_HEX)) {
      const detail = "To have it decompressed, end its name in .bz2.";
      return new FileError("bad_encoding", "The file is not text, and starts as bzip2 does.", { detail });
    }
    const summary = `${line ? `Line ${line}` : "The file"} holds bytes that are not ${this.#contract.encoding}.`;
    const detail =
      "Set the contract's encoding to the one that the file was saved in, such as windows-1252 or utf-16le.";
    return new FileError("bad_encoding", summary, { detail, line, option: "encoding" });
  }

  /** Refuses a file whose first bytes contradict the contract's encoding. In windows-1252, any bytes would decode. */
  #checkMagicNumber(chunk: Uint8Array): void {
    const { encoding, formats } = this.#contract;
    this.#firstBytesHex += Buffer.from(chunk.subarray(0, 4)).toString("hex");
    const codec = compressionByFirstBytes(Buffer.from(this.#firstBytesHex, "hex"));
    const found = codec ?? MAGIC_NUMBERS.find(([hex]) => this.#firstBytesHex.startsWith(hex))?.[1];
    if (found === undefined || found === encoding) return;
    const summary = `The file's first bytes mark it as ${found}, and not as text in the contract's encoding, ${encoding}.`;
    let facts: FileErrorFacts = { detail: `Set encoding: ${found} if all the feed's files are.`, option: "encoding" };
    if (found === "zip")
      facts = { detail: "A zip needs zip: true and a name that ends in .zip, and a workbook format: xlsx." };
    else if (codec && formats.length > 0) facts = { detail: "It has been compressed more than once." };
    else if (codec)
      facts = { detail: "To have it decompressed, end its name in .gz or .zst, or set format.", option: "format" };
    throw new FileError("bad_encoding", summary, facts);
  }

  #transcode(chunk: Uint8Array | undefined): Uint8Array {
    try {
      return Buffer.from(this.#decoder!.decode(chunk, { stream: chunk !== undefined }));
    } catch {
      throw this.badEncoding();
    }
  }
}
