import { type Command, Option } from "commander";
import { UsageError } from "#contract";
import { noteSnapshotCaveats, openSelectedDatasets } from "../context.ts";
import { addDatasetCommand, type ConfigFlags } from "../options.ts";
import { stopSignal } from "../process.ts";
import { note } from "../terminal/output.ts";

interface Flags extends ConfigFlags {
  csv?: boolean;
}

export function sqlCommand(program: Command): void {
  const examples = [
    'sql "SHOW TABLES"',
    'sql "SELECT region, sum(order_total) FROM orders GROUP BY ALL"',
    'sql "SELECT order_id, source FROM orders JOIN orders.loads USING (source_file_sha256)" --csv',
  ];
  addDatasetCommand(program, "sql", examples)
    .description("query the tables with DuckDB")
    .argument("<query>", "SQL over a view of each table, and the views loads and audit")
    .addOption(new Option("--csv", "print CSV that is safe to open in a spreadsheet").conflicts("json"))
    // A query may start with a `--` comment, which looks like a flag.
    .allowUnknownOption()
    .action(action);
}

async function action(sql: string, flags: Flags): Promise<void> {
  if (sql.replace(/^\s*--.*/gm, "").trim() === "")
    throw new UsageError('The query is empty. To see what there is: headrace sql "SHOW TABLES"');
  const options = { signal: stopSignal(), note };
  const [{ query, readSnapshots }, { printQueryResult }] = await Promise.all([
    import("#ops/query"),
    import("../terminal/query-result.ts"),
  ]);
  const snapshots = await readSnapshots(await openSelectedDatasets(flags), options);
  snapshots.forEach(noteSnapshotCaveats);
  const format = flags.json ? "json" : flags.csv ? "csv" : "table";
  await query(snapshots, sql, (result) => printQueryResult(result, format, options.signal), options);
}
