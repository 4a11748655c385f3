import type { DatasetStatus, StatusReport } from "#ops/status";
import { formatDuration, plural, summarizeTroubles } from "#telemetry";
import { describeDrift } from "./drift.ts";
import { print } from "./output.ts";
import { escapeControls, formatTable, paint, wrap } from "./text.ts";

export function asJson(report: StatusReport): object {
  return "error" in report
    ? { dataset: report.dataset, healthy: false, error: { message: report.error.message } }
    : report;
}

/** Prints a row for each dataset, then its health issues and what waits. A column that no dataset uses is left out. */
export function printStatus(statuses: readonly DatasetStatus[]): void {
  if (statuses.length === 0) return;
  const age = (time: string): string => formatDuration(Date.now() - Date.parse(time));
  const ago = (time: string | null): string => (time === null ? "never" : `${age(time)} ago`);

  const columns = Object.entries<(status: DatasetStatus) => string | number>({
    Dataset: (row) => row.dataset,
    health: (row) => (row.healthy ? paint("green", "healthy") : paint("red", "unhealthy")),
    ...(statuses.some((row) => row.paused_at) && {
      paused: (row: DatasetStatus) => (row.paused_at ? paint("yellow", ago(row.paused_at)) : "-"),
    }),
    backlog: (row) => row.backlog,
    oldest: (row) => (row.oldest_pending_at === null ? "-" : age(row.oldest_pending_at)),
    ...(statuses.some((row) => row.queued !== null) && { queued: (row: DatasetStatus) => row.queued! }),
    ...(statuses.some((row) => row.waiting) && { waiting: (row: DatasetStatus) => row.waiting }),
    ...(statuses.some((row) => row.unmatched) && { unmatched: (row: DatasetStatus) => row.unmatched }),
    ...(statuses.some((row) => row.version_gap) && { "version gap": (row: DatasetStatus) => row.version_gap }),
    "dead letters": (row) => row.dead_letters,
    "last load": (row) => ago(row.last_load_at),
    ...(statuses.some((row) => row.drift.length) && { "new fields": (row: DatasetStatus) => row.drift.length }),
    expected: ({ next_due_at: due, expect_every_seconds: every }) => {
      if (due !== null) return `in ${formatDuration(Date.parse(due) - Date.now())}`;
      return every === null ? "-" : `every ${formatDuration(every * 1000)}`;
    },
    ...(statuses.some((row) => row.queued !== null) && {
      "last listed": (row: DatasetStatus) => ago(row.last_produced_at),
    }),
  });
  const rows = statuses.map((status) => columns.map(([, cell]) => cell(status)));
  const headings = columns.map(([heading]) => heading);
  print(formatTable(headings, rows));

  const remarks = statuses.flatMap((status) =>
    remarksOn(status).map((remark) => wrap(`${paint("bold", status.dataset)}: ${escapeControls(remark)}`, 2)),
  );
  if (remarks.length > 0) print(`\n${remarks.join("\n")}`);
}

function remarksOn({ troubles, drift, oldest_waiting: oldest, undelivered }: DatasetStatus): string[] {
  const remarks = [...summarizeTroubles(troubles), ...describeDrift(drift)];
  if (oldest) remarks.push(`${oldest.key} has waited longest, because ${oldest.reason}.`);
  for (const { receiver, count, failure } of undelivered) {
    if (troubles.some(({ subject }) => subject === receiver)) continue;
    remarks.push(`${receiver} has yet to accept ${plural(count, "notification")}. ${failure?.message ?? ""}`.trim());
  }
  return remarks;
}
