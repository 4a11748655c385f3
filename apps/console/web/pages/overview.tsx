import type { VNode } from "preact";
import type { DatasetStatus } from "#ops/status";
import type { Activity, ActivityRange, PartialStatus } from "#ops/console";
import type { StatusJson, StatusResponse } from "../../src/routes/overview.ts";
import { adviceFor } from "../advice.ts";
import { POLL, useApi } from "../api.ts";
import { Chart } from "../components/chart.tsx";
import { Badge, Stat, TimeAgo } from "../components/labels.tsx";
import { ApiContent, PageHeader, Tabs } from "../components/layout.tsx";
import { ListingAge } from "../components/lists.tsx";
import {
  escapeControls,
  formatAge,
  formatBytes,
  formatCount,
  plural,
  formatDuration,
  summarizeTroubles,
} from "../format.ts";
import { buildUrl, currentUrlWith, historyUrl, queryParam } from "../router.ts";

const RANGE_LABELS: Record<ActivityRange, string> = { "1h": "Hour", "24h": "Day", "7d": "Week", "30d": "Month" };

const isPaused = (report: StatusJson): boolean => "paused_at" in report && report.paused_at !== null;
const isPartial = (report: StatusJson): report is PartialStatus => "partial" in report;
const needsAttention = (report: StatusJson): boolean => "error" in report || report.troubles.length > 0;
const isDismissible = (code: string): boolean => code === "missing_period" || code === "unusual_volume";
const urgency = (report: StatusJson): number => (needsAttention(report) ? 2 : Number(isPaused(report)));
const pollSoonerIfPartial = (status?: StatusResponse): number => (status?.datasets.some(isPartial) ? 1000 : POLL());

function summariseHealth(reports: readonly StatusJson[]): string {
  const unhealthy = reports.filter(needsAttention).length;
  const paused = reports.filter(isPaused).length;
  const all = plural(reports.length, "dataset");
  const verb = unhealthy === 1 ? "needs" : "need";
  const isCounting = reports.some(isPartial);
  return [
    unhealthy > 0 ? `${unhealthy} of ${all} ${verb} attention.` : !isCounting && `All is well in ${all}.`,
    paused > 0 && `${paused} ${paused === 1 ? "is" : "are"} paused.`,
    isCounting && "The files in the input are still being counted.",
  ]
    .filter(Boolean)
    .join(" ");
}

export function OverviewPage(): VNode {
  const range = queryParam("range") || "24h";
  const status = useApi<StatusResponse>("/status?partial=true", pollSoonerIfPartial);
  const activity = useApi<{ datasets: Activity[] }>(buildUrl("/activity", { range }), POLL);
  const rangeUrl = (key: string): string => currentUrlWith({ range: key });
  return (
    <>
      <PageHeader title="Overview" subtitle={status.data && summariseHealth(status.data.datasets)}>
        <Tabs label="Period of the charts" titles={RANGE_LABELS} active={range} urlFor={rangeUrl} />
      </PageHeader>
      <ApiContent state={status}>
        {({ datasets, as_of }) => (
          <>
            {datasets
              .toSorted((a, b) => urgency(b) - urgency(a))
              .map((report) => {
                const periods = activity.data?.datasets.find(({ dataset }) => dataset === report.dataset)?.periods;
                return (
                  <section key={report.dataset} class={`card dataset ${["", "paused", "unhealthy"][urgency(report)]}`}>
                    <div>
                      <DatasetTitle report={report} />
                      {"error" in report ? (
                        <p class="callout bad">{escapeControls(report.error.message)}</p>
                      ) : (
                        <StatusStats {...report} />
                      )}
                      {"oldest_waiting" in report && <OldestWaiting {...report} />}
                    </div>
                    {periods ? <Chart periods={periods} /> : <p class="muted">{activity.error?.message}</p>}
                    {"troubles" in report && needsAttention(report) && <HealthIssues {...report} />}
                  </section>
                );
              })}
            <ListingAge time={as_of} paths={["/status", "/activity"]} />
          </>
        )}
      </ApiContent>
    </>
  );
}

