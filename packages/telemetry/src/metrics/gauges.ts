import { Gauge, type Registry } from "prom-client";
import { type DatasetStats, isPublishingBlocked } from "../dataset-stats.ts";

/** The latest stats of a dataset, or the error that prevented reading them from storage and the queue. */
export type DatasetReport = DatasetStats | { readonly dataset: string; readonly error: Error };

type GaugeSample = readonly [value: number | null, labels?: Record<string, string>];

/** Returns infinity for something that never happened, so that alerts of the form "longer ago than" fire. */
function secondsSince(time: string | null): number {
  return time === null ? Infinity : Math.max(0, Date.now() - Date.parse(time)) / 1000;
}

/** Ages are computed at each scrape, so they keep rising between reports. */
export function registerDatasetGauges(registry: Registry, latest: () => readonly DatasetReport[]): void {
  function gauge(
    name: string,
    help: string,
    samplesOf: (report: DatasetReport) => GaugeSample[],
    ...labels: string[]
  ): void {
    new Gauge({
      name: `headrace_${name}`,
      help,
      labelNames: ["dataset", ...labels],
      registers: [registry],
      collect() {
        this.reset();
        for (const report of latest()) {
          for (const [value, extraLabels] of samplesOf(report)) {
            if (value !== null) this.set({ dataset: report.dataset, ...extraLabels }, value);
          }
        }
      },
    });
  }
  const single = (name: string, help: string, valueOf: (stats: DatasetStats) => number | null): void =>
    gauge(name, help, (report) => ("error" in report ? [] : [[valueOf(report)]]));
  const byState = (name: string, help: string, valueOf: (stats: DatasetStats) => Record<string, number>): void =>
    gauge(
      name,
      help,
      (report) => ("error" in report ? [] : Object.entries(valueOf(report)).map(([state, n]) => [n, { state }])),
      "state",
    );
  const byTable = (field: "version" | "rows" | "files", help: string): void =>
    gauge(
      `table_${field}`,
      help,
      (report) => ("error" in report ? [] : report.tables.map((each) => [each[field], { table: each.table }])),
      "table",
    );
  /** The age of an event that Redis records. Without Redis it is left out, as null then means unknown, not never. */
  const eventAge = (name: string, help: string, valueOf: (stats: DatasetStats) => string | null): void =>
    single(name, help, (stats) => (stats.queued === null ? null : secondsSince(valueOf(stats))));

  gauge("dataset_up", "Whether the dataset's input and output could be listed.", (report) => [
    ["error" in report ? 0 : 1],
  ]);
  single("listed_files", "Sources in the input, in whatever state.", (stats) => stats.listed);
  byState("unprocessed_files", "Sources that are neither finished nor dead letters.", (stats) => ({
    pending: stats.backlog,
    waiting: stats.waiting,
    unmatched: stats.unmatched,
  }));
  single("unread_files", "Unmatched files whose names are not temporary.", (stats) => stats.unread);
  single("old_revision", "Whether a revision above the config's is registered.", (stats) =>
    Number(stats.revision < stats.newest_revision),
  );
  single("contract_refused", "Whether the config's contract cannot be registered.", (stats) =>
    Number(stats.contract_refusal !== null),
  );
  single("shifted_input", "Whether the input points above or below the folder that was loaded.", (stats) =>
    Number(stats.shifted_input),
  );
  single("backlog_bytes", "Bytes of the pending sources.", (stats) => stats.backlog_bytes);
  byState(
    "oldest_file_age_seconds",
    "Since the oldest unprocessed source was written; 0 if there is none.",
    (stats) => ({
      pending: stats.oldest_pending_at === null ? 0 : secondsSince(stats.oldest_pending_at),
      waiting: stats.oldest_waiting_at === null ? 0 : secondsSince(stats.oldest_waiting_at),
    }),
  );
  single("version_gap_files", "Sources that the contract's version lacks to be current.", (stats) => stats.version_gap);
  single("paused_seconds", "Since the dataset was paused; 0 if it is not.", (stats) =>
    stats.paused_at === null ? 0 : secondsSince(stats.paused_at),
  );
  single("queue_depth", "Jobs that are waiting, delayed or active.", (stats) => stats.queued);
  single("dead_letters", "Sources that wait for an operator.", (stats) => stats.dead_letters);
  single("last_load_age_seconds", "Since the last load.", (stats) => secondsSince(stats.last_load_at));
  single("expect_every_seconds", "The config's expect_every.", (stats) => stats.expect_every_seconds);
  single("missing_periods", "Expected days that are overdue.", (stats) => stats.missing_periods.length);
  single("unusual_volumes", "Current files far from the usual size.", (stats) => stats.unusual_volumes.length);
  single("drifted_fields", "New fields that the contract does not read.", (stats) => stats.drift.length);
  single("publish_lag_seconds", "Since the tables fell behind the current loads; 0 if they are not.", (stats) =>
    stats.unpublished_since === null ? 0 : secondsSince(stats.unpublished_since),
  );
  single("publish_blocked", "Whether publishing has failed in a way that no retry mends.", (stats) =>
    Number(isPublishingBlocked(stats)),
  );
  single("undelivered_age_seconds", "Since the oldest undelivered notification was made; 0 if none is.", (stats) =>
    Math.max(0, ...stats.undelivered.map(({ since }) => secondsSince(since))),
  );
  byTable("version", "The table's Delta version.");
  byTable("rows", "Rows in the table.");
  byTable("files", "Live data files of the table.");
  eventAge("last_produced_age_seconds", "Since a producer last listed the dataset.", (stats) => stats.last_produced_at);
  eventAge(
    "last_gone_age_seconds",
    "Since a source was last found gone before it had loaded.",
    (stats) => stats.last_gone_at,
  );
  eventAge(
    "last_archive_failure_age_seconds",
    "Since archiving last failed.",
    (stats) => stats.last_archive_failure_at,
  );
}
