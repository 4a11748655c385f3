import { createWriteStream } from "node:fs";
import { pipeline } from "node:stream/promises";
import type { Command } from "commander";
import { UsageError } from "#contract";
import type { Rejects } from "#ops/rejects";
import { openSelectedDatasets } from "../context.ts";
import { addDatasetCommand, type ConfigFlags } from "../options.ts";
import { stopSignal } from "../process.ts";
import { note } from "../terminal/output.ts";
import { escapeControls } from "../terminal/text.ts";

interface Flags extends ConfigFlags {
  out?: string;
  table?: string;
  member?: string;
}

export function rejectsCommand(program: Command): void {
  const examples = ["rejects 3f9a1c --out rejects.csv", "rejects 3f9a1c --table lines", "rejects 3f9a1c --json"];
  addDatasetCommand(program, "rejects", examples)
    .description("export the bad records of a load or a quarantined file, to be fixed and delivered again")
    .argument("<load|id>", "a key, or 4 or more digits of a load's hash or a dead letter's id")
    .option("--out <file>", "write to this file in place of stdout")
    .option("--table <name>", "for a batch: the table whose bad records to export")
    .option("--member <name>", "for a zip: export from this member, and from those with its header")
    .action(action);
}

async function action(name: string, flags: Flags): Promise<void> {
  const { json, out, table, member } = flags;
  const signal = stopSignal();
  const [datasets, { withRejects }] = await Promise.all([openSelectedDatasets(flags), import("#ops/rejects")]);
  await withRejects(datasets, name, { table, member, signal }, async (rejects) => {
    const part = member ?? table;
    if (!rejects) return note(`${name} has no bad records${part ? ` in ${part}` : ""}, so nothing was written.`);
    const toTty = out === undefined && process.stdout.isTTY;
    const chunks = json
      ? jsonLines(rejects)
      : toTty
        ? forTerminal(rejects.file({ encoding: "utf-8" }))
        : rejects.file();
    if (out === undefined) await pipeline(chunks, process.stdout, { signal, end: false });
    else await writeToFile(chunks, out, signal);
    if (!json) note(rejects.advice);
  });
}

async function writeToFile(
  chunks: AsyncIterable<string | Uint8Array>,
  path: string,
  signal: AbortSignal,
): Promise<void> {
  await pipeline(chunks, createWriteStream(path), { signal }).catch((error: Error) => {
    throw "syscall" in error ? new UsageError(`Cannot write ${path}: ${error.message}`) : error;
  });
}

async function* jsonLines(rejects: Rejects): AsyncGenerator<string> {
  const { quoteInPieces } = await import("#convert/rejects");
  for await (const { raw, ...rest } of rejects.records()) {
    let text = `${JSON.stringify(rest).slice(0, -1)},"raw":`;
    for (const piece of quoteInPieces(raw)) {
      if ((text += piece).length < 65_536) continue;
      yield escapeControls(text);
      text = "";
    }
    yield `${escapeControls(text)}}\n`;
  }
}

async function* forTerminal(chunks: AsyncIterable<Uint8Array>): AsyncGenerator<string> {
  for await (const chunk of chunks) yield Buffer.from(chunk).toString().split(/\r?\n/).map(escapeControls).join("\n");
}
