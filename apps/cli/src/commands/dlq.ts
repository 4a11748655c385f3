import type { Command } from "commander";
import { type Budget, parseBudget, UsageError } from "#contract";
import type { Dataset } from "#dataset";
import type { ListedDeadLetter, DeadLetterFilter } from "#ops/dlq";
import { callOptions, contextOptions, loadConfig, openContext } from "../context.ts";
import { addQueueCommand, DATASET_FLAGS, flagParser, parseTime, type QueueFlags } from "../options.ts";
import { stopSignal } from "../process.ts";
import { publishTables } from "../publishing.ts";
import { printDeadLetter, printDeadLetters } from "../terminal/details.ts";
import { note, openEventLog, print, printJson, suggest, withProgress } from "../terminal/output.ts";
import { RunReport } from "../terminal/run-report.ts";
import { plural } from "../terminal/text.ts";

interface Flags extends QueueFlags {
  code?: string;
  since?: number;
  all?: boolean;
  dryRun?: boolean;
  maxBad?: Budget;
  undo?: boolean;
}

const MAX_IDS_IN_HINT = 10;

const importOps = (): Promise<typeof import("#ops/dlq")> => import("#ops/dlq");

export function dlqCommand(program: Command): void {
  const dlq = program.command("dlq").description("list, show, replay or ignore the files that did not load");
  const subcommand = (name: string, ...examples: string[]): Command => addQueueCommand(dlq, name, examples);
  const withFilters = (name: string, ...examples: string[]): Command =>
    subcommand(name, ...examples)
      .option("--code <code>", "only those with this code, such as bad_header")
      .option("--since <when>", "only those that failed since then: 2h, 2026-03-14 or 2026-03-14T09:00Z", parseTime);
  const withSelection = (name: string, ...examples: string[]): Command =>
    withFilters(name, ...examples)
      .argument("[id...]", "keys, or 4 or more digits of ids")
      .option("--all", "every dead letter")
      .option("--dry-run", "list what would be selected, and change nothing");

  withFilters("list", "dlq list", "dlq list --dataset orders --since 2h --json")
    .description("list dead letters, oldest first")
    .action(list);
  subcommand("show", "dlq show 3f9a1c")
    .description("show why a file did not load, and what would load it")
    .argument("<id>", "a key, or 4 or more digits of an id")
    .action(show);
  withSelection("replay", "dlq replay --code too_many_bad_records --dry-run", "dlq replay 3f9a1c --max-bad 5%")
    .description("try dead letters again, under the newest revision of the contract")
    .option("--max-bad <budget>", "bad records to allow in the named files: 10 or 5%", flagParser(parseBudget))
    .action(replay);
  const examples = [
    "dlq ignore 3f9a1c",
    "dlq ignore --dataset orders --code empty_file",
    "dlq ignore --undo --since 1h",
  ];
  withSelection("ignore", ...examples)
    .description("give up on dead letters; their sources are not loaded")
    .option("--undo", "stop ignoring these ids, or everything that was ignored --since a time")
    .action((ids: string[], flags: Flags) => (flags.undo ? unignore : ignore)(ids, flags));
}

async function list(flags: Flags): Promise<void> {
  const [config, { listDeadLetters }, emit] = await Promise.all([
    loadConfig(flags, DATASET_FLAGS),
    import("#library/dead-letters"),
    openEventLog(flags),
  ]);
  const letters = await listDeadLetters(config, flags, contextOptions(flags, emit));
  await printLetters(letters, flags);
  if (flags.json) return;
  if (letters.length === 0) print("No dead letters.");
  else suggest(`${plural(letters.length, "dead letter")}. To see the bad records of one`, "dlq show ID", flags);
}

async function show(id: string, flags: Flags): Promise<void> {
  const [{ listDeadLetters, readDetails }, { adviseOnDeadLetter }] = await Promise.all([
    importOps(),
    import("#ops/check"),
  ]);
  const [letter] = await listDeadLetters(await openContext(flags), { ids: [id] });
  const details = await readDetails(letter!);
  const advice = await adviseOnDeadLetter(letter!, details, stopSignal());
  (flags.json ? printJson : printDeadLetter)({ ...details, ...advice });
}

