import type { VNode } from "preact";
import type { Manifest } from "#ledger";
import type { Delivery } from "#ops/show";
import type { AuditPage } from "#ops/console";
import { useApi } from "../api.ts";
import { FieldList, StatusBadge } from "../components/labels.tsx";
import { ApiContent, Card, EmptyState, PageHeader, Table, Tabs } from "../components/layout.tsx";
import { Pager } from "../components/lists.tsx";
import { RejectsButtons } from "../components/operations.tsx";
import { fieldName, RecordCounts } from "../components/problems.tsx";
import { escapeControls, formatBytes, formatCount, formatTime, plural } from "../format.ts";
import { buildUrl, currentUrlWith, queryParam, queryParams } from "../router.ts";

interface HistoryResponse {
  readonly deliveries: readonly Delivery[];
  readonly earlier: number;
}

/** Polls for as long as a delivery is queued or pending. */
function pollMs(history?: HistoryResponse): number | undefined {
  const has = (wanted: string): boolean | undefined => history?.deliveries.some(({ status }) => status === wanted);
  return has("queued") ? 2000 : has("pending") ? 30_000 : undefined;
}

export function HistoryPage(): VNode {
  const query = queryParams("name", "dataset", "deep", "limit");
  const response = useApi<HistoryResponse>(buildUrl("/history", query), pollMs);
  const found = response.data && response.data.deliveries.length + response.data.earlier;
  const subtitle = found ? `${found === 1 ? "1 delivery" : `${found} deliveries, newest first`}.` : null;
  return (
    <>
      <PageHeader title={escapeControls(query.name)} back={["Loads", "/loads"]} subtitle={subtitle} />
      <ApiContent state={response}>
        {({ deliveries, earlier }) => (
          <>
            {deliveries.length === 0 && (
              <EmptyState title="Nothing was found with this name">
                Give a file's whole key or URL, or at least 6 digits of a hash.
              </EmptyState>
            )}
            {deliveries.toReversed().map((delivery) => (
              <DeliveryCard key={delivery.id} delivery={delivery} />
            ))}
            {earlier > 0 && (
              <a class="button" href={currentUrlWith({ limit: Math.min(1000, deliveries.length + 50) })}>
                Show earlier deliveries
              </a>
            )}
          </>
        )}
      </ApiContent>
    </>
  );
}

function DeliveryCard({ delivery }: { delivery: Delivery }): VNode {
  const { id, dataset, version, status, error, reason, manifest, originals = [] } = delivery;
  const isDeadLetter = status === "quarantined" || status === "failed";
  return (
    <Card
      title={
        <>
          <StatusBadge status={status} /> Delivered {formatTime(delivery.delivered_at)}
        </>
      }
      actions={
        isDeadLetter && (
          <a class="button" href={`/dead-letters/${id}`}>
            Open the dead letter
          </a>
        )
      }
    >
      {error && <p class="callout bad">{escapeControls(error.message)}</p>}
      {reason && (
        <p class="callout warn">
          It is {status} because {escapeControls(reason)}.
        </p>
      )}
      {status === "duplicate" && <p class="advice">The same bytes had loaded before, so this file added no rows.</p>}
      <div class="two-columns">
        <FieldList
          fields={{
            Dataset: (
              <>
                <a href={`/datasets/${dataset}`}>{dataset}</a>, version {version}
              </>
            ),
            Source: <code>{escapeControls(delivery.source)}</code>,
            "Object version": delivery.version_id && <code>{escapeControls(delivery.version_id)}</code>,
            Size: formatBytes(delivery.bytes),
            Load: delivery.load && <code>{delivery.load}</code>,
            Output: delivery.output && <code>{escapeControls(delivery.output)}</code>,
            Archived: originals.length > 0 && <code>{escapeControls(originals.join(", "))}</code>,
          }}
        />
        <Timeline {...delivery} />
      </div>
      {manifest && <LoadDetails delivery={delivery} manifest={manifest} />}
    </Card>
  );
}

