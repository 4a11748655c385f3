import type { Command } from "commander";
import type { Problem, VerifyResult } from "#ops/verify";
import { acrossDatasets, openSelectedDatasets } from "../context.ts";
import { addDatasetCommand, type ConfigFlags, parseTime } from "../options.ts";
import { EXIT, stopSignal } from "../process.ts";
import { note, openEventLog, print, printJson, suggest } from "../terminal/output.ts";
import { describeCounts, displayPath, escapeControls, paint, plural, wrap } from "../terminal/text.ts";

interface Flags extends ConfigFlags {
  repair?: boolean;
  since?: number;
}

export function verifyCommand(program: Command): void {
  addDatasetCommand(program, "verify", ["verify", "verify --since 2d", "verify --dataset orders --repair"])
    .description("check every byte of the output against its receipts, and each table against the loads")
    .option("--repair", "rebuild what is missing or damaged, from the input or the archive")
    .option("--since <when>", "only loads and table files since 2h ago, 2026-03-14 or 2026-03-14T09:00Z", parseTime)
    .action(action);
}

async function action(flags: Flags): Promise<void> {
  const { repair, since, json } = flags;
  const signal = stopSignal();
  const [datasets, { verify }] = await Promise.all([openSelectedDatasets(flags), import("#ops/verify")]);
  const totals = { ok: 0, repaired: 0, damaged: 0, failed: 0 };
  let canRepair = false;
  const onWait = (dataset: string, ms: number): void =>
    note(`${dataset}: a table is behind the loads. Waiting up to ${ms / 1000} seconds for a publisher.`);
  const options = { repair, since, signal, onWait, emit: await openEventLog(flags) };
  for await (const result of acrossDatasets(datasets, signal, (dataset) => verify(dataset, options))) {
    if (result.load !== null) totals[result.status]++;
    if (result.status === "damaged" || result.status === "failed") process.exitCode ||= EXIT.failure;
    canRepair ||= result.problems.some((problem) => manualFix(problem) === undefined);
    if (json) printJson(result);
    else if (result.status !== "ok") printResult(result);
  }
  if (json) return;
  const checked = Object.values(totals).reduce((sum, loads) => sum + loads);
  print(
    checked === 0 ? "No load was found to check." : `Checked ${plural(checked, "load")}: ${describeCounts(totals)}.`,
  );
  if (checked > 0 && !process.exitCode && datasets.some(({ settings }) => settings.publish)) {
    print("The published tables match them.");
  }
  if (canRepair && !repair) suggest("To rebuild what is missing or damaged", "verify --repair", flags);
}

function printResult({ dataset, version, load, table, status, problems, mended = [], error }: VerifyResult): void {
  const subject = table ? `table ${table}` : load === null ? "index" : `v${version} ${load.slice(0, 12)}`;
  print(`${paint(status === "repaired" ? "green" : "red", status)} ${dataset} ${subject}`);
  for (const { code, url } of mended) print(`  was ${code}: ${displayPath(url)}`);
  for (const problem of problems) {
    print(`  ${problem.code}: ${displayPath(problem.url)}`);
    const advice = manualFix(problem);
    if (advice) print(`    ${wrap(advice, 4)}`);
  }
  if (error) print(`  ${wrap(escapeControls(error.message), 2)}`);
  print();
}

/** Says what to do about a problem that `--repair` cannot fix. It is undefined for one that `--repair` can. */
function manualFix({ code, what }: Problem): string | undefined {
  if (code === "stray") return "Its manifest does not name this file, and a glob would read it. Move it away.";
  if (code === "no_receipt")
    return "No source leads to it, so it is not current. Restore its receipt, or load its file again.";
  if (what === "original") return "The load cannot be rebuilt without it. Restore it from a backup.";
  return undefined;
}
