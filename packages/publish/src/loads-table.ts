/** The table of the current loads. It is written without DuckDB, so that a run with nothing to rewrite never loads that. */
import { open } from "node:fs/promises";
import { appendFileSync, writeSync } from "node:fs";
import type { Dataset } from "#dataset";
import type { Receipt } from "#ledger";
import type { IntegerColumn } from "#parquet";
import { WRITER } from "#runner";
import type { Part, Run } from "./contents.ts";
import type { LoadRecords } from "./load-files.ts";
import { LOADS_COLUMNS } from "./targets.ts";
import type { Workspace } from "./workspace.ts";

type Cell = string | number | bigint | boolean | undefined;

const ROW_GROUP_ROWS = 50_000;

/** Writes the entries of some loads as one file, or none if there are no loads. */
export async function writeLoadEntries(
  workspace: Workspace,
  loads: AsyncIterable<LoadRecords>,
  countDeliveries: (id: number) => number,
): Promise<Part[]> {
  const { createColumn, TableWriter, TextColumn } = await import("#parquet");
  const { dataset } = workspace;
  const path = workspace.newPath();
  const runs: Run[] = [];
  await using file = await open(path, "w");
  const columns = LOADS_COLUMNS.map(({ name, type }) => createColumn(name, type, true));
  const writer = new TableWriter(columns, {
    compression: dataset.compression,
    createdBy: WRITER,
    sink: {
      append: (bytes) => appendFileSync(file.fd, bytes),
      overwrite: (position, bytes) => writeSync(file.fd, bytes, 0, bytes.length, position),
    },
  });
  for await (const load of loads) {
    const entries = entriesOf(dataset, load, countDeliveries(load.id));
    for (const entry of entries) {
      const row = writer.rows++;
      writer.reserve(row);
      for (const column of columns) {
        const cell = entry[column.name];
        if (cell === undefined) column.setNull(row);
        else if (column instanceof TextColumn) column.set(row, column.internString(cell as string));
        else (column as IntegerColumn).setBig(row, BigInt(cell));
      }
    }
    runs.push([load.id, entries.length]);
    if (writer.rows >= ROW_GROUP_ROWS) writer.flush();
  }
  writer.close();
  return runs.length === 0 ? [] : [await workspace.describe(path, runs)];
}

/** One entry for each file of a load, however many duplicates it has, so that a join on its hash repeats no row. */
function entriesOf(dataset: Dataset, { receipt, manifest }: LoadRecords, deliveries: number): Record<string, Cell>[] {
  const { load, version, revision, completed_at, complete, counts } = manifest;
  const microseconds = (ms: number): bigint => BigInt(Math.trunc(ms)) * 1000n;
  const captures = JSON.stringify(manifest.captures);
  const common = { dataset: dataset.name, load, version, revision, deliveries, captures, complete };
  const { files } = receipt.source;
  return distinctSources(receipt).map(({ url, sha256, member, table }, index) => {
    // A batch in a zip and the same batch in loose files may be duplicates of each other.
    const { key, modifiedAt, ...file } = (table ? files.find((one) => one.table === table) : files[index]) ?? files[0]!;
    const inZip = member !== undefined && file.table === undefined && receipt.manifest.sources.length > 1;
    const source = (receipt.outcome === "loaded" ? url : dataset.input.url(key)) + (inZip ? `/${member}` : "");
    const times = { modified_at: microseconds(modifiedAt), loaded_at: microseconds(Date.parse(completed_at)) };
    // A batch's counts are sums over its files, so only its first entry has them and the column can be summed.
    return { ...common, source, key, source_file_sha256: sha256, ...times, ...(index === 0 && counts) };
  });
}

/** The files that have an entry. Of a zip's members with the same bytes, only the first does. */
export function distinctSources({ manifest: { sources, zip } }: Receipt): Receipt["manifest"]["sources"] {
  return zip ? Array.from(Map.groupBy(sources, ({ sha256 }) => sha256).values(), ([first]) => first!) : sources;
}
