import { Counter, Histogram, type Registry } from "prom-client";
import type { Emit, EventOutcome } from "../events.ts";

const STATUSES = ["loaded", "duplicate", "unchanged", "quarantined", "ignored", "failed"] as const;
const EVENT_OUTCOMES: readonly EventOutcome[] = ["accepted", "ignored", "malformed", "postponed", "refused"];
const DURATION_BUCKETS = [0.1, 0.3, 1, 3, 10, 30, 100, 300, 1000, 3600];
/** Maps each `outcome` label to its field in `Counts`. Every record that was read has exactly one outcome. */
const COUNT_BY_OUTCOME = {
  loaded: "loaded",
  quarantined: "quarantined",
  duplicate: "duplicates",
  filtered: "filtered",
  skipped: "skipped",
} as const;

function counter(registry: Registry, name: string, help: string, ...labels: string[]): Counter {
  return new Counter({
    name: `headrace_${name}_total`,
    help,
    labelNames: ["dataset", ...labels],
    registers: [registry],
  });
}

/**
 * Returns a listener that counts a worker's events. Each series is created at zero, because Prometheus sees no increase
 * in a series whose first sample is 1.
 */
export function registerWorkerCounters(registry: Registry, datasets: readonly string[]): Emit {
  const files = counter(registry, "files", "Attempts at a source, by their result.", "status");
  const records = counter(registry, "records", "Records of loaded files, by what became of them.", "outcome");
  const repaired = counter(registry, "repaired_records", "Loaded records in which a value was repaired.");
  const bytes = counter(registry, "bytes", "Bytes of loaded sources, as they were stored.");
  const retries = counter(registry, "retries", "Failed attempts that will be tried again.");
  const archiveFailures = counter(
    registry,
    "archive_failures",
    "Attempts that loaded a source but did not archive it.",
  );
  const gone = counter(registry, "sources_gone", "Sources that were overwritten or deleted before they were loaded.");
  const duration = new Histogram({
    name: "headrace_load_duration_seconds",
    help: "From taking a job to its end, for loaded sources.",
    labelNames: ["dataset"],
    buckets: DURATION_BUCKETS,
    registers: [registry],
  });

  for (const dataset of datasets) {
    for (const status of STATUSES) files.inc({ dataset, status }, 0);
    for (const outcome of Object.keys(COUNT_BY_OUTCOME)) records.inc({ dataset, outcome }, 0);
    for (const metric of [repaired, bytes, retries, archiveFailures, gone]) metric.inc({ dataset }, 0);
    duration.zero({ dataset });
  }

  return (event) => {
    if (event.event === "job_retried") retries.inc({ dataset: event.dataset });
    if (event.event !== "source_settled") return;
    const { dataset } = event;
    files.inc({ dataset, status: event.status });
    if (event.status === "failed") {
      if (event.code === "archive_failed") archiveFailures.inc({ dataset });
      else if (event.kind === "gone") gone.inc({ dataset });
    } else if (event.status === "loaded") {
      for (const [outcome, count] of Object.entries(COUNT_BY_OUTCOME))
        records.inc({ dataset, outcome }, event.counts[count]);
      repaired.inc({ dataset }, event.counts.repaired);
      bytes.inc({ dataset }, event.bytes);
      duration.observe({ dataset }, event.ms / 1000);
    }
  };
}

/** Returns a listener that counts a producer's events. */
export function registerProducerCounters(registry: Registry, datasets: readonly string[]): Emit {
  const discovered = counter(registry, "files_discovered", "Pending sources that were found and enqueued.");
  const events = new Counter({
    name: "headrace_events_total",
    help: "Events from buckets, by what became of them.",
    labelNames: ["outcome"],
    registers: [registry],
  });
  for (const dataset of datasets) discovered.inc({ dataset }, 0);
  for (const outcome of EVENT_OUTCOMES) events.inc({ outcome }, 0);
  return (event) => {
    if (event.event === "event_received") events.inc({ outcome: event.outcome });
    else if (event.event === "dataset_produced" || event.event === "events_produced") {
      discovered.inc({ dataset: event.dataset }, event.enqueued);
    }
  };
}

/** Returns a listener that counts a publisher's events. */
export function registerPublisherCounters(registry: Registry, datasets: readonly string[]): Emit {
  const passes = counter(registry, "publish_passes", "Passes over a dataset's tables, by their result.", "result");
  const failures = counter(registry, "publish_failures", "Passes that failed, by the error's code.", "code");
  const compactionFailures = counter(registry, "compaction_failures", "Compactions that were left for a later pass.");
  const duration = new Histogram({
    name: "headrace_publish_duration_seconds",
    help: "From the start of a pass to its end, for passes that changed a table.",
    labelNames: ["dataset"],
    buckets: DURATION_BUCKETS,
    registers: [registry],
  });
  for (const dataset of datasets) {
    for (const result of ["changed", "unchanged", "failed"]) passes.inc({ dataset, result }, 0);
    compactionFailures.inc({ dataset }, 0);
    duration.zero({ dataset });
  }

  return (event) => {
    if (event.event === "compaction_failed") compactionFailures.inc({ dataset: event.dataset });
    else if (event.event === "publish_failed") {
      passes.inc({ dataset: event.dataset, result: "failed" });
      failures.inc({ dataset: event.dataset, code: event.code });
    } else if (event.event === "dataset_published") {
      const { dataset, changed, ms } = event;
      passes.inc({ dataset, result: changed.length > 0 ? "changed" : "unchanged" });
      if (changed.length > 0) duration.observe({ dataset }, ms / 1000);
    }
  };
}
