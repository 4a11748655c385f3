import { readFileSync } from "node:fs";
import { createRequire } from "node:module";
import { bitWidth } from "./bit-packing.ts";

/** An address in a workspace. */
export type Pointer = number;

/** The functions that kernel/index.ts exports. They are documented where they are defined. */
interface KernelExports {
  packBits(out: Pointer, values: Pointer, count: number, width: number): Pointer;
  writeHybrid(out: Pointer, values: Pointer, count: number, width: number): Pointer;
  findIntegerBounds(out: Pointer, values: Pointer, count: number): void;
  findDoubleBounds(out: Pointer, values: Pointer, count: number): boolean;
  findInt128Bounds(out: Pointer, values: Pointer, count: number): void;
  findTextBounds(out: Pointer, texts: Pointer, ids: Pointer, count: number): void;
  indexNumbers(
    values: Pointer,
    count: number,
    limit: number,
    slots: Pointer,
    bits: number,
    entries: Pointer,
    indices: Pointer,
  ): number;
  indexTexts(
    texts: Pointer,
    ids: Pointer,
    count: number,
    limit: number,
    force: boolean,
    slots: Pointer,
    bits: number,
    keys: Pointer,
    entries: Pointer,
    indices: Pointer,
  ): number;
  countNulls(nulls: Pointer, rows: number): number;
  dropNulls(values: Pointer, size: number, nulls: Pointer, rows: number): void;
  skipValues(nulls: Pointer, values: number): number;
  writeLevels(out: Pointer, nulls: Pointer, rows: number, values: number): Pointer;
  narrowIntegers(values: Pointer, count: number): void;
  reverseInt128(values: Pointer, count: number): void;
  isConstant(ids: Pointer, count: number): boolean;
  measureTexts(texts: Pointer, ids: Pointer, count: number): number;
  findTextPageEnd(texts: Pointer, ids: Pointer, count: number, room: number): number;
  writeTexts(out: Pointer, texts: Pointer, ids: Pointer, count: number): Pointer;
  findVaryingBytes(values: Pointer, stride: number): number;
  writeStridedBlocks(
    out: Pointer,
    limit: Pointer,
    start: Pointer,
    end: Pointer,
    units: Pointer,
    stride: number,
    varying: number,
  ): Pointer;
}

// Node's types do not declare WebAssembly. Only the browser's do.
declare const WebAssembly: {
  Memory: new (pages: { initial: number; maximum: number }) => { buffer: ArrayBuffer };
  Module: new (bytes: Uint8Array) => object;
  Instance: new (module: object, imports: { env: { memory: object } }) => { exports: KernelExports };
};

const WASM_PAGE_BYTES = 2 ** 16;
/** The kernel's own static data lies in the first page. */
const FIRST_FREE = WASM_PAGE_BYTES;
/** The kernel may touch this many bytes beyond an array. */
const MARGIN = 64;
/** This holds an ordinary chunk. Only the part that has been used takes up physical memory. */
const ORDINARY_BYTES = 2 ** 25;

let compiled: object | undefined;
let ordinary: Workspace | undefined;
/** A larger workspace is reused only until it is collected, so that a huge value leaves no trace. */
let oversized: WeakRef<Workspace> | undefined;

/**
 * The WebAssembly memory in which one column chunk is encoded. Encoding is synchronous, so a thread's tables share one.
 * It never grows, because V8 would then add a check to every typed array access in the thread.
 */
export class Workspace {
  readonly kernel: KernelExports;
  readonly bytes: Uint8Array;
  readonly view: DataView;
  /** The start of the free memory. Setting it back frees what was allocated in between. */
  free: Pointer = FIRST_FREE;

  /** Returns an empty workspace of at least `size` bytes, which is valid until the next call. */
  static open(size: number): Workspace {
    let workspace = size <= ORDINARY_BYTES ? (ordinary ??= new Workspace(ORDINARY_BYTES)) : oversized?.deref();
    if (workspace === undefined || workspace.bytes.length < size) {
      workspace = new Workspace(size + ORDINARY_BYTES);
      oversized = new WeakRef(workspace);
    }
    workspace.free = FIRST_FREE;
    return workspace;
  }

  private constructor(size: number) {
    if (size >= 2 ** 31) throw new RangeError("A row group holds too much data in one column");
    const pages = Math.ceil(size / WASM_PAGE_BYTES);
    const memory = new WebAssembly.Memory({ initial: pages, maximum: pages });
    compiled ??= new WebAssembly.Module(readFileSync(createRequire(import.meta.url).resolve("#parquet/kernel")));
    this.kernel = new WebAssembly.Instance(compiled, { env: { memory } }).exports;
    this.bytes = new Uint8Array(memory.buffer);
    this.view = new DataView(memory.buffer);
  }

  /** The bytes have arbitrary content. */
  allocate(size: number): Pointer {
    const start = this.free;
    this.free += 16 * Math.ceil((size + MARGIN) / 16);
    if (this.free > this.bytes.length) throw new RangeError("The workspace is too small for this column chunk");
    return start;
  }

  /** Copies in the first `size` bytes of an array that starts at the start of its buffer. */
  copy(array: Uint8Array | Int32Array, size: number): Pointer {
    const start = this.allocate(size);
    this.bytes.set(new Uint8Array(array.buffer, 0, size), start);
    return start;
  }

  /** Allocates an empty hash table of 2^`bits` words, which `entries` entries fill to half at most. */
  allocateSlots(entries: number): { slots: Pointer; bits: number } {
    const bits = bitWidth(2 * entries - 1);
    const slots = this.allocate(4 * 2 ** bits);
    this.bytes.fill(0, slots, slots + 4 * 2 ** bits);
    return { slots, bits };
  }

  read(start: Pointer, size: number): Uint8Array {
    return this.bytes.subarray(start, start + size);
  }
}