function DatasetTitle({ report }: { report: StatusJson }): VNode {
  return (
    <h2>
      <a href={`/datasets/${report.dataset}`}>{report.dataset}</a>
      {needsAttention(report) && <Badge tone="bad">Needs attention</Badge>}
      {isPaused(report) && <Badge tone="warn">Paused</Badge>}
      {urgency(report) === 0 && !isPartial(report) && <Badge tone="good">Healthy</Badge>}
      {"drift" in report && report.drift.length > 0 && (
        <a href={`/datasets/${report.dataset}/expectations`}>
          <Badge tone="warn">{plural(report.drift.length, "new field")}</Badge>
        </a>
      )}
    </h2>
  );
}

function StatusStats(status: DatasetStatus | PartialStatus): VNode {
  const { dataset, last_load_at, expect_every_seconds: every } = status;
  const toneFor = (code: string): "bad" | false => status.troubles.some((issue) => issue.code === code) && "bad";
  return (
    <dl class="stats">
      <Stat name="Last load" tone={toneFor("stale")} note={every && `expected every ${formatDuration(every * 1000)}`}>
        {last_load_at ? (
          <a href={buildUrl("/loads", { dataset })}>
            <TimeAgo time={last_load_at} />
          </a>
        ) : (
          "Never"
        )}
      </Stat>
      <Stat name="Backlog" tone={toneFor("old_backlog")} note={describeBacklog(status)}>
        {isPartial(status) ? <span class="muted">Counting…</span> : formatCount(status.backlog)}
      </Stat>
      <Stat name="Dead letters" tone={toneFor("dead_letters")}>
        <a href={buildUrl("/dead-letters", { dataset })}>{formatCount(status.dead_letters)}</a>
      </Stat>
    </dl>
  );
}

function OldestWaiting({
  dataset,
  oldest_waiting: oldest,
}: Pick<DatasetStatus, "dataset" | "oldest_waiting">): VNode | null {
  return (
    oldest && (
      <p class="muted">
        <a href={historyUrl(dataset, oldest.key)}>{escapeControls(oldest.key)}</a> has waited longest, because{" "}
        {escapeControls(oldest.reason)}.
      </p>
    )
  );
}

function describeBacklog(status: DatasetStatus | PartialStatus): string {
  const queued = status.queued ? `${formatCount(status.queued)} queued` : "";
  if (isPartial(status)) return queued;
  const { backlog_bytes, oldest_pending_at, waiting, unmatched } = status;
  const notes = [
    oldest_pending_at && `${formatBytes(backlog_bytes)}, oldest ${formatAge(oldest_pending_at)}`,
    queued,
    waiting && `${formatCount(waiting)} waiting`,
    unmatched && `${formatCount(unmatched)} unmatched`,
  ];
  return notes.filter(Boolean).join(", ");
}

function HealthIssues({ dataset, troubles, dead_letters_by_code }: DatasetStatus | PartialStatus): VNode {
  return (
    <ul class="health-issues">
      {troubles.map(
        ({ code, message }) =>
          code !== "dead_letters" && !isDismissible(code) && <li key={message}>{escapeControls(message)}</li>,
      )}
      {summarizeTroubles(troubles.filter(({ code }) => isDismissible(code))).map((message) => (
        <li key={message}>
          <a href={`/datasets/${dataset}/expectations`}>{escapeControls(message)}</a>
        </li>
      ))}
      {Object.entries(dead_letters_by_code).map(([code, files]) => (
        <li key={code}>
          <a href={buildUrl("/dead-letters", { dataset, code })}>
            {adviceFor(code).title}: {plural(files, "file")}
          </a>
        </li>
      ))}
    </ul>
  );
}
