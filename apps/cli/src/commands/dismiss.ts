import { type Command, Option } from "commander";
import { UsageError } from "#contract";
import { openSelectedDatasets } from "../context.ts";
import { addDatasetCommand, type ConfigFlags, collectValues } from "../options.ts";
import { print, printJson } from "../terminal/output.ts";
import { plural } from "../terminal/text.ts";

interface Flags extends ConfigFlags {
  day?: string[];
  file?: string[];
  field?: string[];
  all?: boolean;
  reason?: string;
  undo?: boolean;
}

export function dismissCommand(program: Command): void {
  const examples = [
    'dismiss --dataset sales --day 2026-12-25 --reason "The shops are shut"',
    'dismiss --file sales_2026-11-27.csv --reason "Black Friday"',
    'dismiss --field coupon --reason "Not needed"',
    "dismiss --day 2026-12-25 --undo",
  ];
  addDatasetCommand(program, "dismiss", examples)
    .description("stop reporting a missing day, an unusual volume or a new field")
    .option("--day <date>", "a day that has no file, or will have none; may be repeated", collectValues)
    .option("--file <key>", "a file of unusual volume, by key or source id; may be repeated", collectValues)
    .option("--field <name>", "a new field; may be repeated", collectValues)
    .addOption(new Option("--all", "all of the three kinds").conflicts(["day", "file", "field"]))
    .addOption(new Option("--reason <text>", "why it needs no action; stored with the decision").conflicts("undo"))
    .option("--undo", "report it again")
    .action(action);
}

async function action(flags: Flags): Promise<void> {
  const { day: days, file: files, field: fields, all, reason, undo } = flags;
  if (!(days ?? files ?? fields ?? all)) throw new UsageError("Give --day, --file, --field or --all.");
  if (!undo && reason === undefined) throw new UsageError("Give --reason, so that others can tell why.");
  const [datasets, ops] = await Promise.all([openSelectedDatasets(flags), import("#ops/dismiss")]);
  if (datasets.length > 1)
    throw new UsageError(`Choose one with --dataset: ${datasets.map(({ name }) => name).join(", ")}.`);

  const [dataset, request] = [datasets[0]!, { days, files, fields, all }];
  const changed = await (undo ? ops.undoDismissal(dataset, request) : ops.dismiss(dataset, request, reason!));
  if (flags.json) return printJson(changed);
  const counts = Object.entries({ day: changed.missing_period, file: changed.unusual_volume, field: changed.drift })
    .filter(([, subjects]) => subjects.length > 0)
    .map(([noun, subjects]) => plural(subjects.length, noun))
    .join(", ");
  if (undo) print(`${dataset.name}: ${counts ? `undid the dismissal of ${counts}` : "no such dismissal"}`);
  else print(`${dataset.name}: ${counts ? `dismissed ${counts}` : "nothing more to dismiss"}`);
}
