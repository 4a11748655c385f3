import { type Command, Option } from "commander";
import type { DoctorOptions } from "#ops/doctor";
import { loadConfig } from "../context.ts";
import { addDatasetCommand, DATASET_FLAGS, type QueueFlags, usesQueue } from "../options.ts";
import { EXIT, stopSignal } from "../process.ts";
import { print, printJson } from "../terminal/output.ts";
import { escapeControls, paint, plural, wrap } from "../terminal/text.ts";

type Flags = QueueFlags & Pick<DoctorOptions, "role" | "sendTest">;

const COLOURS = { ok: "green", failed: "red", skipped: "dim" } as const;

export function doctorCommand(program: Command): void {
  addDatasetCommand(program, "doctor", ["doctor", "doctor --dataset orders --no-queue", "doctor --role publisher"])
    .description("check the config, the stores and Redis, and say what to fix")
    .option("--send-test", "send a test notification to each receiver")
    .option("--no-queue", "do not check Redis")
    .addOption(
      new Option("--role <role>", "whose credentials these are").choices(["worker", "publisher"]).default("worker"),
    )
    .action(action);
}

async function action(flags: Flags): Promise<void> {
  const [config, { doctor }] = await Promise.all([loadConfig(flags, DATASET_FLAGS), import("#ops/doctor")]);
  let failed = 0;
  for await (const result of doctor(config, {
    datasets: flags.dataset,
    queue: usesQueue(flags),
    role: flags.role,
    sendTest: flags.sendTest,
    signal: stopSignal(),
  })) {
    const { status, check, dataset, message } = result;
    if (status === "failed") failed++;
    const subject = paint("bold", dataset === null ? check : `${dataset} ${check}`);
    if (flags.json) printJson(result);
    else print(wrap(`${paint(COLOURS[status], status.padEnd(8))} ${subject}: ${escapeControls(message)}`, 9));
  }
  if (!flags.json) print(failed === 0 ? "\nAll is well." : `\n${plural(failed, "check")} failed.`);
  if (failed > 0) process.exitCode = EXIT.failure;
}