function Timeline({ delivered_at, refusals, decisions, manifest, status }: Delivery): VNode {
  const events = [
    ...refusals.map(({ failed_at, revision, error }) => ({
      at: failed_at,
      tone: "bad",
      text: `Refused under revision ${revision}. ${error.message}`,
    })),
    ...decisions.map(({ decided_at, kind, number }) => ({
      at: decided_at,
      tone: "warn",
      text: `Decision ${number}: ${kind}.`,
    })),
  ];
  if (manifest && status !== "duplicate") {
    const text = `Loaded ${plural(manifest.counts.loaded, "record")} under revision ${manifest.revision}.`;
    events.push({ at: manifest.completed_at, tone: "good", text });
  }
  events.sort((a, b) => a.at.localeCompare(b.at));
  return (
    <ol class="timeline">
      {[{ at: delivered_at, tone: "plain", text: "Delivered." }, ...events].map(({ at, tone, text }, index) => (
        <li key={index} class={tone}>
          <span>{escapeControls(text)}</span>
          <small>{formatTime(at)}</small>
        </li>
      ))}
    </ol>
  );
}

/** The load that a delivery produced. It opens on its tables, unless the URL selects another tab for this delivery. */
function LoadDetails({ delivery, manifest }: { delivery: Delivery; manifest: Manifest }): VNode {
  const { id, dataset, source, published, status } = delivery;
  const view = (queryParam("of") === id && queryParam("view")) || "tables";
  const audit = `Audit rows (${formatCount(manifest.audit?.rows ?? 0)})`;
  const titles = { tables: "Tables", audit, manifest: "Manifest" };
  const tabUrl = (key: string): string => currentUrlWith({ of: id, view: key, offset: 0 });
  const batchTables = manifest.sources.length > 1 ? Object.keys(manifest.tables) : [];
  return (
    <>
      {status === "retracted" && <p class="callout warn">This load was retracted, so readers do not count its rows.</p>}
      {status === "erased" && <p class="callout warn">This load was erased. Only its manifest is kept.</p>}
      {!published && status !== "erased" && (
        <p class="callout bad">
          Its output is missing. <code>headrace verify --repair</code> rebuilds it.
        </p>
      )}
      <RecordCounts counts={manifest.counts} />
      <div class="toolbar">
        <Tabs label="Parts of the load" titles={titles} active={view} urlFor={tabUrl} />
        {manifest.counts.quarantined > 0 && status !== "erased" && (
          <div class="controls">
            <RejectsButtons dataset={dataset} of={manifest.load} source={source} tables={batchTables} />
          </div>
        )}
      </div>
      {view === "audit" && !manifest.audit ? (
        <EmptyState title="No audit rows">Every record loaded as it came.</EmptyState>
      ) : view === "audit" ? (
        <AuditRows {...manifest} />
      ) : view === "manifest" ? (
        <pre tabIndex={0}>{JSON.stringify(manifest, null, 2).split("\n").map(escapeControls).join("\n")}</pre>
      ) : (
        <LoadTables {...manifest} />
      )}
    </>
  );
}

function LoadTables({ tables }: Manifest): VNode {
  return (
    <Table headings={["Table", "Totals", "SHA-256", "Rows#", "Size#"]}>
      {Object.entries(tables).map(([name, { rows, bytes, totals, sha256 }]) => (
        <tr key={name}>
          <td>
            <strong>{name}</strong>
          </td>
          <td class="wide">
            {Object.entries(totals)
              .map(([column, total]) => `${column}: ${total}`)
              .join(", ")}
          </td>
          <td>
            <code class="muted" title={sha256}>
              {sha256.slice(0, 12)}
            </code>
          </td>
          <td class="number">{formatCount(rows)}</td>
          <td class="number">{formatBytes(bytes)}</td>
        </tr>
      ))}
    </Table>
  );
}

function AuditRows({ dataset, version, load }: Manifest): VNode {
  const query = { load, version: String(version), offset: queryParam("offset") };
  const response = useApi<AuditPage>(buildUrl(`/datasets/${dataset}/audit`, query));
  return (
    <ApiContent state={response}>
      {(page) => (
        <div>
          <Table headings={["Line#", "Outcome", "Where", "Why", "Value"]}>
            {page.items.map((row, index) => (
              <tr key={index}>
                <td class="number">{row.line}</td>
                <td>
                  <StatusBadge status={row.outcome} />
                </td>
                <td>
                  {fieldName(row)}
                  {row.member && <small> in {escapeControls(row.member)}</small>}
                </td>
                <td class="wide">
                  {escapeControls(row.message)}
                  {row.raw !== null && (
                    <small>
                      <code>{escapeControls(row.raw)}</code>
                    </small>
                  )}
                </td>
                <td class="wrap">
                  <code>{escapeControls(row.value ?? "")}</code>
                </td>
              </tr>
            ))}
          </Table>
          <Pager page={page} />
        </div>
      )}
    </ApiContent>
  );
}
