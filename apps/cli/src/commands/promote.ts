import type { Command } from "commander";
import type { VersionGap } from "#ledger";
import { openSelectedDatasets } from "../context.ts";
import { addDatasetCommand, type ConfigFlags } from "../options.ts";
import { publishTables } from "../publishing.ts";
import { print, printJson } from "../terminal/output.ts";
import { plural } from "../terminal/text.ts";

interface Flags extends ConfigFlags {
  undo?: boolean;
}

export function promoteCommand(program: Command): void {
  addDatasetCommand(program, "promote", ["promote --dataset orders", "promote --dataset orders --undo"])
    .description("make the contract's version current, even if it is missing sources")
    .option("--undo", "undo the promotion")
    .action(action);
}

async function action(flags: Flags): Promise<void> {
  const [datasets, ops] = await Promise.all([openSelectedDatasets(flags), import("#ops/promote")]);
  const promotion = await (flags.undo ? ops.undoPromotion : ops.promote)(datasets);
  await publishTables(
    datasets.filter(({ name }) => name === promotion.dataset),
    flags,
  );
  if (flags.json) return printJson(promotion);
  const lost = promotion.accepted > 0 ? ` It lacks ${plural(promotion.accepted, "source")} that they had before.` : "";
  print(describeVersionGap(promotion) + lost);
}

export function describeVersionGap({ dataset, version, current_version, version_gap }: VersionGap): string {
  const seen = `Readers of ${dataset} see version ${current_version}`;
  return current_version === version
    ? `${seen}.`
    : `${seen}. Version ${version} lacks ${plural(version_gap, "source")}.`;
}
