import type { Command } from "commander";
import type { Dataset } from "#dataset";
import type { LoadOptions } from "#library/run";
import { callOptions, loadConfig } from "../context.ts";
import { addDatasetCommand, type ConfigFlags, DATASET_FLAGS, integerUpTo } from "../options.ts";
import { stopSignal } from "../process.ts";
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
  const [config, { run }, { Progress }] = await Promise.all([
    loadConfig(flags, DATASET_FLAGS),
    import("#library/run"),
    import("#ops/run"),
  ]);
  const backfill = name === "backfill" ? (await import("#ops/backfill")).backfill : undefined;
  const progress = new Progress();
  let corrected = 0;
  const options: LoadOptions = {
    ...flags,
    ...callOptions(
      flags,
      await openEventLog(flags, flags.json ? ["source_settled"] : ["source_settled", "drift_found"]),
    ),
    progress,
    whileLoading: (load) => withProgress(progress, load),
    onResult: report.add,
    onDrift: report.addDrift,
    onCorrected: () => corrected++,
  };
  let datasets: Dataset[];
  try {
    ({ datasets, tables: report.tables } = await run(config, options, backfill));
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
