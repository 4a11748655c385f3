import type { TextContext, TextScanner } from "../text.ts";
import { DocumentParser, ENDLESS_DOCUMENT_HINT } from "./document.ts";
import { EnvelopeBuilder } from "./envelope.ts";
import { JsonLexer } from "./lexer.ts";
import { EnvelopeLookAhead } from "./look-ahead.ts";
import { JsonRecords } from "./records.ts";

/** Loads the records of a file of JSON documents. If an envelope may go on after its records, it looks ahead for it. */
export class DocumentScanner implements TextScanner {
  readonly endlessRecordHint = ENDLESS_DOCUMENT_HINT;
  readonly #parser: DocumentParser;
  readonly #lookAhead: EnvelopeLookAhead;

  constructor(context: TextContext) {
    const { window, contract, recorder } = context;
    const lexer = new JsonLexer(window.buffer, contract, true);
    const records = new JsonRecords(context, lexer);
    let envelopes = 0;
    this.#lookAhead = new EnvelopeLookAhead(context, records.envelopeShape);
    this.#parser = new DocumentParser(context, lexer, {
      beginEnvelope: () => new EnvelopeBuilder(context, lexer, records.envelopeShape, true),
      beginRecords: (builder) => {
        const envelope = builder.isComplete ? builder.build() : this.#lookAhead.take(envelopes);
        if (envelope) records.setEnvelope(envelope);
        return envelope !== undefined;
      },
      endEnvelope: () => {
        records.setEnvelope(null);
        envelopes++;
      },
      isBareRecord: (start) => lexer.peek(() => records.isBareRecord(start)),
      isPage: (start) => lexer.peek(() => records.isPage(start)),
      readBatches: (read) => void records.readBatches(read, window.end),
      readRecord: (bytes, start) => records.read(bytes, start),
      endRecord: (end) => recorder.end(end),
    });
    context.setLayout({ format: "json" });
  }

  async scan(): Promise<void> {
    while (!this.#parser.parse()) await this.#lookAhead.catchUp();
  }

  close(): Promise<void> {
    return this.#lookAhead.close();
  }
}
