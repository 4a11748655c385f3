import { DOCUMENT_FIELD, hasDeletes, REASONS_FIELD } from "#contract";
import { Byte, ByteBuffer } from "../../bytes.ts";
import { RecordError } from "../../errors.ts";
import { KernelDriver, type KernelFormat } from "../../fast-path/driver.ts";
import { kernel, type Pointer } from "../../fast-path/kernel.ts";
import { canPlanShape, type KernelPlan } from "../../fast-path/plan.ts";
import { RowReader, type SchemaAdapter } from "../../records/row-reader.ts";
import { Shape } from "../../records/shape.ts";
import { hasLoneSurrogate } from "../../values/text.ts";
import type { TextContext } from "../text.ts";
import { type Envelope, MAX_ENVELOPE_BYTES } from "./envelope.ts";
import { JsonLexer } from "./lexer.ts";
import { findPlace, hasPlace, membersOf } from "./members.ts";
import { findScalars } from "./scalars.ts";
import { hasUnreadObjects, unreadJson } from "./unread.ts";
import { JsonWalker } from "./walker.ts";

const NOT_AN_OBJECT = new RecordError("wrong_type", "The record is not a JSON object.");
const NO_KNOWN_FIELD = new RecordError(
  "wrong_type",
  "The record holds none of the contract's fields. If the records are an array inside it, name that in json.records.",
  "json.records",
);
const LINE_IS_DOCUMENT = new RecordError(
  "wrong_type",
  "The record holds none of the contract's fields. To have json.records apply to each line, set json.stream: true.",
  "json.stream",
);

/** Reads the records of a JSON or NDJSON file into the tables, one at a time or in batches on the fast path. */
export class JsonRecords {
  /** What the contract reads outside the records. */
  readonly envelopeShape = new Shape("");
  readonly #context: TextContext;
  readonly #lexer: JsonLexer;
  readonly #walker: JsonWalker;
  readonly #row: RowReader;
  readonly #fastPath: KernelDriver;
  readonly #kernelFormat: KernelFormat;
  readonly #shape: Shape;
  /** The keys that a record has in any variant. */
  readonly #knownKeys: ReadonlySet<string>;
  /**
   * With `from_document`, the shapes of a record that has no envelope: one that is its own document, and a reject, which
   * carries its envelope.
   */
  readonly #unwrapped: { readonly bare: Shape; readonly reject: Shape } | null;
  readonly #envelopeLexer: JsonLexer;
  readonly #envelopeWalker: JsonWalker;
  #envelope: Envelope | null = null;
  /** The member that the envelope adds to each record's `_extra`. */
  #envelopeExtra: string | null = null;
  #envelopeInKernel: Pointer = 0;
  #envelopeExtraInKernel: Pointer = 0;

  constructor(context: TextContext, lexer: JsonLexer, adapt?: SchemaAdapter) {
    const { recorder, captures, contract } = context;
    this.#context = context;
    this.#lexer = lexer;
    this.#walker = new JsonWalker(lexer, context);
    this.#envelopeLexer = new JsonLexer(new ByteBuffer(), contract, true);
    this.#envelopeWalker = new JsonWalker(this.#envelopeLexer, context);
    const row = (this.#row = new RowReader(recorder.tables[0]!, recorder, captures, false, adapt));
    this.envelopeShape.addDocumentColumns(row);
    this.envelopeShape.descendant(contract.json.records?.keys ?? []);
    this.envelopeShape.seal();
    this.#shape = Shape.ofRecord(row);
    const shapes = this.#shape.allVariants();
    this.#knownKeys = new Set(shapes.flatMap(({ children }) => [...children.keys()]));
    this.#unwrapped =
      this.envelopeShape.readers().length > 0
        ? { bare: Shape.ofRecord(row, []), reject: Shape.ofRecord(row, [DOCUMENT_FIELD]) }
        : null;
    this.#kernelFormat = {
      read: "readLines",
      describe: (plan) => this.#describe(plan),
      beginBatch: () => this.#copyEnvelope(),
    };
    recorder.onBatch = (start, end) => this.#storeEnvelopeExtra(start, end);
    this.#fastPath = new KernelDriver(context, row, shapes.every(canPlanShape) && this.#kernelFormat);
  }

  /** Sets the envelope of the records that follow. It is null if they have none. */
  setEnvelope(envelope: Envelope | null): void {
    const lexer = this.#envelopeLexer;
    this.#envelope = envelope;
    this.#context.recorder.envelope = envelope && (this.#unwrapped || envelope.kept !== "{}") ? envelope.kept : null;
    this.#envelopeExtra = null;
    if (envelope && this.#row.table.extra) {
      lexer.buffer.setText(envelope.kept);
      const unread = unreadJson(this.envelopeShape, lexer, 0);
      this.#envelopeExtra = unread && `"${DOCUMENT_FIELD}":${unread}`;
    }
    if (envelope) lexer.buffer.setText(envelope.read);
  }

