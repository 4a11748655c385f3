import { createInterface } from "node:readline/promises";
import { type Command, Option } from "commander";
import type { ErasurePlan, Retraction } from "#ops/retract";
import { acrossDatasets, openSelectedDatasets } from "../context.ts";
import { addDatasetCommand, type ConfigFlags } from "../options.ts";
import { EXIT, stopSignal } from "../process.ts";
import { publishTables } from "../publishing.ts";
import { DeletionReport } from "../terminal/deletions.ts";
import { note, openEventLog, print, printJson, suggest } from "../terminal/output.ts";
import { displayPath, paint, plural, wrap } from "../terminal/text.ts";

interface Flags extends ConfigFlags {
  undo?: boolean;
  erase?: boolean;
  dryRun?: boolean;
  yes?: boolean;
}

const TABLES_NOTICE =
  "Each table is published again without the erased rows, even under `publish: false`. Every file that has ever left it " +
  "is then deleted, so its earlier versions can no longer be read, and a query that is reading one may fail.";

export function retractCommand(program: Command): void {
  const examples = ["retract 9f86d081", "retract 9f86d081 --undo", "retract 9f86d081 --erase --dry-run"];
  addDatasetCommand(program, "retract", examples)
    .description("withdraw a wrong load, in every version")
    .argument("<load...>", "a key, or 4 or more digits of a load's hash or a source's id")
    .addOption(new Option("--undo", "restore a load that was retracted").conflicts("erase"))
    .option("--erase", "also delete all that is stored from inside the file, for good, even if it was quarantined")
    .option("--dry-run", "say what would happen, and change nothing")
    .option("--yes", "erase without asking, also on a terminal")
    .action(action);
}

async function action(names: string[], flags: Flags): Promise<void> {
  const options = { dryRun: flags.dryRun, signal: stopSignal() };
  const [datasets, ops] = await Promise.all([openSelectedDatasets(flags), import("#ops/retract")]);
  if (flags.erase) {
    const allNamed = await ops.findLoadsAndRefusals(datasets, names, options);
    const plans: ErasurePlan[] = [];
    for (const named of allNamed) plans.push(await ops.planErasure(named, { ...options, allNamed }));
    return erase(plans, flags, options.signal);
  }
  const loads = await ops.findRetractable(datasets, names, options);
  const apply = flags.undo ? ops.undoRetraction : ops.retract;
  for (const load of loads) printRetraction(await apply(load, { ...options, allNamed: loads }), flags);
  if (flags.dryRun) return;
  await publishTables(
    loads.map(({ dataset }) => dataset),
    flags,
  );
  if (flags.json || flags.undo) return;
  note("It is no longer current. Its files stay, so a glob over the loads' folders still finds them.");
  suggest("To restore it", `retract ${names.join(" ")} --undo`, flags);
}

async function erase(plans: readonly ErasurePlan[], flags: Flags, signal: AbortSignal): Promise<void> {
  const needsConfirmation = process.stdin.isTTY && process.stdout.isTTY && !flags.yes && !flags.json;
  if (flags.dryRun || needsConfirmation) {
    const planned = new DeletionReport(flags);
    for (const { retraction, deletions } of plans) {
      printRetraction(retraction, { ...flags, dryRun: true });
      for (const deletion of deletions) planned.add(deletion);
    }
    if (planned.hasTables && !flags.json) print(`\n${wrap(TABLES_NOTICE, 0)}`);
    const question = `Erase ${plural(plans.length, "file")}, and ${planned.toDo}? This cannot be undone.`;
    if (flags.dryRun || !(await confirmErasure(question, signal))) {
      if (!flags.dryRun) process.exitCode = EXIT.failure;
      return note("Nothing was changed.");
    }
  }
  const report = new DeletionReport(flags);
  const [{ eraseAll }, emit] = await Promise.all([import("#ops/retract"), openEventLog(flags)]);
  const byDataset = Map.groupBy(plans, ({ dataset }) => dataset);
  const finished = acrossDatasets([...byDataset.keys()], signal, async function* (dataset) {
    const own = byDataset.get(dataset)!;
    const erasures = own.map(({ erasure }) => erasure);
    for await (const deletion of eraseAll(dataset, erasures, { signal, emit })) report.add(deletion);
    yield* own;
  });
  for await (const { retraction, inInput } of finished) {
    printRetraction(retraction, flags);
    for (const url of inInput) note(`${displayPath(url)} is still in the input. It will not be loaded again.`);
  }
  if (!flags.json) print(`\n${report.done}`);
  // The erasure has published the tables, but has sent no notification.
  await publishTables(
    [...byDataset.keys()].filter(({ settings }) => settings.notify.length > 0),
    flags,
  );
}

async function confirmErasure(question: string, signal: AbortSignal): Promise<boolean> {
  const terminal = createInterface({ input: process.stdin, output: process.stdout });
  const answer = await terminal.question(`\n${question} Type "erase": `, { signal }).catch(() => "");
  terminal.close();
  return answer.trim() === "erase";
}

function printRetraction(retraction: Retraction, { json, dryRun, undo }: Flags): void {
  if (json) return printJson(dryRun ? { ...retraction, dry_run: true } : retraction);
  const { dataset, load, id, status, sources, becomes_current, still_in } = retraction;
  const unchanged = undo ? "not retracted:" : "already retracted:";
  const verb = status === "unchanged" ? unchanged : dryRun ? `would be ${status}:` : status;
  print(`${paint("bold", verb)} ${dataset} ${id ?? load}`);
  for (const source of sources) print(`  from ${displayPath(source)}`);
  const effects = [
    [dryRun ? "an earlier delivery would become current:" : "an earlier delivery is now current:", becomes_current],
    ["another stage of this growing file still has rows of it:", still_in],
  ] as const;
  for (const [effect, deliveries] of effects) {
    for (const other of deliveries) {
      print(
        `  ${paint("bold", effect)} ${displayPath(other.source)} of ${other.delivered_at} (${other.load.slice(0, 12)})`,
      );
    }
  }
}
