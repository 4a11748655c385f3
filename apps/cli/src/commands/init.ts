import { resolve } from "node:path";
import { type Command, Option } from "commander";
import type { InitResult } from "#ops/init";
import { loadLocations } from "../context.ts";
import { examplesHelp } from "../options.ts";
import { stopSignal } from "../process.ts";
import { note, print, printJson, shellQuote } from "../terminal/output.ts";
import {
  displayPath,
  escapeControls,
  escapeLines,
  formatCount,
  formatTable,
  paint,
  plural,
  wrap,
} from "../terminal/text.ts";

interface Flags {
  config?: string;
  dataset?: string;
  encoding?: string;
  delimiter?: string;
  header: boolean;
  sheet?: string;
  stdout?: boolean;
  json?: boolean;
}

export function initCommand(program: Command): void {
  const examples = [
    "init drop/*.csv",
    "init s3://drop/orders/",
    "init export.csv --encoding windows-1252 --dataset freight",
    "init dump.txt --delimiter '~|~' --no-header",
    "init events.ndjson.gz --stdout",
  ];
  program
    .command("init")
    .description("draft a contract from sample files, and a config if there is none")
    .argument("<file...>", "samples of one feed, or their folder, local or s3://: CSV, JSON, NDJSON, Parquet or .xlsx")
    .option("--dataset <name>", "the feed's name (default: from the files' names)")
    .option("--encoding <label>", "the files' encoding, such as windows-1252 (default: utf-8)")
    .option(
      "--delimiter <text>",
      "what separates a CSV file's cells, such as ';', '\\t' or '\\x01' (default: detected)",
    )
    .option("--no-header", "the first row of a CSV file is a record")
    .option("--sheet <name>", "the sheet to read in a workbook (default: the largest)")
    .option("--config <file>", "the config to write (default: ./headrace.yaml)")
    .addOption(new Option("--stdout", "print the contract, and write nothing").conflicts(["json", "config"]))
    .option("--json", "print what was written as one JSON object")
    .addHelpText("after", examplesHelp(examples))
    .action(action);
}

async function action(files: string[], flags: Flags): Promise<void> {
  const { draftFrom, init } = await import("#ops/init");
  const locations = await loadLocations(files, flags.config);
  const options = { ...flags, noHeader: !flags.header, locations, signal: stopSignal() };
  const slowNotice = setTimeout(() => note("Reading every record, which takes a while for large samples…"), 3000);
  if (!process.stderr.isTTY) clearTimeout(slowNotice);
  if (flags.stdout) return print((await draftFrom(files, options)).text.trimEnd());
  const config = flags.config ?? "headrace.yaml";
  const result = await init(files, config, options);
  if (flags.json) printJson(initJson(result, config));
  else print(describeInit(result, flags.config));
}

function initJson({ draft, contractPath, input, entry }: InitResult, config: string): object {
  const { contract, counts, tables, questions, warnings } = draft;
  const written = { contract: contractPath, config: entry === null ? resolve(config) : null, input: input.folder };
  return { dataset: contract.dataset, ...written, counts, tables, questions, warnings };
}

function describeInit(result: InitResult, configFlag: string | undefined): string {
  const { draft, contractPath, input, entry } = result;
  const config = escapeControls(configFlag ?? "headrace.yaml");
  const { loaded, filtered, skipped } = draft.counts;
  const rest = filtered + skipped > 0 ? `, and skips ${plural(filtered + skipped, "other line")}` : "";
  const tables = draft.tables.map(({ name, columns, rows }) => [name, columns, rows]);
  // While it is in doubt which rows are records, nobody can say that all of them load.
  const records = draft.warnings.length > 0 ? plural(loaded, "record") : `every record (${formatCount(loaded)})`;
  const blocks = [
    paint("bold", `The draft loads ${records}${rest}.`),
    formatTable(["Table", "columns", "rows"], tables),
  ];
  blocks.push(...draft.warnings.map((doubt) => paint("yellow", wrap(escapeControls(doubt), 0))));

  const written = [[paint("cyan", displayPath(contractPath)), "the contract"]];
  if (entry === null) written.push([paint("cyan", config), "where files come from and go"]);
  if (input.links.length > 0) {
    written.push([paint("cyan", `${displayPath(input.folder)}/`), "links to the samples; later files go here"]);
  }
  blocks.push(formatTable(["Wrote", ""], written));

  if (draft.questions.length > 0) {
    const rows = draft.questions.map(({ column, question }) => [paint("yellow", escapeControls(column)), question]);
    const advice = "These stay strings until you pick a line in the contract. That is easiest before the first run.";
    blocks.push(`${formatTable(["To decide", ""], rows)}\n${wrap(advice, 0)}`);
  }
  if (entry !== null) {
    blocks.push(`${config} is left as it was. Add this under its datasets:\n\n${escapeLines(entry)}`);
  }
  const runFlags = configFlag === undefined ? "" : ` --config ${shellQuote(configFlag)}`;
  const checkFlags = entry === null ? runFlags : ` --contract ${shellQuote(displayPath(contractPath))}`;
  // A file name that starts with a dash would be read as a flag.
  const sample = shellQuote(result.sample.replace(/^-/, "./-"));
  const next = [`check ${sample}${checkFlags}`, `run${runFlags}`].map((args) => `headrace ${escapeControls(args)}`);
  blocks.push(
    `Next, preview the tables and then load them:\n  ${next.map((line) => paint("bold", line)).join("\n  ")}`,
  );
  return blocks.join("\n\n");
}
