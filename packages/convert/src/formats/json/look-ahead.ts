import { FileError } from "../../errors.ts";
import { readPayload } from "../../input/payload.ts";
import type { Shape } from "../../records/shape.ts";
import { scanText } from "../read-text.ts";
import type { TextContext, TextScanner } from "../text.ts";
import { DocumentParser, ENDLESS_DOCUMENT_HINT } from "./document.ts";
import { type Envelope, EnvelopeBuilder } from "./envelope.ts";
import { JsonLexer } from "./lexer.ts";

/**
 * A second read of a file, which skips the records and so finds what comes after them before they are loaded. It starts
 * when it is first needed, and stays at most a chunk beyond the document that is asked for, so its memory is bounded.
 */
export class EnvelopeLookAhead {
  readonly #chunks: AsyncGenerator<void, void>;
  readonly #shape: Shape;
  /** The envelopes that have been found, from the one last asked for, by their number in the file. */
  readonly #found = new Map<number, Envelope>();
  #count = 0;
  #wanted = 0;
  /** A fault in a later document is held back, so that the file's first fault is the one reported. */
  #error: FileError | null = null;

  constructor(context: TextContext, shape: Shape) {
    const { file, contract } = context;
    const payload = readPayload(file, contract.limits, contract.formats.length > 0);
    this.#shape = shape;
    this.#chunks = scanText({ ...context, payload }, (own) => this.#createScanner(own));
  }

  /** Returns the envelope with this number, counted from 0, if it has been found. Numbers must not decrease. */
  take(number: number): Envelope | undefined {
    for (; this.#wanted < number; this.#wanted++) this.#found.delete(this.#wanted);
    return this.#found.get(number);
  }

  /** Reads on until the envelope that was last asked for is found. */
  async catchUp(): Promise<void> {
    while (this.#count <= this.#wanted) {
      if (this.#error) throw this.#error;
      try {
        if ((await this.#chunks.next()).done && this.#count <= this.#wanted)
          throw new Error("Two reads of a file differ");
      } catch (error) {
        if (!(error instanceof FileError)) throw error;
        this.#error = error;
      }
    }
  }

  async close(): Promise<void> {
    await this.#chunks.return();
  }

  #createScanner(context: TextContext): TextScanner {
    const lexer = new JsonLexer(context.window.buffer, context.contract, true);
    const parser = new DocumentParser(context, lexer, {
      beginEnvelope: () => new EnvelopeBuilder(context, lexer, this.#shape, false),
      beginRecords: () => true,
      endEnvelope: (envelope) => {
        if (this.#count >= this.#wanted) this.#found.set(this.#count, envelope.build());
        this.#count++;
      },
      isBareRecord: () => true,
      isPage: () => false,
      readBatches: () => {},
      readRecord: (bytes, start) => lexer.skipValue(bytes, start, 0),
      endRecord: () => {},
    });
    return { endlessRecordHint: ENDLESS_DOCUMENT_HINT, scan: () => void parser.parse() };
  }
}
