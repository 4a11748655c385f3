import type { Command } from "commander";
import { UsageError } from "#contract";
import { callOptions, loadConfig } from "../context.ts";
import { type MetricsFlags, openMetrics, withMetricsFlags } from "../metrics.ts";
import { addQueueCommand, DATASET_FLAGS, integerUpTo, parseInterval, type QueueFlags, usesQueue } from "../options.ts";
import { stopSignal } from "../process.ts";
import { formatTables } from "../publishing.ts";
import { note, openEventLog, print, printJson } from "../terminal/output.ts";

interface Flags extends QueueFlags, MetricsFlags {
  every?: number;
  concurrency: number;
}

/** Most passes end within this. A longer one is aborted, and the next publisher starts it again. */
const GRACE_MS = 5000;

export function publishCommand(program: Command): void {
  const examples = ["publish", "publish --dataset orders --json", "publish --every 30s --metrics-port 9464"];
  withMetricsFlags(addQueueCommand(program, "publish", examples))
    .description("bring the Delta tables up to date with the current loads")
    .option("--every <duration>", "keep running: publish when a worker asks, and at this interval", parseInterval)
    .option("--concurrency <n>", "with --every, datasets to publish at once", integerUpTo(100), 2)
    .action((flags: Flags) => (flags.every === undefined ? publishOnce(flags) : keepPublishing(flags, flags.every)));
}

async function publishOnce(flags: Flags): Promise<void> {
  if (flags.metricsPort !== undefined) throw new UsageError("--metrics-port needs --every.");
  const [config, { publish }, emit] = await Promise.all([
    loadConfig(flags, DATASET_FLAGS),
    import("#library/publish"),
    openEventLog(flags),
  ]);
  const { tables, remarks } = await publish(config, callOptions(flags, emit));
  if (flags.json) return tables.forEach(printJson);
  if (tables.length > 0) print(formatTables(tables));
  remarks.forEach(note);
}

async function keepPublishing(flags: Flags, everyMs: number): Promise<void> {
  const signal = stopSignal();
  const config = await loadConfig(flags, DATASET_FLAGS);
  const [{ selectDatasets }, log] = await Promise.all([import("#dataset"), openEventLog(flags)]);
  const published = selectDatasets(config, flags.dataset).filter(({ publish }) => publish);
  const { emit } = await openMetrics(flags, "publisher", published, log);
  const { runPublisher } = await import("../../../publisher/src/index.ts");
  try {
    await runPublisher(config, {
      datasets: flags.dataset,
      concurrency: flags.concurrency,
      queue: usesQueue(flags),
      everyMs,
      graceMs: GRACE_MS,
      signal,
      emit,
      onChange: (tables) => flags.json && tables.forEach(printJson),
    });
  } catch (error) {
    if (!signal.aborted) throw error;
  }
}
