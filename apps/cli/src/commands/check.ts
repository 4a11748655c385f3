import { type Command, Option } from "commander";
import { locationsOf, UsageError } from "#contract";
import { loadConfig, loadLocations } from "../context.ts";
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
  const [{ check, selectOne }, { compareContracts }, { readContract }] = await Promise.all([
    import("#library/check"),
    import("#ops/check"),
    import("#contract/parse"),
  ]);
  const config = flags.contract === undefined ? await loadConfig(flags, "--contract FILE") : undefined;
  const settings = config && selectOne(config, flags.dataset, "--contract FILE or with --dataset");
  const contractFile = settings?.contractFile ?? (await readContract(flags.contract!));
  const comparison = against === undefined ? null : compareContracts(await readContract(against), contractFile);

  const report = new CheckReport();
  const contractFault = await check(files, contractFile, {
    signal: stopSignal(),
    rows: json ? (flags.advice ? 0 : undefined) : flags.rows,
    settings,
    locations: config ? locationsOf(config) : await loadLocations(files),
    onWarning: note,
    onChecked(checked) {
      const { result, findings } = checked;
      if ("error" in result) process.exitCode = EXIT.failure;
      if (json) printJson(findings ? { ...result, causes: findings.causes, remedy: findings.remedy } : result);
      else print(report.describe(checked));
    },
  });
  if (contractFault !== null) process.exitCode = EXIT.failure;
  if (!json && files.length > 0) print(report.summary());

  if (comparison === null) return;
  if (comparison.set !== null) process.exitCode = EXIT.failure;
  if (json) printJson({ dataset: contractFile.contract.dataset, against, ...comparison });
  else print(describeComparison(comparison, against!));
}
