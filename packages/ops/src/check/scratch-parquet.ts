// Reads back the Parquet files that a check's conversion left in scratch: the tables' first rows, and the audit.
import { Decimal } from "decimal.js";
import { asyncBufferFromFile, type SchemaElement } from "hyparquet";
import type { Accepted, ProblemKind, WrittenTable } from "#convert";
import { AuditReader, openParquet, type StoredValue } from "#convert/rejects";
import type { CauseGrouper } from "./causes.ts";

/** A table's first rows, as a load would publish them, without the two lineage columns. */
export interface Preview {
  readonly table: string;
  readonly rows: number;
  /** Each value is exact. */
  readonly columns: readonly { readonly name: string; readonly type: string; readonly values: (string | null)[] }[];
  readonly totals: Readonly<Record<string, string>>;
}

type StoredAuditRow = ProblemKind & { line: bigint; value: string | null; raw: string | null };

const LINEAGE_COLUMNS = 2;
const MICROS_PER_SECOND = 1_000_000n;
const AUDIT_COLUMNS = ["line", "table", "column", "code", "message", "value", "raw"];
/** Past this many, more problems are unlikely to show a new cause. */
const MAX_AUDITED_PROBLEMS = 200_000;

export async function readPreview(table: string, written: WrittenTable, maxRows: number): Promise<Preview> {
  const { path, rows, totals } = written;
  const parquet = await openParquet(await asyncBufferFromFile(path));
  const shownRows = Math.min(rows, maxRows);
  const columns = [];
  // The columns are read in turn, so that only one is decoded in memory at a time.
  for (const element of parquet.metadata.schema.slice(1 + LINEAGE_COLUMNS)) {
    const stored = shownRows > 0 ? await parquet.read(element.name, 0, shownRows) : [];
    columns.push({
      name: element.name,
      type: typeName(element),
      values: stored.map((one) => formatValue(element, one)),
    });
  }
  return { table, rows, columns, totals };
}

/** Gives `grouper` the problems of quarantined records, a row group at a time. Returns whether it gave them all. */
export async function readAuditedProblems(
  conversion: Accepted,
  grouper: CauseGrouper,
  signal: AbortSignal,
): Promise<boolean> {
  const { path, bytes } = conversion.audit!;
  const file = await asyncBufferFromFile(path);
  const { files } = await AuditReader.open(bytes, async (start, end) => new Uint8Array(await file.slice(start, end)));
  const kindKey = ({ table, column, message }: ProblemKind): string => JSON.stringify([table, column, message]);
  const kinds = new Map(conversion.problemKinds.map((kind) => [kindKey(kind), kind]));
  const parquet = await openParquet(file);
  let [end, problems, raw] = [0, 0, ""];
  for (const group of parquet.metadata.row_groups) {
    if (problems >= MAX_AUDITED_PROBLEMS) return false;
    signal.throwIfAborted();
    const start = end;
    end += Number(group.num_rows);
    const outcomes = await parquet.read("outcome", start, end);
    if (!outcomes.includes("quarantined")) continue;
    const columns = await Promise.all(AUDIT_COLUMNS.map((name) => parquet.read(name, start, end)));
    for (const [index, outcome] of outcomes.entries()) {
      if (outcome !== "quarantined") continue;
      const row = Object.fromEntries(AUDIT_COLUMNS.map((name, at) => [name, columns[at]![index]])) as StoredAuditRow;
      // Only the first audit row of a record holds its text.
      raw = row.raw ?? raw;
      grouper.add({ ...row, ...kinds.get(kindKey(row)), line: Number(row.line), raw }, files);
      problems++;
    }
  }
  return true;
}

function typeName({ type, converted_type: logical, precision, scale = 0 }: SchemaElement): string {
  if (logical === "DECIMAL") return `decimal(${precision},${scale})`;
  return logical === "UTF8" ? "string" : (logical ?? type)!.toLowerCase().replace("_micros", "");
}

function formatValue({ converted_type: logical, scale = 0 }: SchemaElement, stored: StoredValue): string | null {
  if (stored === null) return null;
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
