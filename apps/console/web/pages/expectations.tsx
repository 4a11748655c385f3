import type { VNode } from "preact";
import type { Dated } from "#ops/console";
import type { Expectations } from "#ops/expectations";
import { POLL, useApi } from "../api.ts";
import { Calendar } from "../components/calendar.tsx";
import { Dismissal } from "../components/dismissal.tsx";
import { TimeAgo } from "../components/labels.tsx";
import { ApiContent, Card, EmptyState, Table } from "../components/layout.tsx";
import { ListingAge } from "../components/lists.tsx";
import { escapeControls, formatCount } from "../format.ts";
import { historyUrl } from "../router.ts";

/** The tab of a dataset's page that has its new fields, its unusual files and its calendar. */
export function ExpectationsTab({ dataset }: { dataset: string }): VNode {
  const path = `/datasets/${dataset}/expectations`;
  return (
    <ApiContent state={useApi<Dated<Expectations>>(path, POLL)}>
      {({ days, volumes, drift, as_of }) => (
        <>
          {drift.length > 0 && <NewFields dataset={dataset} drift={drift} />}
          {volumes?.[0] && <UnusualFiles dataset={dataset} volumes={volumes} />}
          {days ? (
            <Calendar dataset={dataset} days={days} />
          ) : (
            <EmptyState title="No days are expected">
              Give the dataset <code>expect</code> in the config to be told of a missing day.
            </EmptyState>
          )}
          <ListingAge time={as_of} paths={[path]} />
        </>
      )}
    </ApiContent>
  );
}

function NewFields({ dataset, drift }: { dataset: string } & Pick<Expectations, "drift">): VNode {
  return (
    <Card title="New fields that no column reads">
      <Table headings={["Field", "First seen in", ""]}>
        {drift.map(({ id, field, key, load, first_seen_at, dismissed }) => (
          <tr key={id}>
            <td class={dismissed ? "muted" : ""}>
              <code>{escapeControls(field)}</code>
            </td>
            <FileCell name={key} href={historyUrl(dataset, load)} arrivedAt={first_seen_at} />
            <td class="number">
              <Dismissal dataset={dataset} selection={{ fields: [field] }} what={field} dismissed={dismissed} />
            </td>
          </tr>
        ))}
      </Table>
    </Card>
  );
}

function UnusualFiles({ dataset, volumes }: { dataset: string; volumes: NonNullable<Expectations["volumes"]> }): VNode {
  return (
    <Card title="Files of unusual volume">
      <Table headings={["File", "Records#", "Median before it#", ""]}>
        {volumes.map(({ source_id, key, records, median, arrived_at, dismissed }) => (
          <tr key={source_id}>
            <FileCell name={key} href={historyUrl(dataset, source_id)} arrivedAt={arrived_at} />
            <td class={`number ${dismissed ? "muted" : "error-text"}`}>{formatCount(records)}</td>
            <td class="number">{median === null ? "–" : formatCount(Math.round(median))}</td>
            <td class="number">
              <Dismissal dataset={dataset} selection={{ files: [source_id] }} what={key} dismissed={dismissed} />
            </td>
          </tr>
        ))}
      </Table>
    </Card>
  );
}

function FileCell({ name, href, arrivedAt }: Record<"name" | "href" | "arrivedAt", string>): VNode {
  return (
    <td class="wide">
      <a href={href}>{escapeControls(name)}</a>
      <small>
        Arrived <TimeAgo time={arrivedAt} />
      </small>
    </td>
  );
}

/** For the dataset's other tabs, so that drift is seen without being looked for. */
export function DriftWarning({ dataset }: { dataset: string }): VNode | null {
  const { data } = useApi<Expectations>(`/datasets/${dataset}/expectations`);
  const names = data?.drift.flatMap(({ field, dismissed }) => (dismissed ? [] : field)) ?? [];
  if (names.length === 0) return null;
  return (
    <p class="callout warn">
      Files have brought new fields that no column reads: <code>{escapeControls(names.slice(0, 5).join(", "))}</code>
      {names.length > 5 && ", …"}. <a href={`/datasets/${dataset}/expectations`}>See where</a>
    </p>
  );
}
