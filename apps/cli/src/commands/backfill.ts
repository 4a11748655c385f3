import type { Command } from "commander";
import { EXIT } from "../process.ts";
import { print, suggest } from "../terminal/output.ts";
import { describeVersionGap } from "./promote.ts";
import { addRunCommand, loadLocally, type RunFlags } from "./run.ts";

export function backfillCommand(program: Command): void {
  addRunCommand(program, "backfill", ["backfill", "backfill --dataset orders --retry"])
    .description("load the sources of earlier versions, from the archive, into the contract's version")
    .action(action);
}

async function action(flags: RunFlags): Promise<void> {
  const { readVersionGap } = await import("#ledger");
  const { datasets, files } = await loadLocally("backfill", flags);
  if (!flags.json && files === 0 && !process.exitCode) print("There is nothing to backfill.");
  for (const dataset of datasets.filter(({ contract }) => contract.version > 1)) {
    const gap = await readVersionGap(dataset.ledger, dataset.contract);
    if (!flags.json) print(describeVersionGap(gap));
    if (gap.version_gap === 0) continue;
    process.exitCode ||= EXIT.failure;
    if (!flags.json) suggest("To promote the version without them", `promote --dataset ${dataset.name}`, flags);
  }
}