  /** Loads records on the fast path until one is deferred. Returns whether anything is left before `limit`. */
  readBatches(read: KernelFormat["read"], limit: number): boolean {
    const isUnfit =
      (this.#unwrapped && !this.#envelope) || (this.#envelopeExtra && hasLoneSurrogate(this.#envelopeExtra));
    if (isUnfit) return this.#context.window.start < limit;
    this.#kernelFormat.read = read;
    return this.#fastPath.read(limit);
  }

  /** Begins the record at `start`, and returns the position after it. The caller ends it, once it is sure of that. */
  read(bytes: Buffer, start: number): number {
    const { recorder, window, contract } = this.#context;
    const lexer = this.#lexer;
    recorder.begin(window, start, lexer.line);
    if (bytes[start] !== Byte.OpenObject) {
      recorder.reportMalformed(NOT_AN_OBJECT);
      return lexer.skipValue(bytes, start, 0);
    }
    const shape = this.#chooseVariant(this.#shapeOf(start), start);
    if (this.#unwrapped && this.#envelope)
      this.#envelopeWalker.walk(this.envelopeShape, this.#envelopeLexer.buffer.bytes, 0, 0);
    const end = this.#walker.walk(shape, bytes, start, 0);
    // The other shapes also know the places of `from_document`, which alone do not make a record.
    const hasField = this.#unwrapped && !this.#envelope ? this.#hasKnownKey(start) : this.#walker.sawKnownKey;
    if (!hasField && shape.columns.length === 0 && this.#shape.children.size > 0) {
      recorder.reportMalformed(contract.json.records && !lexer.isMultiline ? LINE_IS_DOCUMENT : NO_KNOWN_FIELD);
      return end;
    }
    shape.rows[0]!.finish();
    if (!this.#row.table.extra) return end;
    const own = this.#walker.sawUnknownField
      ? lexer.peek(() => unreadJson(shape, lexer, start, this.#walker.chosen))
      : null;
    const members = [this.#envelopeExtra, own?.slice(1, -1)].filter(Boolean);
    if (members.length > 0) this.#row.storeExtra(`{${members.join(",")}}`);
    return end;
  }

  /** Whether a checked object that lacks `json.records` is one record, and not a document of another kind. */
  isBareRecord(start: number): boolean {
    const shapes = (this.#unwrapped?.bare ?? this.#shape).allVariants();
    return this.#hasKnownKey(start) && shapes.some((shape) => this.#isWholeRecord(shape, start));
  }

  #isWholeRecord(shape: Shape, start: number): boolean {
    const lexer = this.#lexer;
    const has = (keys: readonly string[]): boolean => hasPlace(lexer, start, keys);
    const { columns, children } = shape.rows[0]!;
    const required = [
      ...columns
        .filter(({ column, mayBeMissingInDelete }) => !column.optional && !mayBeMissingInDelete)
        .map(({ column }) => column.fieldPaths),
      ...children
        .filter(({ table }) => !table.spec.optional && !hasDeletes(this.#context.contract))
        .map(({ spec }) => [spec.nested!.each]),
    ];
    return (
      required.every((paths) => paths.length === 0 || paths.some(({ keys }) => has(keys))) &&
      !hasUnreadObjects(shape, lexer, start)
    );
  }

  /** Whether a checked element of an array is a page: it has an unread array of objects at `json.records`. */
  isPage(start: number): boolean {
    const lexer = this.#lexer;
    const keys = this.#context.contract.json.records?.keys;
    if (!keys || this.#shape.isCovered || this.#knownKeys.has(keys[0]!)) return false;
    const place = findPlace(lexer, start, keys);
    const isArray = place >= 0 && lexer.buffer.bytes[place] === Byte.OpenArray;
    return isArray && hasUnreadObjects(undefined, lexer, place) && !hasPlace(lexer, start, [REASONS_FIELD]);
  }

  #hasKnownKey(start: number): boolean {
    const lexer = this.#lexer;
    return lexer.peek(() => membersOf(lexer, start).some(({ name }) => this.#knownKeys.has(name)));
  }

  #shapeOf(start: number): Shape {
    if (!this.#unwrapped || this.#envelope) return this.#shape;
    const lexer = this.#lexer;
    return lexer.peek(() => hasPlace(lexer, start, [DOCUMENT_FIELD])) ? this.#unwrapped.reject : this.#unwrapped.bare;
  }

  #chooseVariant(shape: Shape, start: number): Shape {
    if (!shape.hasVariants) return shape;
    return shape.chooseVariant(({ column: { fromDocument, fieldPaths } }) => {
      if (!fromDocument) return findScalars(this.#lexer, start, fieldPaths);
      if (this.#envelope) return findScalars(this.#envelopeLexer, 0, [fromDocument]);
      const document = shape === this.#unwrapped!.reject ? [DOCUMENT_FIELD] : [];
      return findScalars(this.#lexer, start, [{ keys: [...document, ...fromDocument.keys] }]);
    });
  }

  #describe(plan: KernelPlan): Pointer {
    if (this.#unwrapped) {
      // The names and brackets of the path to the records are not counted in the limit.
      this.#envelopeInKernel = kernel.exports.allocate(2 * MAX_ENVELOPE_BYTES);
      kernel.exports.setEnvelope(plan.addShape(this.envelopeShape), this.#envelopeInKernel);
    }
    if (this.#row.table.extra && this.#context.contract.json.records)
      this.#envelopeExtraInKernel = kernel.exports.allocate(2 * MAX_ENVELOPE_BYTES);
    return plan.addRowShape(this.#shape);
  }

  #copyEnvelope(): void {
    const memory = Buffer.from(kernel.exports.memory.buffer);
    if (this.#unwrapped) memory.write(`${this.#envelope!.read}\0`, this.#envelopeInKernel);
    const start = this.#envelopeExtraInKernel;
    kernel.exports.setEnvelopeExtra(start, start + memory.write(this.#envelopeExtra ?? "", start));
  }

  /**
   * Puts the envelope in `_extra` for a batch's rows that have nothing there. The kernel has added it to the others.
   */
  #storeEnvelopeExtra(start: number, end: number): void {
    if (this.#envelopeExtra === null) return;
    const { extra } = this.#row.table;
    const id = extra!.internString(`{${this.#envelopeExtra}}`);
    for (let row = start; row < end; row++) if (extra!.isNull(row)) extra!.set(row, id);
  }
}
