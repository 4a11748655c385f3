import type { Command } from "commander";
import { openSelectedDatasets } from "../context.ts";
import { addDatasetCommand, type ConfigFlags } from "../options.ts";
import { formatTables, publishTables } from "../publishing.ts";
import { note, print, printJson } from "../terminal/output.ts";

export function publishCommand(program: Command): void {
  addDatasetCommand(program, "publish", ["publish", "publish --dataset orders --json"])
    .description("bring the Delta tables up to date with the current loads")
    .action(action);
}

async function action(flags: ConfigFlags): Promise<void> {
  const datasets = await openSelectedDatasets(flags);
  const tables = await publishTables(datasets, flags, { isRequired: true });
  if (flags.json) return tables.forEach(printJson);
  if (tables.length > 0) print(formatTables(tables));
  for (const { name, settings } of datasets) {
    if (!settings.publish) note(`${name} has \`publish: false\`.`);
    else if (!process.exitCode && !tables.some(({ dataset }) => dataset === name))
      note(`${name} has never run, so it has no tables yet.`);
  }
}