async function replay(ids: string[], flags: Flags): Promise<void> {
  const filter = parseFilter(ids, flags);
  const [config, library, { Progress }, emit] = await Promise.all([
    loadConfig(flags, DATASET_FLAGS),
    import("#library/dead-letters"),
    import("#ops/run"),
    openEventLog(flags, ["source_settled"]),
  ]);
  const report = new RunReport(flags.json);
  const progress = new Progress();
  const { replayed, corrected, queue, tables } = await library.replay(config, filter, {
    ...flags,
    ...contextOptions(flags, emit),
    ...callOptions(flags, emit),
    progress,
    whileLoading: (load) => withProgress(progress, load),
    onResult: report.add,
  });

  if (queue || flags.dryRun || replayed.length === 0) {
    await printSelected(flags.dryRun ? "Would replay" : queue ? "Enqueued" : "Replayed", replayed, flags);
  }
  report.tables = tables;
  report.printSummary();
  if (queue && !flags.dryRun && replayed.length > 0) {
    suggest(`The jobs are on ${queue}. If no worker runs`, "work --until-empty", flags);
  }
  for (const { job, url } of corrected) {
    note(`Skipped ${url}, because a later version of it has loaded. To load it too, name its id: ${job.id}`);
  }
}

async function ignore(ids: string[], flags: Flags): Promise<void> {
  const filter = parseFilter(ids, flags);
  const { ignoreDeadLetters } = await importOps();
  const startedAt = new Date().toISOString();
  const ignored = await ignoreDeadLetters(await openContext(flags), filter, flags);
  await printSelected(flags.dryRun ? "Would ignore" : "Ignored", ignored, flags);
  if (!flags.dryRun && !flags.json && ignored.length > 0) {
    const which = ignored.length > MAX_IDS_IN_HINT ? ["--since", startedAt] : ignored.map(({ job }) => job.id);
    suggest("To undo this", ["dlq ignore --undo", ...which, ...(flags.queue ? [] : ["--no-queue"])].join(" "), flags);
  }
  // A file that had loaded as a conflict may have kept a later one of its key from counting.
  if (!flags.dryRun)
    await publishTables(
      ignored.flatMap(({ isConflict, dataset }) => (isConflict ? dataset : [])),
      flags,
    );
}

async function unignore(ids: string[], flags: Flags): Promise<void> {
  const filter = parseFilter(ids, flags);
  const changed: Dataset[] = [];
  const options = { dryRun: flags.dryRun, onLoadFreed: (dataset: Dataset) => changed.push(dataset) };
  const restored = await (await importOps()).unignore(await openContext(flags), filter, options);
  await publishTables(changed, flags);
  if (flags.json) return restored.forEach(printJson);
  for (const { id, dataset } of restored) print(`${id}  ${dataset}`);
  print(`${flags.dryRun ? "Would stop" : "Stopped"} ignoring ${plural(restored.length, "file")}.`);
  if (!flags.dryRun && restored.length > 0)
    note("Quarantined files are dead letters again, and the others are pending.");
}

function parseFilter(ids: string[], { code, since, all }: Flags): DeadLetterFilter {
  const hasFilter = ids.length > 0 || code !== undefined || since !== undefined;
  if (!hasFilter && !all) throw new UsageError("Say which dead letters: give their ids, --code, --since or --all.");
  if (ids.length > 0 && all) throw new UsageError("Give ids or --all, not both.");
  return { ids, code, since };
}

async function printLetters(letters: readonly ListedDeadLetter[], { json }: Flags): Promise<void> {
  if (json) letters.map((await importOps()).summarise).forEach(printJson);
  else printDeadLetters(letters);
}

async function printSelected(verb: string, letters: readonly ListedDeadLetter[], flags: Flags): Promise<void> {
  await printLetters(letters, flags);
  if (!flags.json) print(`${verb} ${plural(letters.length, "dead letter")}.`);
}
