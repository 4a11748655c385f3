import type { Command } from "commander";
import { type Budget, parseBudget } from "#contract";
import type { ReloadResult } from "#ops/reload";
import { openSelectedDatasets } from "../context.ts";
import { addDatasetCommand, type ConfigFlags, flagParser } from "../options.ts";
import { EXIT, stopSignal } from "../process.ts";
import { publishTables } from "../publishing.ts";
import { print, printJson } from "../terminal/output.ts";
import { describeProblem, MAX_PROBLEMS_SHOWN } from "../terminal/run-report.ts";
import { describeCounts, displayPath, escapeControls, paint, wrap } from "../terminal/text.ts";

interface Flags extends ConfigFlags {
  maxBad?: Budget;
}

export function reloadCommand(program: Command): void {
  addDatasetCommand(program, "reload", ["reload 9f86d081", "reload 9f86d081 2c26b46b --max-bad 1%"])
    .description("convert a load's source again under the newest revision, and put the new load in its place")
    .argument("<load...>", "a key, or 4 or more digits of a load's hash or a source's id")
    .option("--max-bad <budget>", "bad records to allow, in place of the contract's: 10 or 5%", flagParser(parseBudget))
    .action(action);
}

async function action(names: string[], flags: Flags): Promise<void> {
  const signal = stopSignal();
  const [datasets, { findLoads, reload }] = await Promise.all([openSelectedDatasets(flags), import("#ops/reload")]);
  const loads = await findLoads(datasets, names, { signal });
  for await (const result of reload(loads, { maxBad: flags.maxBad, signal })) {
    if ("error" in result) process.exitCode = EXIT.failure;
    if (flags.json) printJson(result);
    else printResult(result);
  }
  await publishTables(
    loads.map(({ dataset }) => dataset),
    flags,
  );
}

function printResult(result: ReloadResult): void {
  const name = `${result.dataset} ${result.load.slice(0, 12)}`;
  if ("error" in result) {
    print(`${paint("red", result.status)} ${name}, which stays as it was`);
    print(`  ${wrap(escapeControls(result.error.message), 2)}`);
    const problems = result.status === "refused" ? result.problems : [];
    for (const problem of problems.slice(0, MAX_PROBLEMS_SHOWN)) print(`  ${describeProblem(problem)}`);
  } else if (result.status === "unchanged") {
    print(`unchanged ${name}: revision ${result.revision} made it, and is the newest.`);
    print("  To convert it again, raise the contract's `revision`.");
  } else {
    print(`${paint("green", "reloaded")} ${name} takes the place of ${result.supersedes!.slice(0, 12)}`);
    print(`  revision ${result.revision}: ${describeCounts(result.counts) || "no records"}`);
    print(`  ${displayPath(result.output)}/`);
  }
}
