import { once } from "node:events";
import type { Command } from "commander";
import { noteSnapshotCaveats, openSelectedDatasets } from "../context.ts";
import { addDatasetCommand, type ConfigFlags } from "../options.ts";
import { stopSignal } from "../process.ts";
import { escapeControls } from "../terminal/text.ts";

const WRITE_CHARACTERS = 64 * 1024;

export function filesCommand(program: Command): void {
  addDatasetCommand(program, "files", ["files orders", "files shop.order_items --json"])
    .description("print the current Parquet files of a table")
    .argument("<table>", "a table, or dataset.table")
    .action(action);
}

async function action(name: string, flags: ConfigFlags): Promise<void> {
  const signal = stopSignal();
  const [datasets, { listTableFiles }] = await Promise.all([openSelectedDatasets(flags), import("#ops/query")]);
  const table = await listTableFiles(datasets, name, { signal });
  noteSnapshotCaveats(table);
  let text = "";
  for (const file of table.files) {
    text += `${escapeControls(flags.json ? JSON.stringify(file) : file.url)}\n`;
    if (text.length < WRITE_CHARACTERS) continue;
    if (!process.stdout.write(text)) await once(process.stdout, "drain", { signal });
    text = "";
  }
  process.stdout.write(text);
}
