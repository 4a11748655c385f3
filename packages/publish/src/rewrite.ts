/** Writes a table's data files with DuckDB. Every file that it writes has one partition, and knows its runs of loads. */
import { type Partition, RECORD_COLUMN } from "#contract";
import { LoadError } from "#runner";
import { countRows, type Part, type Run } from "./contents.ts";
import { toPartitionValue } from "./delta/index.ts";
import { escapeGlob, literal, quoted, readParquet, selectLists, sqlType } from "./duckdb.ts";
import { cutRuns, type FileLimits } from "./file-sizes.ts";
import type { Target } from "./targets.ts";
import type { Workspace } from "./workspace.ts";

/** The column that holds each row's load id while it is rewritten. No contract can name a column so. */
export const LOAD_COLUMN = '"_headrace\nload"';

export const MAX_PARTITIONS_PER_LOAD = 2000;
/** A row group is held in memory until it is written. */
const ROW_GROUP = { bytes: 16 * 2 ** 20, minRows: 2048, maxRows: 122_880 };
const CODECS = { zstd: "zstd", snappy: "snappy", gzip: "gzip", none: "uncompressed" };

export class Rewriter {
  readonly workspace: Workspace;
  readonly limits: FileLimits;
  readonly #target: Target;
  readonly #columns: string;

  constructor(workspace: Workspace, target: Target, { isMerged }: { readonly isMerged: boolean }) {
    this.workspace = workspace;
    // A merge rewrites each file that holds a changed key, so its files are smaller.
    this.limits = { bytes: 128 * 2 ** 20, rows: isMerged ? 1_000_000 : 5_000_000 };
    this.#target = target;
    this.#columns = target.definition.columns.map(({ name }) => quoted(name)).join(", ");
  }

  /**
   * A query for the rows of one group of files, in their order, with the table's columns and `LOAD_COLUMN`. It reads the
   * files of loads and those of the table alike.
   */
  async select(parts: readonly Part[]): Promise<string> {
    const files = readParquet(await this.workspace.fetch(parts));
    const runs = parts.flatMap((part) => part.runs);
    const lists = selectLists({ id: runs.map(([id]) => id), n: runs.map(([, rows]) => rows) });
    const ids = `SELECT unnest(list_resize([id::integer], n, id::integer)) AS ${LOAD_COLUMN} FROM (${lists})`;
    const stored =
      runs.length === 1
        ? `SELECT *, ${runs[0]![0]} AS ${LOAD_COLUMN} FROM ${files}`
        : `FROM ${files} POSITIONAL JOIN (${ids})`;
    return this.project(stored);
  }

  /** Gives the table's columns to a query that has `LOAD_COLUMN`, and the columns of any revision's loads. */
  project(stored: string): string {
    const { definition, table } = this.#target;
    const nulls = definition.columns.map(({ name, type }) => `NULL::${sqlType(type)} AS ${quoted(name)}`);
    const columns = definition.columns.map(({ name, type }) => {
      const partition = table?.partitionBy.find((each) => each.name === name);
      return partition ? `${partitionSql(partition, type.kind)} AS ${quoted(name)}` : quoted(name);
    });
    return `SELECT ${columns.join(", ")}, ${LOAD_COLUMN} FROM (SELECT ${nulls.join(", ")} WHERE false UNION ALL BY NAME ${stored})`;
  }

  /** Joins one group of files of one partition into a file, without the loads that `keeps` refuses. Nothing is sorted. */
  async concatenate(parts: readonly Part[], keeps: (loadId: number) => boolean = () => true): Promise<Part[]> {
    const runs = parts.flatMap((part) => part.runs).filter(([id]) => keeps(id));
    if (runs.length === 0) return [];
    const marked = parts.map((part) => ({
      ...part,
      runs: part.runs.map(([id, rows]): Run => [keeps(id) ? id : 0, rows]),
    }));
    const rows = `FROM (${await this.select(marked)}) WHERE ${LOAD_COLUMN} > 0`;
    const written = await this.#write(rows, runs, parts[0]!.partitionValues, await this.#measure(parts));
    await this.workspace.release(parts);
    return [written];
  }

  /**
   * Counts the rows of a query by partition and load, in the order in which `split` writes them. Each partition of a load
   * is a file, so if a load has too many, this throws what `refuse` gives, before any of them leaves DuckDB.
   */
  async count(rows: string, refuse?: (loadId: number) => Error): Promise<RowCounts> {
    const { workspace } = this;
    const { partitionBy, columns } = this.#target.definition;
    const keys = partitionBy.map((_, index) => `p${index}`);
    const named = partitionBy.map((name, index) => `${quoted(name)} AS ${keys[index]}, `).join("");
    const counts = `SELECT *, count(*) AS n FROM (SELECT ${named}${LOAD_COLUMN} AS id FROM (${rows})) GROUP BY ALL`;
    if (keys.length === 0) {
      const runs = await workspace.query<Run>(`SELECT id::integer, n::double FROM (${counts}) ORDER BY id`);
      return runs.length === 0 ? [] : [{ partitionValues: {}, runs }];
    }

    const [excess] = await workspace.query<[number]>(
      `CREATE OR REPLACE TEMP TABLE counts AS ${counts}; ` +
        `SELECT id::integer FROM counts GROUP BY id HAVING count(*) > ${MAX_PARTITIONS_PER_LOAD} ORDER BY id LIMIT 1`,
    );
    if (excess && refuse) throw refuse(excess[0]);
    // The values come as JSON, because DuckDB's client drops a byte order mark from the start of a text.
    const partitions = await workspace.query<[string, string]>(
      `SELECT to_json([${keys.map((key) => `${key}::varchar`).join(", ")}]), '[' || string_agg('[' || id || ',' || n || ']') || ']' ` +
        `FROM counts GROUP BY ${keys.join(", ")} ORDER BY ${keys.join(", ")}`,
    );
    const types = partitionBy.map((name) => columns.find((column) => column.name === name)!.type);
    return partitions.map(([values, runs]) => {
      const texts = (JSON.parse(values) as (string | null)[]).map((text, at) => toPartitionValue(types[at]!, text));
      return {
        partitionValues: Object.fromEntries(partitionBy.map((name, at) => [name, texts[at] ?? null])),
        runs: (JSON.parse(runs) as Run[]).sort(([a], [b]) => a - b),
      };
    });
  }

