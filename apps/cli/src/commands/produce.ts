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
  listen?: number;
  listenHost: string;
  sqs?: string;
  all?: boolean;
  depth: number;
}

/** With events, a pass only has to find the few files whose events were lost. */
const BACKSTOP_MS = 5 * 60_000;
const MIN_PUBLIC_TOKEN_LENGTH = 16;

const COLUMNS = ["listed", "enqueued", "finished", "quarantined", "waiting", "unmatched"] as const;

export function produceCommand(program: Command): void {
  const examples = [
    "produce",
    "produce --every 30s --metrics-port 9464",
    "produce --listen 4781",
    "produce --sqs https://sqs.eu-west-1.amazonaws.com/111122223333/headrace --every 10m",
    "produce --dataset orders --all",
  ];
  withMetricsFlags(addCommand(program, "produce", examples))
    .description("list the inputs and enqueue one job per pending source")
    .option("--every <duration>", "keep running, and list the inputs at this interval (with events: 5m)", parseInterval)
    .option("--listen <port>", "take bucket events at POST /events; needs HEADRACE_EVENTS_TOKEN", integerUpTo(65_535))
    .option("--listen-host <address>", "the address to take them on", "127.0.0.1")
    .option("--sqs <url>", "take bucket events from this SQS queue")
    .option("--all", "enqueue finished sources too, so that missing output is rebuilt")
    .option("--depth <n>", "the maximum number of jobs to keep in the queue", integerUpTo(1_000_000), 10_000)
    .action(action);
}

async function action(flags: Flags): Promise<void> {
  const takesEvents = flags.listen !== undefined || flags.sqs !== undefined;
  const { dataset: datasets, every: everyMs = takesEvents ? BACKSTOP_MS : undefined } = flags;
  const webhook = webhookOf(flags);
  const once = everyMs === undefined;
  if (once && flags.metricsPort !== undefined) throw new UsageError("--metrics-port needs --every, --listen or --sqs.");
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
    await runProducer(config, { ...flags, datasets, everyMs, webhook, signal, emit, onPass, afterPass });
  } catch (error) {
    // A signal is the normal way to stop a producer that keeps running, so the abort is not an error.
    if (once || !signal.aborted) throw error;
  }
}

function webhookOf({ listen: port, listenHost }: Flags): ProducerOptions["webhook"] {
  if (port === undefined) return undefined;
  // Given an empty host, Node would listen on every interface.
  const host = listenHost || "127.0.0.1";
  const token = process.env.HEADRACE_EVENTS_TOKEN?.trim() ?? "";
  if (!/^[!-~]+$/.test(token)) {
    throw new UsageError("--listen needs a token of visible ASCII characters in HEADRACE_EVENTS_TOKEN.");
  }
  if (token.length < MIN_PUBLIC_TOKEN_LENGTH && !/^(localhost|::1|127(\.\d+){3})$/.test(host)) {
    throw new UsageError(
      `Others can reach ${host}, so HEADRACE_EVENTS_TOKEN needs at least ${MIN_PUBLIC_TOKEN_LENGTH} characters.`,
    );
  }
  return { host, port, token };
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
