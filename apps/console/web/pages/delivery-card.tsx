import type { VNode } from "preact";
import type { Manifest } from "#ledger";
import type { Delivery } from "#ops/show";
import { UnignoreButton } from "../components/ignore.tsx";
import { FieldList, ShortHash } from "../components/labels.tsx";
import { Card } from "../components/layout.tsx";
import { explainLoad, LoadBadge } from "../components/load-state.tsx";
import { escapeControls, formatBytes, formatTime, plural } from "../format.ts";
import { historyUrl } from "../router.ts";
import { LoadDetails } from "./load-details.tsx";

/** A zip may have thousands of members, which its manifest lists in full. */
const MAX_NAMES = 10;

export function DeliveryCard({ delivery }: { delivery: Delivery }): VNode {
  const { id, dataset, version, status, error, reason, manifest, originals = [] } = delivery;
  const isDeadLetter = status === "quarantined" || status === "failed";
  return (
    <Card
      title={
        <>
          <LoadBadge {...delivery} />
          Delivered {formatTime(delivery.delivered_at)}
        </>
      }
      actions={
        <>
          {isDeadLetter && (
            <a class="button" href={`/dead-letters/${id}`}>
              Open the dead letter
            </a>
          )}
          {delivery.decisions.some(({ kind }) => kind === "ignore") && <UnignoreButton id={id} dataset={dataset} />}
        </>
      }
    >
      {error && <p class="callout bad">{escapeControls(error.message)}</p>}
      {reason && (
        <p class="callout warn">
          It is {status} because {escapeControls(reason)}.
        </p>
      )}
      {manifest && <LoadNotes delivery={delivery} manifest={manifest} />}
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
            Members: listNames(manifest?.sources.flatMap(({ member }) => member ?? [])),
            "Left out": listNames(manifest?.zip?.left_out),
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

function listNames(names: readonly string[] = []): string {
  const more = names.length > MAX_NAMES ? ` and ${names.length - MAX_NAMES} more` : "";
  return escapeControls(names.slice(0, MAX_NAMES).join(", ")) + more;
}

/** Says what has replaced this load, and which load it duplicates, reloads or fixes. */
function LoadNotes({ delivery, manifest }: { delivery: Delivery; manifest: Manifest }): VNode | null {
  const { dataset, current, duplicate_of } = delivery;
  const { fixes, supersedes, revision } = manifest;
  const notes = [
    ...explainLoad(delivery),
    duplicate_of && current && "Their rows count once. ",
    supersedes && (
      <>
        This is a reload under revision {revision}, which replaced the load <ShortHash hash={supersedes} />.{" "}
      </>
    ),
    fixes && (
      <>
        These are fixed rejects of the load{" "}
        <a href={historyUrl(dataset, fixes.load)}>
          <ShortHash hash={fixes.load} />
        </a>
        , and are current only while it is.
      </>
    ),
  ].filter(Boolean);
  return notes.length > 0 ? <p class="callout plain">{notes}</p> : null;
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
