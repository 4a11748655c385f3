import type { Command } from "commander";
import type { Dataset } from "#dataset";
import { openSelectedDatasets } from "../context.ts";
import { addDatasetCommand, type ConfigFlags, integerUpTo } from "../options.ts";
import { reportDatasetError, stopSignal } from "../process.ts";
import { publishTables } from "../publishing.ts";
import { note, openEventLog, suggest, withProgress } from "../terminal/output.ts";
import { RunReport } from "../terminal/run-report.ts";
import { plural } from "../terminal/text.ts";

export interface RunFlags extends ConfigFlags {
  concurrency?: number;
  retry?: boolean;
}

export function runCommand(program: Command): void {
  const examples = ["run", "run --contract orders.yaml --input drop --output lake", "run --dataset orders --retry"];
  addRunCommand(program, "run", examples)
    .description("load every pending file and publish the tables, in this process, with no queue")
    .action(action);
}

async function action(flags: RunFlags): Promise<void> {
  const { datasets, files } = await loadLocally("run", flags);
  if (!flags.json && files === 0 && !process.exitCode) {
    note(`No files in ${datasets.map(({ input }) => input.location).join(", ")}.`);
  }
}

/** Adds a command that loads in this process. */
export function addRunCommand(program: Command, name: string, examples: readonly string[]): Command {
  return addDatasetCommand(program, name, examples)
    .option(
      "--concurrency <n>",
      "files to process at once (default: enough to keep every core busy)",
      integerUpTo(1000),
    )
    .option("--retry", "also retry quarantined files");
}

/** Loads in this process and prints the results. */
export async function loadLocally(
  name: "run" | "backfill",
  flags: RunFlags,
): Promise<{ datasets: Dataset[]; files: number }> {
  const signal = stopSignal();
  const report = new RunReport(flags.json);
  const [datasets, { Progress, run }] = await Promise.all([openSelectedDatasets(flags), import("#ops/run")]);
  const start = name === "run" ? run : (await import("#ops/backfill")).backfill;
  const progress = new Progress();
  const emit = await openEventLog(flags, ["source_settled"]);
  let corrected = 0;
  try {
    const options = { ...flags, signal, emit, progress, onResult: report.add, onCorrected: () => corrected++ };
    const failed = await withProgress(progress, () => start(datasets, options));
    for (const { dataset, error } of failed) reportDatasetError(dataset, error);
    const started = datasets.filter(({ name }) => !failed.some(({ dataset }) => dataset === name));
    report.tables = await publishTables(started, flags);
  } finally {
    report.printSummary();
    if (signal.aborted && !flags.json) note(`Stopped early. The next ${name} continues from here.`);
  }
  if (!flags.json && flags.retry && corrected > 0) {
    note(`Passed over ${plural(corrected, "quarantined file")}, since a later file of the same name has loaded.`);
    suggest("To close the dead letter of a file that was corrected", "dlq ignore ID", flags);
  }
  if (!flags.json && report.fileCount("quarantined") > 0) {
    suggest("To see a file's bad records, and what would load them", "dlq show ID", flags);
    suggest("To try again under a new revision of the contract", `${name} --retry`, flags);
  }
  return { datasets, files: report.fileCount() };
}
