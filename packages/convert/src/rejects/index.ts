// Reads an audit back, and writes its bad records. As a separate entry point, it spares conversion a Parquet reader.
import { type AsyncBuffer, type FileMetaData, parquetMetadataAsync, parquetReadObjects } from "hyparquet";
import { type Contract, isBatched } from "#contract";
import {
  type AuditedMember,
  type FileLayout,
  FIXED_LOAD_KEY,
  type FormatLayout,
  LAYOUTS_KEY,
  MEMBERS_KEY,
  type RangeReader,
} from "../conversion.ts";
import { rejectsEncoding } from "../formats/parquet/rejects-template.ts";
import { FORMATS } from "../formats/registry.ts";
import { isUnicode } from "../formats/xlsx/rejects-encoding.ts";
import { collectAll, HUGE_BYTES } from "../garbage.ts";
import { asyncBufferOf, compressors, readerOf, type StoredParquet } from "../input/stored-parquet.ts";
import type { AuditOutcome } from "../output/audit.ts";
import { createEncoder } from "./encoder.ts";
import { findMark, formatMark } from "./mark.ts";

export { quoteInPieces } from "./json-member.ts";
export { openParquet, type StoredValue } from "../input/stored-parquet.ts";

/** A quarantined record as it came, with everything that is wrong with it. */
export interface Reject {
  /** The table of the file that it came from. */
  readonly table: string;
  /** In a zip, the member that it came from. */
  readonly member?: string;
  readonly record: number;
  readonly line: number;
  readonly raw: string;
  readonly problems: Pick<AuditRow, "column" | "code" | "message">[];
}

export interface AuditRow {
  readonly outcome: AuditOutcome;
  /** Null for a line that is not a record. */
  readonly record: number | null;
  readonly member?: string;
  readonly line: number;
  readonly table: string;
  readonly column: string | null;
  readonly code: string;
  readonly message: string;
  readonly value: string | null;
  readonly raw: string | null;
}

const COLUMNS = ["outcome", "record", "line", "table", "column", "code", "message", "value", "raw"];
/** A spreadsheet cuts a cell short at 32,767 characters, which would lose the mark at its end. */
const MAX_REASONS_LENGTH = 30_000;

/** Reads an audit file, a row group at a time. */
export class AuditReader {
  readonly files: readonly FileLayout[];
  readonly length: number;
  /** If the source is a file of fixed rejects, the load that it belongs to. */
  readonly fixedLoad: string | undefined;
  readonly #members: readonly AuditedMember[];
  readonly #file: AsyncBuffer;
  readonly #metadata: FileMetaData;

  private constructor(file: AsyncBuffer, metadata: FileMetaData) {
    const footer = new Map(metadata.key_value_metadata!.map(({ key, value }) => [key, value]));
    this.files = JSON.parse(footer.get(LAYOUTS_KEY)!) as FileLayout[];
    this.fixedLoad = footer.get(FIXED_LOAD_KEY);
    this.#members = JSON.parse(footer.get(MEMBERS_KEY) ?? "[]") as AuditedMember[];
    this.length = Number(metadata.num_rows);
    this.#file = file;
    this.#metadata = metadata;
  }

  static async open(size: number, read: RangeReader["read"]): Promise<AuditReader> {
    const file = asyncBufferOf({ size, read });
    return new AuditReader(file, await parquetMetadataAsync(file));
  }

