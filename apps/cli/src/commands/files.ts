import type { Command } from "commander";
import { noteSnapshotCaveats, openSnapshots } from "../context.ts";
import { addDatasetCommand, type ConfigFlags } from "../options.ts";
import { stopSignal } from "../process.ts";
import { note, print, printJson } from "../terminal/output.ts";
import { displayPath, escapeControls, escapeLines, plural } from "../terminal/text.ts";

interface Flags extends ConfigFlags {
  publish?: boolean;
}

export function filesCommand(program: Command): void {
  addDatasetCommand(program, "files", ["files orders", "files shop.order_items --publish"])
    .description("print the current Parquet files of a table")
    .argument("<table>", "a table, or dataset.table")
    .option("--publish", "store the list for Athena, Trino and BigQuery, and print the table's DDL")
    .action(action);
}

async function action(name: string, flags: Flags): Promise<void> {
  const options = { signal: stopSignal() };
  const { publishFiles, tableFiles } = await import("#ops/query");
  const table = await tableFiles(await openSnapshots(flags, options), name, options);
  noteSnapshotCaveats(table.snapshot);
  if (!flags.publish) {
    for (const file of table.files) print(escapeControls(flags.json ? JSON.stringify(file) : file.url));
    return;
  }
  const published = await publishFiles(table, options);
  if (flags.json) return printJson(published);
  const { ddl, files, manifest } = published;
  const text = `-- Athena and Trino\n${ddl.athena}\n\n-- BigQuery: fill in the connection\n${ddl.bigquery}`;
  print(escapeLines(text));
  note(`Listed ${plural(files, "file")} in ${displayPath(manifest)}. Publish again whenever the loads change.`);
}
