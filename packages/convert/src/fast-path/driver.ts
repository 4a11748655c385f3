/**
 * The fast path. The WebAssembly kernel reads ordinary records in batches, and stops at any record that is unusual. The
 * format's own scanner then reads that one record, and the kernel goes on from the next.
 */
import { REASONS_FIELD } from "#contract";
import { type MemoryViews, storeBatch } from "#parquet";
import { HostAnswer, Byte, Filter, type Origin, type Repair } from "../../kernel/codes.ts";
import { RecordError } from "../errors.ts";
import type { TextContext } from "../formats/text.ts";
import type { AuditMessage, AuditWriter } from "../output/audit.ts";
import { DROPPED } from "../records/column-reader.ts";
import type { RowReader } from "../records/row-reader.ts";
import type { LocalTime } from "../values/local-time.ts";
import { INT64_RANGE } from "../values/number.ts";
import type { FormatsConverter } from "../values/time-formats.ts";
import { addChecks } from "./check-plan.ts";
import { kernel, type KernelHost, type Pointer } from "./kernel.ts";
import { KernelPlan, MAX_INPUT_BYTES } from "./plan.ts";
import { addConditions } from "./variant-plan.ts";

/** How a format uses the kernel. */
export interface KernelFormat {
  /** The kernel's function that reads a batch in this format. */
  read: "readRows" | "readFixedLines" | "readLines" | "readElements" | "readDocuments";
  /** Adds the layout of a record to the plan, and returns the pointer that `read` takes. */
  describe(plan: KernelPlan): Pointer;
  /** Is called before each batch, once the kernel holds the plan. */
  beginBatch?(): void;
}

/** Runs the kernel over one file, and moves each batch into the tables. */
export class KernelDriver {
  readonly #context: TextContext;
  readonly #row: RowReader;
  readonly #format: KernelFormat | false;
  #host: PlanHost | null = null;
  #recordLayout: Pointer = 0;
  /** The part of the file that the kernel has a copy of. */
  #copiedStart = 0;
  #copiedEnd = 0;

  /** `format` is false for a file of which the kernel can read no record. */
  constructor(context: TextContext, row: RowReader, format: KernelFormat | false) {
    this.#context = context;
    this.#row = row;
    this.#format = context.bounds.batchRows > 0 && format;
  }

  /** Loads records from the window's start until one is deferred. Returns whether anything is left before `limit`. */
  read(limit: number): boolean {
    const { window, recorder } = this.#context;
    const wasm = kernel.exports;
    while (this.#format && window.start < limit) {
      const host = this.#ensurePlan(this.#format);
      this.#format.beginBatch?.();
      wasm.beginBatch(this.#copyInput(host, limit), recorder.record, window.line, window.offset + window.start);
      wasm[this.#format.read](this.#recordLayout, Math.min(host.plan.capacity, recorder.maxBatchRecords));
      const [records, bytes] = [wasm.records(), wasm.bytesRead()];
      if (records === 0) break;
      if (wasm.unjudgedEnd() > 0) this.#judgeRecord(host);
      else recorder.loadBatch(records, wasm.repaired(), bytes, (audit) => host.storeBatch(audit), wasm.filtered());
      window.start += bytes;
      window.line += wasm.linesRead();
    }
    return window.start < limit;
  }

  /** Ends a batch of one record as a format would, so that the recorder runs its checks. */
  #judgeRecord(host: PlanHost): void {
    const { window, recorder } = this.#context;
    const wasm = kernel.exports;
    const [start, line] = [window.start + wasm.unjudgedStart(), window.line + wasm.unjudgedLine()];
    recorder.beginFilled(window, start, line, (audit) => host.storeBatch(audit));
    for (const { table, pointer } of host.plan.tables)
      if (table.parent) table.setParentRows(host.words, wasm.parentRowsOf(pointer) / 4);
    recorder.end(window.start + wasm.unjudgedEnd());
  }

  /** Makes a plan on first use, and again whenever another file has used the thread's kernel in the meantime. */
  #ensurePlan(format: KernelFormat): PlanHost {
    if (this.#host === null || kernel.host !== this.#host) {
      const plan = new KernelPlan(this.#context, this.#row);
      addChecks(plan);
      addConditions(plan);
      this.#recordLayout = format.describe(plan);
      this.#copiedEnd = 0;
      kernel.host = this.#host = new PlanHost(plan, this.#context);
    }
    return this.#host;
  }

  /** Copies the window into the kernel, unless it already has enough. Returns the address of the window's start. */
  #copyInput({ plan, bytes }: PlanHost, limit: number): Pointer {
    const { buffer, start, offset } = this.#context.window;
    const available = this.#copiedEnd - (offset + start);
    if (available !== limit - start && (available > limit - start || available < MAX_INPUT_BYTES / 2)) {
      let end = Math.min(limit, start + MAX_INPUT_BYTES);
      // The kernel must not mistake the first half of a CRLF for a whole line end.
      if (end < limit && buffer.bytes[end - 1] === Byte.Cr) end--;
      bytes[plan.input + buffer.bytes.copy(bytes, plan.input, start, end)] = 0;
      this.#copiedStart = offset + start;
      this.#copiedEnd = offset + end;
    }
    return plan.input + (offset + start - this.#copiedStart);
  }
}

/** Answers the kernel's questions with the readers and shapes that handle deferred records, so both paths agree. */
class PlanHost implements KernelHost, MemoryViews {
  readonly plan: KernelPlan;
  /** Views of the kernel's memory, which does not move once a plan is complete. */
  readonly bytes = Buffer.from(kernel.exports.memory.buffer);
  readonly view = new DataView(kernel.exports.memory.buffer);
  readonly words = new Int32Array(kernel.exports.memory.buffer);
  readonly #context: TextContext;

