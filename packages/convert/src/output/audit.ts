import { IntegerColumn, type MemoryViews, storeBatch, TextColumn } from "#parquet";
import { AuditLog } from "../../kernel/codes.ts";
import type { ByteBuffer } from "../bytes.ts";
import type { WrittenFile } from "../conversion.ts";
import type { RecordCode, RecordProblem } from "../errors.ts";
import { ParquetFile, type WriteOptions } from "./parquet-file.ts";

export type AuditOutcome = "quarantined" | "repaired" | "duplicate" | "filtered" | "skipped";

/** One reason why a record does not load. */
export interface AuditReason
  extends Pick<RecordProblem, "table" | "column" | "message" | "value" | "field" | "option"> {
  readonly code: RecordCode | "drop" | "only";
}

/** The texts of an audit row, without its position and data. A frequent one is reused, and caches its ids. */
export class AuditMessage {
  readonly texts: readonly (string | null)[];
  ids: number[] = [];
  /** The row group in whose text columns `ids` are valid. */
  rowGroup = -1;

  constructor(outcome: AuditOutcome, table: string, column: string | null, code: string, message: string) {
    this.texts = [outcome, table, column, code, message];
  }
}

const text = (name: string, optional = false): TextColumn => new TextColumn(name, { kind: "string" }, optional);
const integer = (name: string, optional = false): IntegerColumn => new IntegerColumn(name, { kind: "int64" }, optional);

/** Streams the audit file to scratch. Like its table rows, a record's audit rows count only once they are committed. */
export class AuditWriter {
  readonly file: ParquetFile;
  readonly #record = integer("record", true);
  readonly #line = integer("line");
  readonly #byte = integer("byte");
  readonly #value = text("value", true);
  readonly #raw = text("raw", true);
  /** These are in the order of `AuditMessage.texts`. */
  readonly #messageColumns = [text("outcome"), text("table"), text("column", true), text("code"), text("message")];
  #nextRow = 0;
  #rowGroup = 0;

  constructor(path: string, options: WriteOptions) {
    this.#value.heterogeneous = this.#raw.heterogeneous = true;
    const [outcome, ...rest] = this.#messageColumns;
    const columns = [outcome!, this.#record, this.#line, this.#byte, ...rest, this.#value, this.#raw];
    this.file = new ParquetFile(path, columns, options);
  }

  /** The columns that a segment numbers from 1. */
  get numberColumns(): IntegerColumn[] {
    return [this.#record, this.#line];
  }

  /** Adds a row, whose value and raw text are null until set. `record` is 0 for a line that is not a record. */
  add(message: AuditMessage, record: number, line: number, byte: number): void {
    const row = this.#nextRow++;
    this.file.writer.reserve(row);
    const ids = this.#intern(message);
    for (let i = 0; i < ids.length; i++) {
      const id = ids[i]!;
      if (id < 0) this.#messageColumns[i]!.setNull(row);
      else this.#messageColumns[i]!.set(row, id);
    }
    if (record === 0) this.#record.setNull(row);
    else this.#record.set(row, record);
    this.#line.set(row, line);
    this.#byte.set(row, byte);
    this.#value.setNull(row);
    this.#raw.setNull(row);
  }

  setValue(value: string): void {
    this.#value.set(this.#nextRow - 1, this.#value.internString(value));
  }

  setRaw(buffer: ByteBuffer, start: number, end: number): void {
    this.#raw.set(this.#nextRow - 1, this.#raw.intern(buffer.view, start, end));
  }

  /** Adds the `count` rows of the kernel's audit log, which lies at `log`. Only those of filtered records have a raw text. */
  addBatch(
    memory: MemoryViews,
    log: number,
    count: number,
    hasRaw: boolean,
    messageFor: (id: number) => AuditMessage,
  ): void {
    const [first, end] = [this.#nextRow, this.#nextRow + count];
    const address = (column: AuditLog): number => log + 8 * AuditLog.Capacity * column;
    this.#nextRow = end;
    this.file.writer.reserve(end - 1);
    storeBatch(this.#record, first, count, memory, address(AuditLog.Record), -1);
    storeBatch(this.#line, first, count, memory, address(AuditLog.Line), -1);
    storeBatch(this.#byte, first, count, memory, address(AuditLog.Byte), -1);
    storeBatch(this.#value, first, count, memory, address(AuditLog.Value), -1);
    if (hasRaw) storeBatch(this.#raw, first, count, memory, address(AuditLog.Raw), address(AuditLog.RawNulls));
    else this.#raw.nulls.fill(1, first, end);

    const messageCells = new Int32Array(memory.words.buffer, address(AuditLog.Reason), 2 * count);
    const used = distinctIds(messageCells).map((id) => ({ id, ids: this.#intern(messageFor(id)) }));
    const entryIds = new Int32Array(1 + used.reduce((max, { id }) => Math.max(max, id), 0));
    for (const [column, { ids, nulls }] of this.#messageColumns.entries()) {
      for (const message of used) entryIds[message.id] = message.ids[column]!;
      nulls.fill(0, first, end);
      const firstId = used[0]!.ids[column]!;
      if (used.every((message) => message.ids[column] === firstId)) ids.fill(firstId, first, end);
      else translateIds(messageCells, entryIds, ids.subarray(first, end));
      // A repair to a whole row has no column.
      if (used.some((message) => message.ids[column]! < 0))
        for (let row = first; row < end; row++) nulls[row] = Number(ids[row]! < 0);
    }
  }

  /** Returns the number of rows that it committed. */
  commit(): number {
    const added = this.#nextRow - this.file.writer.rows;
    this.file.writer.rows = this.#nextRow;
    return added;
  }

  rollBack(): void {
    this.#nextRow = this.file.writer.rows;
  }

  flush(): void {
    this.file.writer.flush();
    this.#nextRow = 0;
    this.#rowGroup++;
  }

  finish(metadata: Record<string, string>): WrittenFile | null {
    const rows = this.file.writer.totalRows;
    return rows === 0 ? null : this.file.finish(rows, { metadata });
  }

  /** Returns the ids of the message's texts in the current row group's columns, with -1 for null. */
  #intern(message: AuditMessage): number[] {
    if (message.rowGroup === this.#rowGroup) return message.ids;
    message.ids = message.texts.map((text, i) => (text === null ? -1 : this.#messageColumns[i]!.internString(text)));
    message.rowGroup = this.#rowGroup;
    return message.ids;
  }
}

/** Each cell is two words, of which the first is a small id. Returns the distinct ids, in order of first appearance. */
function distinctIds(cells: Int32Array): number[] {
  const found: number[] = [];
  let seen = new Uint8Array(64);
  for (let at = 0; at < cells.length; at += 2) {
    const id = cells[at]!;
    if (id < seen.length && seen[id] === 1) continue;
    found.push(id);
    if (id >= seen.length) {
      seen = new Uint8Array(2 * id);
      for (const earlier of found) seen[earlier] = 1;
    }
    seen[id] = 1;
  }
  return found;
}

function translateIds(cells: Int32Array, translation: Int32Array, into: Int32Array): void {
  for (let row = 0; row < into.length; row++) into[row] = translation[cells[2 * row]!]!;
}
