// This file and the top of each command's file import nothing heavy, so that `--help` stays fast. A command imports
// what it needs when it runs.
import { readFileSync } from "node:fs";
import { findPackageJSON } from "node:module";
import { Command, CommanderError } from "commander";
import { backfillCommand } from "./commands/backfill.ts";
import { checkCommand } from "./commands/check.ts";
import { consoleCommand } from "./commands/console.ts";
import { dismissCommand } from "./commands/dismiss.ts";
import { dlqCommand } from "./commands/dlq.ts";
import { doctorCommand } from "./commands/doctor.ts";
import { filesCommand } from "./commands/files.ts";
import { initCommand } from "./commands/init.ts";
import { pauseCommands } from "./commands/pause.ts";
import { produceCommand } from "./commands/produce.ts";
import { promoteCommand } from "./commands/promote.ts";
import { pruneCommand } from "./commands/prune.ts";
import { publishCommand } from "./commands/publish.ts";
import { rejectsCommand } from "./commands/rejects.ts";
import { reloadCommand } from "./commands/reload.ts";
import { retractCommand } from "./commands/retract.ts";
import { runCommand } from "./commands/run.ts";
import { showCommand } from "./commands/show.ts";
import { sqlCommand } from "./commands/sql.ts";
import { statusCommand } from "./commands/status.ts";
import { verifyCommand } from "./commands/verify.ts";
import { workCommand } from "./commands/work.ts";
import { exit, EXIT, exitCodeFor, installSignalHandlers, interruptedExitCode, printError } from "./process.ts";

const { version, description } = JSON.parse(readFileSync(findPackageJSON(import.meta.url)!, "utf8"));

const program = new Command("headrace")
  .description(`${description}.`)
  .version(version)
  .exitOverride()
  .configureOutput({ outputError: (text) => printError(text.replace(/^error: /, "").trimEnd()) })
  .addHelpText(
    "after",
    `
Examples:
  headrace init orders.csv
  headrace check orders.csv --contract orders.yaml
  headrace run --contract orders.yaml --input drop --output lake
  headrace produce && headrace work --until-empty

Exit status: 0 success; 1 a file was quarantined or failed; 2 bad usage, config or contract.`,
  );
for (const register of [
  initCommand,
  runCommand,
  checkCommand,
  sqlCommand,
  filesCommand,
  produceCommand,
  workCommand,
  publishCommand,
  statusCommand,
  showCommand,
  dlqCommand,
  pauseCommands,
  dismissCommand,
  rejectsCommand,
  reloadCommand,
  retractCommand,
  verifyCommand,
  pruneCommand,
  backfillCommand,
  promoteCommand,
  consoleCommand,
  doctorCommand,
])
  register(program);

installSignalHandlers();
try {
  await program.parseAsync();
} catch (error) {
  if (error instanceof CommanderError) process.exitCode = error.exitCode === 0 ? 0 : EXIT.usage;
  else if (interruptedExitCode()) process.exitCode = interruptedExitCode();
  else {
    const code = await exitCodeFor(error);
    if (code === undefined) throw error;
    printError((error as Error).message);
    process.exitCode = code;
  }
}
await exit();