  async rows(rowStart: number, rowEnd: number): Promise<AuditRow[]> {
    if (rowStart >= this.length) return [];
    const source = { file: this.#file, metadata: this.#metadata, compressors, columns: COLUMNS };
    const rows = await parquetReadObjects({ ...source, rowStart, rowEnd: Math.min(rowEnd, this.length) });
    return rows.map((row, index) => {
      const numbers = { record: Number(row.record) || null, line: Number(row.line) };
      return { ...row, ...numbers, ...this.memberAt(rowStart + index) } as AuditRow;
    });
  }

  /** Names the member of a zip that a row is about. It gives an empty object for any other source. */
  memberAt(row: number): { member?: string } {
    let [low, high] = [0, this.#members.length - 1];
    while (low < high) {
      const middle = (low + high) >> 1;
      if (this.#members[middle]!.end > row) high = middle;
      else low = middle + 1;
    }
    return high < 0 ? {} : { member: this.#members[low]!.name };
  }

  /** Yields in source order. A record's rows never span row groups, and the first of them has the raw text. */
  async *rejects(): AsyncGenerator<Reject> {
    const parquet = readerOf(this.#file, this.#metadata);
    let end = 0;
    for (const { num_rows } of this.#metadata.row_groups) {
      const start = end;
      end += Number(num_rows);
      yield* this.#rejectsIn(parquet, start, end);
    }
  }

  /** A row group may have 400,000 rows, which take far less memory as columns than as objects. */
  async *#rejectsIn(parquet: StoredParquet, start: number, end: number): AsyncGenerator<Reject> {
    const read = <T = string>(column: string): Promise<T[]> => parquet.read(column, start, end) as Promise<T[]>;
    const outcomes = await read<AuditOutcome>("outcome");
    if (!outcomes.includes("quarantined")) return;
    const [records, lines] = [(await read<bigint>("record")).map(Number), (await read<bigint>("line")).map(Number)];
    const [tables, codes, messages] = [await read("table"), await read("code"), await read("message")];
    const [columns, raws] = [await read<string | null>("column"), await read<string | null>("raw")];
    for (let row = 0; (row = outcomes.indexOf("quarantined", row)) >= 0; ) {
      const table = this.files.find((file) => file.tables.includes(tables[row]!))!.tables[0]!;
      const place = { ...this.memberAt(start + row), record: records[row]!, line: lines[row]! };
      const reject: Reject = { table, ...place, raw: raws[row]!, problems: [] };
      do reject.problems.push({ column: columns[row]!, code: codes[row]!, message: messages[row]! });
      while (outcomes[++row] === "quarantined" && raws[row] === null);
      yield reject;
    }
  }
}

/**
 * Writes records in the format, dialect and encoding of their source file, so the same contract loads them. Each is
 * marked as a record of `load`. If that source `isFix`, a record's number is the one in the mark that it came with.
 */
export async function* writeRejects(
  rejects: AsyncIterable<Reject>,
  layout: FormatLayout,
  contract: Contract,
  { load, isFix }: { readonly load: string; readonly isFix: boolean },
): AsyncGenerator<Uint8Array> {
  const template = FORMATS[layout.format].rejectsTemplate(layout, contract);
  const outgrowsEncoding = "sheet" in layout && !isUnicode(contract.encoding);
  const encoding = layout.format === "parquet" || outgrowsEncoding ? rejectsEncoding(contract) : contract.encoding;
  const encode = createEncoder(encoding);
  let text = (encoding.startsWith("utf-16") || outgrowsEncoding ? "\uFEFF" : "") + template.start;
  let isFirst = true;

  /** It is a function of its own so that a huge record's text is garbage as soon as it has been written. */
  function* write({ table, member, record, raw, line, problems }: Reject): Generator<Uint8Array> {
    const reasons = new Set(
      problems.map(({ column, message }) => (column === null ? message : `${column}: ${message}`)),
    );
    // A member's name must not pass for a mark, nor break the line.
    const where = member === undefined ? "" : ` of ${member.replace(/[[\]\p{Cc}]/gu, "_")}`;
    const said = `Line ${line}${where}. ${[...reasons].join(" ")}`.slice(0, MAX_REASONS_LENGTH).toWellFormed();
    const original = isFix ? (findMark(template.reasonsIn(raw) ?? "")?.record ?? 0) : record;
    const mark = formatMark({ load, record: original, table: isBatched(contract) ? table : null });
    if (raw.length >= HUGE_BYTES) collectAll();
    const written = template.record(raw, `${said} ${mark}`, isFirst);
    isFirst = false;
    for (const piece of typeof written === "string" ? [written] : written) {
      text += piece;
      // Some encodings have modes, or join two characters, so a chunk must end in ASCII, as a whole record does.
      if (text.length < 65_536 || !(piece === written || piece.charCodeAt(piece.length - 1) < 0x80)) continue;
      if (text.length >= HUGE_BYTES) collectAll();
      yield encode(text);
      text = "";
    }
  }

  for await (const reject of rejects) for (const chunk of write(reject)) yield chunk;
  yield encode(text + template.end);
}
