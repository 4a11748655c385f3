// The flags that several commands share, and the parsers of flag values.
import { type Command, InvalidArgumentError, Option } from "commander";
import { parseDuration, UsageError } from "#contract";
import { type LogLevel, LOG_LEVELS } from "#telemetry";

export interface OutputFlags {
  json?: boolean;
  logLevel: LogLevel;
}

export interface ConfigFlags extends OutputFlags {
  config?: string;
  dataset?: string[];
  contract?: string;
  input?: string;
  output?: string;
}

export interface QueueFlags extends ConfigFlags {
  queue: boolean;
}

/** A dataset that `--contract` gives has no config, and so no queue. */
export function usesQueue({ queue, contract }: QueueFlags): boolean {
  return queue && contract === undefined;
}

/** Adds a command with the flags that all commands share. */
export function addCommand(parent: Command, name: string, examples: readonly string[]): Command {
  const logLevel = new Option("--log-level <level>", "the lowest level to log on stderr");
  return parent
    .command(name)
    .option("--config <file>", "the config (default: ./headrace.yaml)")
    .option("--dataset <name>", "only this dataset; may be repeated", collectValues)
    .option("--json", "print one JSON object per line")
    .addOption(logLevel.choices(LOG_LEVELS).default("info"))
    .addHelpText("after", examplesHelp(examples));
}

export function examplesHelp(examples: readonly string[]): string {
  return `\nExamples:\n${examples.map((example) => `  headrace ${example}`).join("\n")}`;
}

export const DATASET_FLAGS = "--contract, --input and --output";

/** Adds a command that also takes the three flags that describe one dataset, so that no config file is needed. */
export function addDatasetCommand(parent: Command, name: string, examples: readonly string[]): Command {
  return addCommand(parent, name, examples)
    .addOption(new Option("--contract <file>", "with --input and --output, in place of a config").conflicts("config"))
    .option("--input <location>", "a folder or an s3:// prefix to read")
    .option("--output <location>", "a folder or an s3:// prefix to write");
}

/** Adds a command that works both with a fleet's queue and on storage alone. */
export function addQueueCommand(parent: Command, name: string, examples: readonly string[]): Command {
  return addDatasetCommand(parent, name, examples).option("--no-queue", "use storage alone, without Redis");
}

/** Wraps one of our parsers, so that commander names the flag whose value is invalid. */
export function flagParser<T>(parse: (text: string) => T): (text: string) => T {
  return (text) => {
    try {
      return parse(text);
    } catch (error) {
      throw error instanceof UsageError ? new InvalidArgumentError(error.message) : error;
    }
  };
}

/** The parser of a flag that may be repeated. */
export function collectValues(value: string, earlier: readonly string[] = []): string[] {
  return [...earlier, value];
}

export function integerUpTo(max: number): (text: string) => number {
  return (text) => {
    if (/^[1-9]\d*$/.test(text) && Number(text) <= max) return Number(text);
    throw new InvalidArgumentError(`Give a whole number from 1 to ${max}.`);
  };
}

/** Parses a duration to milliseconds. The limit is the longest delay that Node's timers accept. */
export const parseInterval = flagParser((text) => {
  const ms = parseDuration(text);
  if (ms > parseDuration("24d")) throw new UsageError("The maximum is 24d.");
  return ms;
});

/** Parses a date (midnight UTC), a time with its offset, or a duration before now, to epoch milliseconds. */
export const parseTime = flagParser((text) => {
  if (!/^\d{4}-/.test(text)) return Date.now() - parseDuration(text);
  const day = /^(\d{4}-\d\d-\d\d)(T\d\d:\d\d(:\d\d(\.\d+)?)?(Z|[+-]\d\d:\d\d))?$/.exec(text)?.[1];
  // `Date.parse` would read 30 February as a day in March.
  if (day && Date.parse(text) >= 0 && new Date(day).toISOString().startsWith(day)) return Date.parse(text);
  throw new UsageError("Give a duration (2h), a date (2026-03-14) or a time with its offset (2026-03-14T09:00Z).");
});
