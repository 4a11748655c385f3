// A data file's statistics, as the JSON of its `add` action. No number in them ever passes through a float.
import type { Abortable } from "#store";
import { columnBounds } from "./bounds.ts";
import { type ParquetSource, readFooter } from "./footer.ts";
import type { DataFile, TableDefinition } from "./state.ts";

export interface FileStats {
  readonly rows: number;
  /** What is known of each column. A column that the file lacks has no entry. */
  readonly columns: ReadonlyMap<string, ColumnBounds>;
}

/** No value lies outside `min` and `max`, though none need equal them. Both are text that DuckDB can cast to the type. */
export interface ColumnBounds {
  readonly min: string | undefined;
  readonly max: string | undefined;
  readonly nulls: number | undefined;
}

interface StatsJson {
  numRecords: string;
  minValues: Record<string, string>;
  maxValues: Record<string, string>;
  nullCount: Record<string, string>;
}

/** Reads the `stats` of a file that Headrace or DuckDB wrote, from its footer. Partition columns have none. */
export async function readStats(
  source: ParquetSource,
  { columns, partitionBy }: Pick<TableDefinition, "columns" | "partitionBy">,
  options: Abortable = {},
): Promise<string> {
  const footer = await readFooter(source, options);
  const [mins, maxes, nullCounts]: [string[], string[], string[]] = [[], [], []];
  for (const { name, type } of columns) {
    if (partitionBy.includes(name)) continue;
    const member = (value: string | number): string => `${JSON.stringify(name)}:${value}`;
    if (!footer.columns.has(name)) continue;
    // The copy decodes the chunks once.
    const column = { ...footer.columns.get(name)! };
    const nulls = column.chunks.reduce((sum, chunk) => sum + (chunk.nulls ?? NaN), 0);
    if (!Number.isNaN(nulls)) nullCounts.push(member(nulls));
    const bounds = columnBounds(type, column);
    if (!bounds) continue;
    mins.push(member(bounds[0]));
    maxes.push(member(bounds[1]));
  }
  const values = `"minValues":{${mins.join()}},"maxValues":{${maxes.join()}},"nullCount":{${nullCounts.join()}}`;
  return `{"numRecords":${footer.rows},${values}}`;
}

/** Reads a live file's statistics back. A partition column has its one value as both bounds. */
export function parseStats({ stats, partitionValues }: Pick<DataFile, "stats" | "partitionValues">): FileStats {
  const numbersAsText = (_key: string, value: unknown, context?: { source?: string }): unknown =>
    typeof value === "number" ? context!.source : value;
  const { numRecords, minValues, maxValues, nullCount } = JSON.parse(stats, numbersAsText) as StatsJson;
  const rows = Number(numRecords);
  const own = (values: Record<string, string>, name: string): string | undefined =>
    Object.hasOwn(values, name) ? values[name] : undefined;

  const columns = new Map<string, ColumnBounds>();
  for (const name of Object.keys({ ...nullCount, ...minValues })) {
    const nulls = own(nullCount, name);
    const bounds = { min: own(minValues, name), max: own(maxValues, name) };
    columns.set(name, { ...bounds, nulls: nulls === undefined ? undefined : Number(nulls) });
  }
  for (const [name, value] of Object.entries(partitionValues)) {
    columns.set(name, { min: value ?? undefined, max: value ?? undefined, nulls: value === null ? rows : 0 });
  }
  return { rows, columns };
}
