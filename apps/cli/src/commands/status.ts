import type { Command } from "commander";
import { UsageError } from "#contract";
import type { StatusReport } from "#ops/status";
import { contextOptions, loadConfig, openContext } from "../context.ts";
import { type MetricsFlags, openMetrics, withMetricsFlags } from "../metrics.ts";
import { addQueueCommand, DATASET_FLAGS, parseInterval, type QueueFlags } from "../options.ts";
import { EXIT, reportDatasetError, stopSignal } from "../process.ts";
import { openEventLog, printJson, suggest } from "../terminal/output.ts";

interface Flags extends QueueFlags, MetricsFlags {
  every?: number;
}

export function statusCommand(program: Command): void {
  const examples = ["status", "status --dataset orders --json", "status --every 1m --metrics-port 9464"];
  withMetricsFlags(addQueueCommand(program, "status", examples))
    .description("show each dataset's backlog, dead letters and freshness; exit 1 if one is unhealthy")
    .option("--every <duration>", "keep running: check at this interval, and send notifications", parseInterval)
    .action((flags: Flags) => (flags.every === undefined ? checkOnce(flags) : checkRepeatedly(flags, flags.every)));
}

async function checkOnce(flags: Flags): Promise<void> {
  if (flags.metricsPort !== undefined) throw new UsageError("--metrics-port needs --every.");
  const [config, { status }, emit] = await Promise.all([
    loadConfig(flags, DATASET_FLAGS),
    import("#library/status"),
    openEventLog(flags),
  ]);
  const reports = await status(config, contextOptions(flags, emit));
  await printReports(reports, flags);

  if (!flags.json && reports.some((report) => "healthy" in report && report.dead_letters > 0)) {
    suggest("For the dead letters", "dlq list", flags);
  }
  for (const report of reports) {
    if ("error" in report) reportDatasetError(report.dataset, report.error);
    else if (!report.healthy) process.exitCode ||= EXIT.failure;
  }
}

async function checkRepeatedly(flags: Flags, everyMs: number): Promise<void> {
  const signal = stopSignal();
  const [{ watch }, log] = await Promise.all([import("#ops/status"), openEventLog(flags)]);
  const { emit, report: updateMetrics } = await openMetrics(flags, "monitor", [], log);
  try {
    const context = await openContext(flags, emit);
    const onReading = context.datasets.some(({ settings }) => settings.notify.length > 0)
      ? (await import("#ops/notify")).notifyOnReadings(context.datasets, { signal, emit })
      : undefined;
    for await (const reports of watch(context, everyMs, { signal, emit, onReading })) {
      updateMetrics?.(reports);
      await printReports(reports, flags);
      for (const { dataset, error } of reports.filter((report) => "error" in report)) {
        emit({ event: "dataset_failed", dataset, message: error.message });
      }
    }
  } catch (error) {
    if (!signal.aborted) throw error;
  }
}

async function printReports(reports: readonly StatusReport[], { json }: Flags): Promise<void> {
  const { asJson, printStatus } = await import("../terminal/status.ts");
  if (json) reports.map(asJson).forEach(printJson);
  else printStatus(reports.filter((report) => "healthy" in report));
}