  /** Writes the rows of any query, which reads `sources`, as the files that their partitions and their size demand. */
  async split(rows: string, counts: RowCounts, sources: readonly Part[]): Promise<Part[]> {
    const density = await this.#measure(sources);
    const maxRows = Math.min(this.limits.rows, Math.ceil(this.limits.bytes / density.storedBytes));
    const files = counts.flatMap(({ partitionValues, runs }) =>
      cutRuns(runs, maxRows).map((own) => ({ partitionValues, runs: own })),
    );
    const order = [...this.#target.definition.partitionBy.map(quoted), LOAD_COLUMN, RECORD_COLUMN].join(", ");
    const sorted = counts.length > 1 || counts[0]?.runs.length !== 1 ? `FROM (${rows}) ORDER BY ${order}` : rows;
    if (files.length < 2)
      return Promise.all(files.map((file) => this.#write(sorted, file.runs, file.partitionValues, density)));

    // The staged columns go by position, since one of the table's may be called `rowid`.
    const names = this.#target.definition.columns.map(({ name }, index) => [quoted(name), `c${index}`] as const);
    const staged = names.map(([name, alias]) => `${name} AS ${alias}`).join(", ");
    await this.workspace.query(`CREATE OR REPLACE TEMP TABLE staged AS SELECT ${staged} FROM (${sorted})`);
    const restored = names.map(([name, alias]) => `${alias} AS ${name}`).join(", ");
    const written: Part[] = [];
    let first = 0;
    for (const { runs, partitionValues } of files) {
      const range = `rowid >= ${first} AND rowid < ${(first += countRows(runs))}`;
      written.push(await this.#write(`SELECT ${restored} FROM staged WHERE ${range}`, runs, partitionValues, density));
    }
    await this.workspace.query("DROP TABLE staged");
    return written;
  }

  async #write(
    rows: string,
    runs: readonly Run[],
    partitionValues: Part["partitionValues"],
    density: Density,
  ): Promise<Part> {
    const { workspace } = this;
    const path = workspace.newPath();
    const groupRows = Math.max(
      ROW_GROUP.minRows,
      Math.min(ROW_GROUP.maxRows, Math.floor(ROW_GROUP.bytes / density.rawBytes)),
    );
    const options = `FORMAT parquet, COMPRESSION ${CODECS[workspace.dataset.compression]}, ROW_GROUP_SIZE ${groupRows}`;
    const [[count]] = (await workspace.query(
      `COPY (SELECT ${this.#columns} FROM (${rows})) TO ${literal(path)} (${options})`,
    )) as [[bigint]];
    if (Number(count) !== countRows(runs)) {
      const message = `A file of ${this.#target.name} got ${count} rows where ${countRows(runs)} were counted.`;
      throw new LoadError({ kind: "infrastructure", code: "rewrite_failed", message });
    }
    return workspace.describe(path, runs, partitionValues);
  }

  /** Small files are mostly footer and say little, so only the largest is measured. */
  async #measure(parts: readonly Part[]): Promise<Density> {
    const largest = parts.reduce<Part | undefined>((a, b) => (a && a.size >= b.size ? a : b), undefined);
    if (!largest) return { storedBytes: 1, rawBytes: 1 };
    const [path] = await this.workspace.fetch([largest]);
    const sums = "sum(total_compressed_size)::double, sum(total_uncompressed_size)::double";
    const [[stored, raw]] = (await this.workspace.query(
      `SELECT ${sums} FROM parquet_metadata(${literal(escapeGlob(path!))})`,
    )) as [[number, number]];
    return { storedBytes: stored / countRows(largest.runs), rawBytes: raw / countRows(largest.runs) };
  }
}

/** For each partition, its rows by load. */
export type RowCounts = readonly Pick<Part, "partitionValues" | "runs">[];

/** The bytes of an average row, with and without compression. */
interface Density {
  readonly storedBytes: number;
  readonly rawBytes: number;
}

/** Delta cannot tell an empty partition value from null, so the file holds null too. */
function partitionSql({ source, unit, timezone }: Partition, kind: string): string {
  if (unit === null) return kind === "string" ? `nullif(${quoted(source)}, '')` : quoted(source);
  const local =
    timezone === null || timezone === "UTC" ? quoted(source) : `timezone(${literal(timezone)}, ${quoted(source)})`;
  // Vendors write the calendar's first or last instant for "no time", and a zone can move that to a day that has no text.
  const day = `least(greatest(${local}::timestamp::date, DATE '0001-01-01'), DATE '9999-12-31')`;
  return `CASE WHEN ${quoted(source)} IS NOT NULL THEN date_trunc('${unit}', ${day})::date END`;
}
