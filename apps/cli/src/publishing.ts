// Publishes the tables at the end of a command that may have changed what is current.
import { whyEnginesFail } from "#contract";
import type { Dataset } from "#dataset";
import type { PublishedTable } from "#publish";
import type { OutputFlags } from "./options.ts";
import { reportDatasetError, stopSignal } from "./process.ts";
import { note, openEventLog } from "./terminal/output.ts";
import { displayPath, formatTable, paint } from "./terminal/text.ts";

/**
 * A dataset that fails is reported, and the others go on. Unless publishing `isRequired`, it is no failure that these
 * credentials may not write the tables, or that this installation lacks DuckDB, since a publisher has both.
 */
export async function publishTables(
  datasets: readonly Dataset[],
  flags: OutputFlags,
  { isRequired = false } = {},
): Promise<PublishedTable[]> {
  const chosen = [...new Set(datasets)].filter(({ settings }) => settings.publish);
  if (chosen.length === 0) return [];
  const [{ Publisher }, { failureOf }] = await Promise.all([import("#publish"), import("#runner")]);
  const options = { signal: stopSignal(), emit: await openEventLog(flags), asLastUpdated: true };
  const tables: PublishedTable[] = [];
  for (const dataset of chosen) {
    const caveat = whyEnginesFail(dataset.contract);
    if (caveat) note(caveat);
    try {
      tables.push(...(await new Publisher(dataset).publish(options)));
    } catch (error) {
      options.signal.throwIfAborted();
      const { code, message } = failureOf(error);
      if ((code === "store_denied" || code === "duckdb_missing") && !isRequired) {
        note(`${dataset.name}: its tables are left to "headrace publish". ${message}`);
      } else reportDatasetError(dataset.name, new Error(`Its tables are not up to date. ${message}`));
    }
  }
  return tables;
}

export function formatTables(tables: readonly PublishedTable[]): string {
  const rows = tables.map(({ dataset, table, rows, url }) => [
    `${dataset}.${table}`,
    rows,
    paint("cyan", displayPath(url)),
  ]);
  return formatTable(["Delta tables", "rows", ""], rows);
}
