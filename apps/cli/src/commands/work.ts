import { type Command, Option } from "commander";
import { loadConfig } from "../context.ts";
import { type MetricsFlags, openMetrics, withMetricsFlags } from "../metrics.ts";
import { addCommand, type ConfigFlags, integerUpTo, parseInterval } from "../options.ts";
import { stopSignal } from "../process.ts";
import { openEventLog, printJson } from "../terminal/output.ts";

interface Flags extends ConfigFlags, MetricsFlags {
  concurrency?: number;
  untilEmpty?: boolean;
  grace: number;
}

export function workCommand(program: Command): void {
  withMetricsFlags(
    addCommand(program, "work", ["work", "work --grace 25s --metrics-port 9464", "work --until-empty --json"]),
  )
    .description("take jobs from the queue and load them")
    .option("--concurrency <n>", "jobs to process at once (default: two per core)", integerUpTo(1000))
    .option("--until-empty", "exit once no job is waiting, delayed or active")
    .addOption(
      new Option("--grace <duration>", "on SIGTERM, how long jobs may run before they are returned to the queue")
        .argParser(parseInterval)
        .default(5000, "5s"),
    )
    .action(action);
}

async function action(flags: Flags): Promise<void> {
  const signal = stopSignal();
  const config = await loadConfig(flags);
  const [{ selectDatasets }, log] = await Promise.all([import("#dataset"), openEventLog(flags)]);
  const { emit } = await openMetrics(flags, "worker", selectDatasets(config, flags.dataset), log);
  const { runWorker } = await import("../../../worker/src/index.ts");
  const { dataset: datasets, concurrency, untilEmpty, grace: graceMs } = flags;
  const onResult = flags.json ? printJson : () => {};
  await runWorker(config, { datasets, concurrency, untilEmpty, graceMs, signal, emit, onResult });
}
