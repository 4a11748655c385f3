import type { VNode } from "preact";
import type { Delivery } from "#ops/show";
import { FieldList, StatusBadge } from "../components/labels.tsx";
import { Card } from "../components/layout.tsx";
import { escapeControls, formatBytes, formatTime, plural } from "../format.ts";
import { LoadDetails } from "./load-details.tsx";

export function DeliveryCard({ delivery }: { delivery: Delivery }): VNode {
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
