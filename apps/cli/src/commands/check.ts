import { type Command, Option } from "commander";
import { type DatasetConfig, UsageError, whyEnginesFail, whyFooterIsUnchecked, whyNotRegistrable } from "#contract";
import { loadConfig } from "../context.ts";
import { limitHeapGrowth } from "../heap.ts";
import { addCommand, type ConfigFlags, integerUpTo } from "../options.ts";
import { EXIT, stopSignal } from "../process.ts";
import { CheckReport, describeComparison } from "../terminal/check.ts";
import { note, print, printJson } from "../terminal/output.ts";

interface Flags extends ConfigFlags {
  against?: string;
  advice?: boolean;
  rows: number;
}

export function checkCommand(program: Command): void {
  addCommand(program, "check", [
    "check orders.csv --contract orders.yaml",
    "check s3://drop/orders/2026-03-14/",
    "check drop/*.json --dataset orders --json",
    "check --contract orders.yaml --against deployed/orders.yaml",
  ])
    .description("check files against a contract, and write nothing")
    .argument("[file...]", "the files to check: paths, s3:// URLs or s3:// prefixes")
    .addOption(
      new Option("--contract <file>", "use this contract in place of a dataset's").conflicts(["config", "dataset"]),
    )
    .option("--against <old>", "say whether the change from this contract needs a revision or a version")
    .option("--advice", "with --json, add the causes and their cures, which hold cell values")
    .option("--rows <n>", "how many rows of each table to preview", integerUpTo(1000), 5)
    .action(action);
}

async function action(files: string[], flags: Flags): Promise<void> {
  const { against, json } = flags;
  if (files.length === 0 && against === undefined)
    throw new UsageError("Name the files to check, or give --against OLD.");
  if (!json || flags.advice) limitHeapGrowth();
  const [{ check, compareContracts }, { readContract }] = await Promise.all([
    import("#ops/check"),
    import("#contract/parse"),
  ]);
  const settings = flags.contract === undefined ? await loadSettings(flags) : undefined;
  const contractFile = settings?.contractFile ?? (await readContract(flags.contract!));
  const comparison = against === undefined ? null : compareContracts(await readContract(against), contractFile);

  const objection = whyNotRegistrable(contractFile.contract);
  if (objection !== null) note(objection);
  if (whyEnginesFail(contractFile.contract) ?? whyFooterIsUnchecked(contractFile.contract))
    process.exitCode = EXIT.failure;

  const report = new CheckReport();
  const options = { signal: stopSignal(), rows: json ? (flags.advice ? 0 : undefined) : flags.rows, settings };
  for await (const checked of check(files, contractFile, options)) {
    if ("error" in checked.result) process.exitCode = EXIT.failure;
    const { result, findings } = checked;
    if (json) printJson(findings ? { ...result, causes: findings.causes, remedy: findings.remedy } : result);
    else print(report.describe(checked));
  }
  if (!json && files.length > 0) print(report.summary());

  if (comparison === null) return;
  if (comparison.set !== null) process.exitCode = EXIT.failure;
  if (json) printJson({ dataset: contractFile.contract.dataset, against, ...comparison });
  else print(describeComparison(comparison, against!));
}

/** The flags must select exactly one dataset of the config. */
async function loadSettings(flags: ConfigFlags): Promise<DatasetConfig> {
  const { selectDatasets } = await import("#dataset");
  const datasets = selectDatasets(await loadConfig(flags, "--contract FILE"), flags.dataset);
  if (datasets.length === 1) return datasets[0]!;
  const names = datasets.map(({ name }) => name).join(", ");
  throw new UsageError(`Name one contract, with --contract FILE or with --dataset and one of: ${names}.`);
}
