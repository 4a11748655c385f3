import type { Command } from "commander";
import { UsageError } from "#contract";
import type { PassReport, ProducerOptions } from "../../../producer/src/index.ts";
import { loadConfig } from "../context.ts";
import { type MetricsFlags, openMetrics, withMetricsFlags } from "../metrics.ts";
import { addCommand, type ConfigFlags, integerUpTo, parseInterval } from "../options.ts";
import { reportDatasetError, stopSignal } from "../process.ts";
import { note, openEventLog, print, printJson } from "../terminal/output.ts";
import { formatTable, plural } from "../terminal/text.ts";

interface Flags extends ConfigFlags, MetricsFlags {
  every?: number;
  all?: boolean;
  depth: number;
}

const COLUMNS = ["listed", "enqueued", "finished", "quarantined", "waiting", "unmatched"] as const;

export function produceCommand(program: Command): void {
  const examples = ["produce", "produce --every 30s --metrics-port 9464", "produce --dataset orders --all"];
  withMetricsFlags(addCommand(program, "produce", examples))
    .description("list the inputs and enqueue one job per pending source")
    .option("--every <duration>", "keep running, and list the inputs at this interval", parseInterval)
    .option("--all", "enqueue finished sources too, so that missing output is rebuilt")
    .option("--depth <n>", "the maximum number of jobs to keep in the queue", integerUpTo(1_000_000), 10_000)
    .action(action);
}

async function action(flags: Flags): Promise<void> {
  const { dataset: datasets, every: everyMs } = flags;
  const once = everyMs === undefined;
  if (once && flags.metricsPort !== undefined) throw new UsageError("--metrics-port needs --every.");
  const signal = stopSignal();
  const config = await loadConfig(flags);
  const { runProducer } = await import("../../../producer/src/index.ts");
  const { selectDatasets } = await import("#dataset");
  const log = await openEventLog(flags, once ? ["dataset_produced"] : []);
  const { emit, report: setGauges } = await openMetrics(flags, "producer", selectDatasets(config, datasets), log);

  function onPass(reports: readonly PassReport[]): void {
    if (flags.json) reports.map(asJson).forEach(printJson);
    else if (once) printTable(reports);
    for (const { dataset, error } of reports.filter((report) => "error" in report)) {
      if (once) reportDatasetError(dataset, error);
      else emit({ event: "dataset_failed", dataset, message: error.message });
    }
  }
  // This lists the inputs a second time, so it is done only when metrics are served.
  const afterPass: ProducerOptions["afterPass"] =
    setGauges &&
    (async (context) => setGauges(await (await import("#ops/status")).statusDespiteRedis(context, { signal, emit })));
  try {
    await runProducer(config, { ...flags, datasets, everyMs, signal, emit, onPass, afterPass });
  } catch (error) {
    // With --every, a signal is the normal way to stop, so the abort is not an error.
    if (once || !signal.aborted) throw error;
  }
}

function asJson(report: PassReport): object {
  if ("error" in report) return { dataset: report.dataset, error: { message: report.error.message } };
  const { dataset, produced, paused } = report;
  const { deferred, ...counts } = produced;
  return { dataset, ...counts, ...(deferred > 0 && { deferred }), ...(paused && { paused: true }) };
}

function printTable(reports: readonly PassReport[]): void {
  const passes = reports.filter((report) => "produced" in report);
  const rows = passes.map(({ dataset, produced }) => [dataset, ...COLUMNS.map((name) => produced[name])]);
  if (rows.length > 0) print(formatTable(["Dataset", ...COLUMNS], rows));
  for (const { dataset, paused } of passes) if (paused) note(`${dataset} is paused, so no jobs were enqueued for it.`);
  const deferred = passes.reduce((sum, { produced }) => sum + produced.deferred, 0);
  if (deferred > 0) note(`The queue is full, so ${plural(deferred, "source")} must wait for a later pass.`);
}
