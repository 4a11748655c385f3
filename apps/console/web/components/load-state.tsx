// Says whether a load is current, and what readers see in its place.
import type { ComponentChildren, VNode } from "preact";
import type { Delivery, DeliveryRef, VisibilityFields } from "#ops/show";
import { escapeControls, formatTime } from "../format.ts";
import { historyUrl } from "../router.ts";
import { Badge, StatusBadge } from "./labels.tsx";

/** A delivery, or a row of the list of loads. */
type Load = Pick<Delivery, "dataset" | "version" | "status"> & Partial<VisibilityFields>;

/** Only a delivery that itself gives readers its rows is green. */
export function LoadBadge(load: Load): VNode {
  const { status, version, current, current_version = version, current_delivery, replaced_by } = load;
  if (current === undefined || (status !== "loaded" && status !== "duplicate")) return <StatusBadge status={status} />;
  if (current && !current_delivery) return <Badge tone="good">Current</Badge>;
  if (replaced_by || (version < current_version && current_delivery)) return <Badge tone="plain">Replaced</Badge>;
  return <Badge tone="plain">{current ? "Sent again" : "Not current"}</Badge>;
}

/** The sentences that explain the badge. There are none for an ordinary current load. */
export function explainLoad(load: Load): ComponentChildren[] {
  const { dataset, version, current, current_version = version, current_delivery: other, duplicate_of: twin } = load;
  const link = (to: DeliveryRef): VNode => (
    <>
      <a href={historyUrl(dataset, to.key)}>{escapeControls(to.key)}</a>, delivered {formatTime(to.delivered_at)}
    </>
  );
  const sentences: ComponentChildren[] = [];
  if (version !== current_version) {
    const readers = `Readers ${version > current_version ? "still " : ""}see version ${current_version}`;
    const rest = other ? (
      <>
        which has the load {shortHash(other.load)} of {link(other)}
      </>
    ) : (
      "which has no current load of this file"
    );
    sentences.push(
      <>
        {readers}, {rest}.{" "}
      </>,
    );
  } else if (other && current)
    sentences.push(<>Its rows are current through {link(other)}, which has the same bytes. </>);
  else if (other)
    sentences.push(
      <>
        Replaced by the load {shortHash(other.load)} of {link(other)}.{" "}
      </>,
    );
  if (twin) sentences.push(<>A duplicate of {link(twin)}. </>);
  return sentences;
}

export function shortHash(hash: string): VNode {
  return <code title={hash}>{hash.slice(0, 12)}</code>;
}