  constructor(plan: KernelPlan, context: TextContext) {
    this.plan = plan;
    this.#context = context;
  }

  convertValue(column: number, start: Pointer, end: Pointer, origin: Origin, into: Pointer): number {
    const text = this.bytes.toString("utf8", start, end);
    const repairs: Repair[] = [];
    const reader = this.plan.columns[column]!;
    const value = reader.evaluate(text, origin, repairs);
    if (value instanceof RecordError) return HostAnswer.Defer;
    if (typeof value === "symbol") {
      // The kernel has trimmed the text, and with its spaces it may have been a spreadsheet's zero.
      const mayBeZero = text !== "0" && reader.strip(`${text} `, origin) === "0";
      if (mayBeZero || reader.column.fromPath !== null) return HostAnswer.Defer;
      return value === DROPPED ? Filter.Drop : Filter.Only;
    }
    if (typeof value === "number") this.view.setFloat64(into, value, true);
    else if (typeof value === "bigint") {
      if (value < INT64_RANGE[0] || value > INT64_RANGE[1]) return HostAnswer.Defer;
      this.view.setBigInt64(into, value, true);
    } else if (value !== text) {
      const address = kernel.exports.reserve(Buffer.byteLength(value));
      if (address === 0) return HostAnswer.Defer;
      this.words.set([address, address + this.bytes.write(value, address)], into / 4);
    }
    return repairs.reduce(
      (bits: number, repair) => bits | repair,
      reader.marksDelete(value) ? HostAnswer.MarksDelete : 0,
    );
  }

  lookUpOffset(column: number, wallSeconds: number, name: Pointer, nameLength: number): number {
    const abbreviation = nameLength === 0 ? "" : this.bytes.toString("latin1", name, name + nameLength).toUpperCase();
    const offset = this.#localTimeOf(column).offsetAt(wallSeconds, abbreviation);
    return offset instanceof RecordError ? HostAnswer.NoOffset : offset;
  }

  isOffsetConstant(column: number, wallSeconds: number): boolean {
    return this.#localTimeOf(column).zone.hasOneOffsetAllDay(wallSeconds);
  }

  findChildShape(shapeId: number, start: Pointer, end: Pointer): number {
    const { contract, tally } = this.#context;
    const shape = this.plan.shapes[shapeId]!;
    const name = start === 0 ? String(end) : (JSON.parse(this.bytes.toString("utf8", start, end)) as string);
    const child = shape.children.get(name);
    child?.noteKey(tally);
    const keeps = contract.unknownFields === "keep";
    // `_extra` can hold neither of these names.
    if (keeps && ((child && name === REASONS_FIELD) || !name.isWellFormed())) return HostAnswer.Defer;
    if (child) return this.plan.shapePointers.get(child)!;
    if (!shape.noteUnreadKey(name, tally) || contract.unknownFields === "ignore") return 0;
    return keeps ? HostAnswer.Keep : HostAnswer.Defer;
  }

  /** Copies the batch that the kernel has staged into the tables, and its audit log into the audit. */
  storeBatch(audit: AuditWriter): void {
    const { tables, columns, capacity } = this.plan;
    const wasm = kernel.exports;
    for (const { table, pointer, staged } of tables) {
      const rows = wasm.rowsOf(pointer);
      const first = table.addRows(rows);
      for (const { buffer, at } of staged)
        storeBatch(buffer, first, rows, this, at, buffer.optional ? at + 8 * capacity : -1);
    }
    const count = wasm.auditLogLength();
    if (count === 0) return;
    // A reason is eight times the column's id, plus the position of the repair's or the filter's bit.
    const messageFor = (reason: number): AuditMessage => columns[reason >> 3]!.auditMessage(1 << (reason & 7));
    audit.addBatch(this, wasm.auditLog(), count, wasm.filtered() > 0, messageFor);
  }

  packTexts(
    cells: Pointer,
    nulls: Pointer,
    rows: number,
    firstId: number,
    maxLength: number,
  ): [Int32Array, Uint8Array] {
    const wasm = kernel.exports;
    const { buffer } = this.words;
    const taken = wasm.packTexts(cells, nulls, rows, firstId, maxLength);
    const size = this.words[wasm.packedIds() / 4 + taken]! - firstId;
    return [new Int32Array(buffer, wasm.packedIds(), taken), new Uint8Array(buffer, wasm.packedTexts(), size)];
  }

  #localTimeOf(column: number): LocalTime {
    return (this.plan.columns[column]!.converter as FormatsConverter).localTime!;
  }
}
