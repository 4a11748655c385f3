import { readFileSync } from "node:fs";
import { createRequire } from "node:module";
import type { Origin } from "../../kernel/codes.ts";

/** An address in the kernel's memory. 0 stands for null. */
export type Pointer = number;
type ReadBatch = (recordLayout: Pointer, maxRecords: number) => void;

/** The functions that kernel/index.ts exports. They are documented where they are defined. */
interface KernelExports {
  readonly memory: { readonly buffer: ArrayBuffer };
  beginPlan(
    capacity: number,
    memoBytes: number,
    maxBytes: number,
    maxRows: number,
    maxDepth: number,
    maxKeys: number,
  ): void;
  allocate(bytes: number): Pointer;
  allowFilters(): void;
  keepUnknownFields(staged: Pointer): void;
  addTable(parent: Pointer, optional: boolean, recordNumbers: Pointer, positions: Pointer): Pointer;
  addInherited(table: Pointer, from: Pointer, to: Pointer): void;
  addColumn(
    table: Pointer,
    id: number,
    staged: Pointer,
    kind: number,
    flags: number,
    scale: number,
    min: bigint,
    max: bigint,
  ): Pointer;
  addNull(column: Pointer, start: Pointer, end: Pointer): void;
  setNotation(column: Pointer, origins: number, thousands: number, impliedDecimals: number, yearsFrom: number): void;
  setRules(column: Pointer, automaton: Pointer, emptyFilter: number): void;
  addList(column: Pointer, unlisted: number): void;
  addListed(column: Pointer, key: bigint): void;
  textKey(start: Pointer, end: Pointer): bigint;
  addUnit(column: Pointer, start: Pointer, end: Pointer): void;
  setCaptured(column: Pointer, start: Pointer, end: Pointer): void;
  addFormat(column: Pointer, kind: number, scale: number): Pointer;
  addStep(format: Pointer, part: number, minDigits: number, maxDigits: number): void;
  addConstant(value: bigint, fits: boolean): Pointer;
  addColumnTerm(kind: number, staged: Pointer, nulls: Pointer): Pointer;
  addOperation(kind: number, left: Pointer, right: Pointer, table: Pointer): Pointer;
  addCheck(table: Pointer, left: Pointer, right: Pointer, compareAs: number, orders: number): void;
  addSelector(table: Pointer, column: Pointer): void;
  addCondition(
    table: Pointer,
    variant: number,
    column: Pointer,
    compareAs: number,
    values: Pointer,
    count: number,
  ): void;
  addVariantShapes(probe: Pointer, layouts: Pointer): Pointer;
  setVariantDialects(probe: Pointer, layouts: Pointer): void;
  addShape(id: number, leaf: Pointer, hasKeys: boolean, indexes: number, table: Pointer, inside: Pointer): Pointer;
  setUpJson(allowsNonFinite: boolean): void;
  setEnvelope(shape: Pointer, text: Pointer): void;
  setEnvelopeExtra(start: Pointer, end: Pointer): void;
  setExtraKey(cell: Pointer, start: Pointer, end: Pointer): void;
  addShapeColumn(shape: Pointer, column: Pointer): void;
  addDialect(
    cells: Pointer,
    width: number,
    delimiter: Pointer,
    delimiterEnd: Pointer,
    quote: number,
    escape: number,
    comment: number,
  ): Pointer;
  setQuoting(dialect: Pointer, backslashes: boolean, multiline: boolean, foldedDelimiters: number): void;
  cutLongRows(dialect: Pointer): void;
  addHeaderName(dialect: Pointer, start: Pointer, end: Pointer, cells: number): void;
  addFixedLayout(width: number, minLength: number, maxLength: number, usualLength: number): Pointer;
  addFixedField(layout: Pointer, start: number, end: number, shape: Pointer): Pointer;
  deferLines(layout: Pointer, start: Pointer, end: Pointer): void;
  ignoreGap(field: Pointer): void;
  beginBatch(start: Pointer, record: number, line: number, byte: number): void;
  packTexts(cells: Pointer, nulls: Pointer, rows: number, firstId: number, maxLength: number): number;
  packedIds(): Pointer;
  packedTexts(): Pointer;
  readonly readRows: ReadBatch;
  readonly readFixedLines: ReadBatch;
  readonly readLines: ReadBatch;
  readonly readElements: ReadBatch;
  readonly readDocuments: ReadBatch;
  reserve(length: number): Pointer;
  records(): number;
  repaired(): number;
  filtered(): number;
  bytesRead(): number;
  linesRead(): number;
  unjudgedEnd(): number;
  unjudgedStart(): number;
  unjudgedLine(): number;
  parentRowsOf(table: Pointer): Pointer;
  rowsOf(table: Pointer): number;
  auditLog(): Pointer;
  auditLogLength(): number;
}

/** The functions that the kernel calls back, which kernel/host.ts documents. */
export interface KernelHost {
  convertValue(column: number, start: Pointer, end: Pointer, origin: Origin, into: Pointer): number;
  lookUpOffset(column: number, wallSeconds: number, name: Pointer, nameLength: number): number;
  isOffsetConstant(column: number, wallSeconds: number): boolean;
  findChildShape(shape: number, start: Pointer, end: Pointer): number;
}

// Node's types do not declare WebAssembly. Only the browser's do.
declare const WebAssembly: {
  Module: new (bytes: Uint8Array) => object;
  Instance: new (module: object, imports: { host: KernelHost }) => { exports: KernelExports };
};

/** A thread has one kernel, which holds one plan at a time. */
class Kernel {
  /** The host whose plan the kernel holds. */
  host: KernelHost | null = null;
  readonly exports: KernelExports;

  constructor() {
    const module = new WebAssembly.Module(readFileSync(createRequire(import.meta.url).resolve("#kernel")));
    const host: KernelHost = {
      convertValue: (column, start, end, origin, into) => this.host!.convertValue(column, start, end, origin, into),
      lookUpOffset: (column, wallSeconds, name, length) => this.host!.lookUpOffset(column, wallSeconds, name, length),
      isOffsetConstant: (column, wallSeconds) => this.host!.isOffsetConstant(column, wallSeconds),
      findChildShape: (shape, start, end) => this.host!.findChildShape(shape, start, end),
    };
    this.exports = new WebAssembly.Instance(module, { host }).exports;
  }
}

export const kernel = new Kernel();
