// Publishes the tables at the end of a command that may have changed what is current.
import type { Dataset } from "#dataset";
import type { PublishedTable } from "#publish";
import { callOptions } from "./context.ts";
import type { ConfigFlags } from "./options.ts";
import { openEventLog } from "./terminal/output.ts";
import { displayPath, formatTable, paint } from "./terminal/text.ts";

export async function publishTables(datasets: readonly Dataset[], flags: ConfigFlags): Promise<void> {
  const [ops, emit] = await Promise.all([import("#ops/publish"), openEventLog(flags)]);
  await ops.publishTables(datasets, callOptions(flags, emit));
}

export function formatTables(tables: readonly PublishedTable[]): string {
  const rows = tables.map(({ dataset, table, rows, url }) => [
    `${dataset}.${table}`,
    rows,
    paint("cyan", displayPath(url)),
  ]);
  return formatTable(["Delta tables", "rows", ""], rows);
}
