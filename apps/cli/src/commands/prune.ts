import type { Command } from "commander";
import { acrossDatasets, openSelectedDatasets } from "../context.ts";
import { addDatasetCommand, type ConfigFlags } from "../options.ts";
import { stopSignal } from "../process.ts";
import { DeletionReport } from "../terminal/deletions.ts";
import { openEventLog, print } from "../terminal/output.ts";

interface Flags extends ConfigFlags {
  delete?: boolean;
}

export function pruneCommand(program: Command): void {
  addDatasetCommand(program, "prune", ["prune", "prune --dataset orders --delete"])
    .description(
      "list the originals, audits, quarantined values and tables' old files that are past `keep`, or delete them",
    )
    .option("--delete", "delete them for good, in every version that the bucket holds")
    .action(action);
}

async function action(flags: Flags): Promise<void> {
  const signal = stopSignal();
  const [datasets, { prune }] = await Promise.all([openSelectedDatasets(flags), import("#ops/prune")]);
  const report = new DeletionReport(flags);
  const options = { delete: flags.delete, signal, emit: await openEventLog(flags) };
  for await (const deletion of acrossDatasets(datasets, signal, (dataset) => prune(dataset, options)))
    report.add(deletion);
  if (flags.json) return;
  if (!report.isEmpty) {
    print(flags.delete ? `\n${report.done}` : `\nNothing was deleted. Add --delete to ${report.toDo}.`);
  } else if (!process.exitCode) {
    const hasRetention = datasets.some(({ settings: { keep } }) => (keep.originalsMs ?? keep.auditMs) !== null);
    print(
      `Nothing to delete.${hasRetention ? "" : " Without `keep`, originals and audit files are kept indefinitely."}`,
    );
  }
}
