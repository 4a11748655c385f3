// Reads back the Parquet files that a check's conversion left in scratch: the tables, and the audit.
import { Decimal } from "decimal.js";
import { asyncBufferFromFile, type SchemaElement } from "hyparquet";
import type { Column } from "#contract";
import type { Accepted, FileLayout, ProblemKind, RecordProblem, WrittenFile, WrittenTable } from "#convert";
import { AuditReader, type AuditRow, openParquet, type StoredValue } from "#convert/rejects";

/** A table's first rows, as a load would publish them, without the two lineage columns. */
export interface Preview {
  readonly table: string;
  readonly rows: number;
  /** Each value is exact, but a very long text is cut short with `…`. */
  readonly columns: readonly { readonly name: string; readonly type: string; readonly values: (string | null)[] }[];
  readonly totals: Readonly<Record<string, string>>;
}

/** A record or a line that did not load. If it is not bad, its one "problem" says why it was left out. */
export interface AuditedRecord {
  readonly outcome: AuditRow["outcome"];
  /** Where it starts in its file. Unlike its number, this is the same under any contract. */
  readonly byte: number;
  readonly problems: RecordProblem[];
}

type StoredAuditRow = ProblemKind & Record<"record" | "line" | "byte", bigint> & Record<"value" | "raw", string | null>;

const LINEAGE_COLUMNS = 2;
const MAX_PREVIEW_LENGTH = 10_000;
const MICROS_PER_SECOND = 1_000_000n;
const AUDIT_COLUMNS = ["record", "line", "byte", "table", "column", "code", "message", "value", "raw"];
const LOGICAL_TYPES: Partial<Record<Column["type"], SchemaElement["converted_type"]>> = {
  decimal: "DECIMAL",
  date: "DATE",
  timestamp: "TIMESTAMP_MICROS",
};

export async function readPreview(table: string, written: WrittenTable, maxRows: number): Promise<Preview> {
  const { path, rows, totals } = written;
  const parquet = await openParquet(await asyncBufferFromFile(path));
  const shownRows = Math.min(rows, maxRows);
  const columns = [];
  // The columns are read in turn, so that only one is decoded in memory at a time.
  for (const element of parquet.metadata.schema.slice(1 + LINEAGE_COLUMNS)) {
    const stored = shownRows > 0 ? await parquet.read(element.name, 0, shownRows, MAX_PREVIEW_LENGTH) : [];
    columns.push({
      name: element.name,
      type: typeName(element),
      values: stored.map((one) => formatValue(element, one)),
    });
  }
  return { table, rows, columns, totals };
}

/** Yields each record or line that did not load, in source order. Memory holds one row group. */
export async function* readAudit(
  { audit, problemKinds }: Accepted,
  signal: AbortSignal,
): AsyncGenerator<AuditedRecord> {
  if (audit === null) return;
  const kindKey = ({ table, column, message }: ProblemKind): string => JSON.stringify([table, column, message]);
  const kinds = new Map(problemKinds.map((kind) => [kindKey(kind), kind]));
  const parquet = await openParquet(await asyncBufferFromFile(audit.path));
  const reader = await openAuditReader(audit);
  let end = 0;
  for (const group of parquet.metadata.row_groups) {
    signal.throwIfAborted();
    const start = end;
    end += Number(group.num_rows);
    const outcomes = (await parquet.read("outcome", start, end)) as AuditRow["outcome"][];
    if (outcomes.every((outcome) => outcome === "repaired")) continue;
    const columns: StoredValue[][] = [];
    for (const name of AUDIT_COLUMNS) columns.push(await parquet.read(name, start, end));
    let record: AuditedRecord | undefined;
    for (const [index, outcome] of outcomes.entries()) {
      if (outcome === "repaired") continue;
      const stored = Object.fromEntries(AUDIT_COLUMNS.map((name, at) => [name, columns[at]![index]])) as StoredAuditRow;
      const { byte, raw, ...row } = { ...stored, record: Number(stored.record), line: Number(stored.line) };
      // A record's rows never span row groups, and only the first of them holds its text.
      if (raw !== null) {
        if (record) yield record;
        record = { outcome, byte: Number(byte), problems: [] };
      }
      const { problems } = record!;
      problems.push({
        ...row,
        ...reader.memberAt(start + index),
        ...kinds.get(kindKey(row)),
        raw: raw ?? problems[0]!.raw,
      });
    }
    if (record) yield record;
  }
}

export async function readLayouts({ audit }: Accepted): Promise<readonly FileLayout[]> {
  return audit === null ? [] : (await openAuditReader(audit)).files;
}

async function openAuditReader({ path, bytes }: WrittenFile): Promise<AuditReader> {
  const file = await asyncBufferFromFile(path);
  return AuditReader.open(bytes, async (start, end) => new Uint8Array(await file.slice(start, end)));
}

export interface TableReader {
  /** Passes each stored value of a column to `visit`. Memory holds one row group of it. */
  readonly scan: (column: string, visit: (stored: StoredValue, row: number) => void) => Promise<void>;
  /** Writes a stored value as exact text. */
  readonly format: (column: string, stored: StoredValue) => string | null;
  /** Reads one value, as exact text. */
  readonly value: (column: string, row: number) => Promise<string | null>;
}

export async function openTable({ path }: WrittenTable): Promise<TableReader> {
  const parquet = await openParquet(await asyncBufferFromFile(path));
  const elements = new Map(parquet.metadata.schema.slice(1).map((element) => [element.name, element]));
  const format: TableReader["format"] = (column, stored) => formatValue(elements.get(column)!, stored);
  return {
    format,
    value: async (column, row) => format(column, (await parquet.read(column, row, row + 1))[0] ?? null),
    async scan(column, visit) {
      let row = 0;
      for (const { num_rows } of parquet.metadata.row_groups)
        for (const stored of await parquet.read(column, row, row + Number(num_rows))) visit(stored, row++);
    },
  };
}

/** Writes a converter's value as a preview would show it. */
export function formatConverted({ type, scale }: Column, value: string | number | bigint): string {
  const logical = LOGICAL_TYPES[type];
  return formatValue(
    { ...(logical && { converted_type: logical }), scale },
    type === "boolean" ? Boolean(value) : value,
  )!;
}

function typeName({ type, converted_type: logical, precision, scale = 0 }: SchemaElement): string {
  if (logical === "DECIMAL") return `decimal(${precision},${scale})`;
  return logical === "UTF8" ? "string" : (logical ?? type)!.toLowerCase().replace("_micros", "");
}

function formatValue(element: Pick<SchemaElement, "converted_type" | "scale">, stored: StoredValue): string | null {
  if (stored === null) return null;
  const { converted_type: logical, scale = 0 } = element;
  if (logical === "DATE") return new Date(Number(stored) * 86_400_000).toISOString().split("T")[0]!;
  if (logical === "TIMESTAMP_MICROS") return formatTimestamp(stored as bigint);
  return logical === "DECIMAL" ? new Decimal(`${stored}e-${scale}`).toFixed(scale) : String(stored);
}

function formatTimestamp(micros: bigint): string {
  const fraction = ((micros % MICROS_PER_SECOND) + MICROS_PER_SECOND) % MICROS_PER_SECOND;
  const second = new Date(Number((micros - fraction) / 1000n)).toISOString().slice(0, -".000Z".length);
  const digits = String(fraction)
    .padStart(6, "0")
    .replace(/(?:000)+$/, "");
  return `${second}${digits && `.${digits}`}Z`;
}
