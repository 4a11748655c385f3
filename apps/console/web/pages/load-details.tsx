import type { VNode } from "preact";
import type { Manifest } from "#ledger";
import type { Delivery } from "#ops/show";
import { ShortHash } from "../components/labels.tsx";
import { EmptyState, Table, Tabs } from "../components/layout.tsx";
import { RecordCounts } from "../components/problems.tsx";
import { RejectsButtons } from "../components/rejects.tsx";
import { escapeControls, formatBytes, formatCount } from "../format.ts";
import { currentUrlWith, queryParam } from "../router.ts";
import { AuditRows } from "./audit-rows.tsx";

/** The load that a delivery produced. It opens on its tables, unless the URL selects another tab for this delivery. */
export function LoadDetails({ delivery, manifest }: { delivery: Delivery; manifest: Manifest }): VNode {
  const { id, dataset, source, published, status } = delivery;
  const hasRejects = manifest.counts.quarantined > 0 && status !== "erased";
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
      {hasRejects && <RejectsAdvice {...delivery} />}
      <div class="toolbar">
        <Tabs label="Parts of the load" titles={titles} active={view} urlFor={tabUrl} />
        {hasRejects && (
          <div class="controls">
            <RejectsButtons dataset={dataset} of={id} source={source} tables={batchTables} />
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

function RejectsAdvice({ current }: Delivery): VNode {
  return (
    <p class="advice">
      To load the bad records, download the rejects, fix them, keep <code>_rejected_because</code> as it is, and deliver
      them to the input under any name.{" "}
      {current === false
        ? "This load is not current, so take them from the one that is, if there is one."
        : "They are added to the records that have loaded."}
    </p>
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
          <td class="muted">
            <ShortHash hash={sha256} />
          </td>
          <td class="number">{formatCount(rows)}</td>
          <td class="number">{formatBytes(bytes)}</td>
        </tr>
      ))}
    </Table>
  );
}
