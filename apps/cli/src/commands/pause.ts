import type { Command } from "commander";
import { UsageError } from "#contract";
import { openSelectedDatasets } from "../context.ts";
import { addDatasetCommand, type ConfigFlags } from "../options.ts";
import { print, printJson } from "../terminal/output.ts";

interface Flags extends ConfigFlags {
  all?: boolean;
}

const VERBS = {
  pause: {
    description: "stop loading a dataset, in every process, until it is resumed",
    changed: "paused",
    unchanged: "paused already",
  },
  resume: { description: "load a paused dataset again", changed: "resumed", unchanged: "not paused" },
} as const;

export function pauseCommands(program: Command): void {
  for (const verb of ["pause", "resume"] as const) {
    addDatasetCommand(program, verb, [`${verb} orders`, `${verb} --all`])
      .description(VERBS[verb].description)
      .argument("[dataset...]", "needed unless there is only one")
      .option("--all", "every dataset")
      .action((names: string[], flags: Flags) => action(verb, [...names, ...(flags.dataset ?? [])], flags));
  }
}

async function action(verb: keyof typeof VERBS, names: string[], flags: Flags): Promise<void> {
  if (flags.all && names.length > 0) throw new UsageError("Name datasets or give --all, but not both.");
  const [datasets, ops] = await Promise.all([openSelectedDatasets({ ...flags, dataset: names }), import("#ops/pause")]);
  if (names.length === 0 && !flags.all && datasets.length > 1) {
    throw new UsageError(`Give --all, or name what to ${verb}: ${datasets.map(({ name }) => name).join(", ")}.`);
  }
  for (const dataset of datasets) {
    const changed = await ops[verb](dataset);
    if (flags.json) printJson({ dataset: dataset.name, paused: verb === "pause", changed });
    else print(`${dataset.name}: ${VERBS[verb][changed ? "changed" : "unchanged"]}`);
  }
}
