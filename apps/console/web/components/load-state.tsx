// Says whether a load is current, and what readers see in its place.
import type { VNode } from "preact";
import type { Delivery, DeliveryRef, VisibilityFields } from "#ops/show";
import { escapeControls, formatTime } from "../format.ts";
import { historyUrl } from "../router.ts";
import { Badge, ShortHash, StatusBadge } from "./labels.tsx";

/** A delivery, or a row of the list of loads. */
type Load = Pick<Delivery, "dataset" | "version" | "status"> & Partial<VisibilityFields>;

/** The badge is green only if this delivery is current itself, and not just through a duplicate. */
export function LoadBadge(load: Load): VNode {
  const { status, version, current, current_version = version, current_delivery, replaced_by } = load;
  if (current === undefined || (status !== "loaded" && status !== "duplicate")) return <StatusBadge status={status} />;
  if (current && !current_delivery) return <Badge tone="good">Current</Badge>;
  if (replaced_by || (version < current_version && current_delivery)) return <Badge tone="plain">Replaced</Badge>;
  return <Badge tone="plain">{current ? "Sent again" : "Not current"}</Badge>;
}

/** The sentences that explain the badge. There are none for an ordinary current load. */
export function explainLoad(load: Load): VNode[] {
  const { dataset, version, replaced_by, current_delivery, duplicate_of } = load;
  return [
    describeCurrentDelivery(load),
    replaced_by && replaced_by !== current_delivery?.load && (
      <>
        In version {version}, the load <ShortHash hash={replaced_by} /> has replaced this one.{" "}
      </>
    ),
    duplicate_of && (
      <>
        A duplicate of <DeliveryLink dataset={dataset} to={duplicate_of} />.{" "}
      </>
    ),
  ].filter((sentence) => !!sentence);
}

/** Says what readers see in place of this delivery. */
function describeCurrentDelivery(load: Load): VNode | undefined {
  const { dataset, version, current, current_version = version, current_delivery: other } = load;
  const link = other && <DeliveryLink dataset={dataset} to={other} />;
  const otherLoad = other && (
    <>
      the load <ShortHash hash={other.load} /> of {link}
    </>
  );
  if (version !== current_version) {
    const readers = `Readers ${version > current_version ? "still " : ""}see version ${current_version}`;
    return (
      <>
        {readers}, which has {otherLoad ?? "no current load of this file"}.{" "}
      </>
    );
  }
  if (!other) return undefined;
  return current ? (
    <>Its rows are current through {link}, which has the same bytes. </>
  ) : (
    <>Replaced by {otherLoad}. </>
  );
}

function DeliveryLink({ dataset, to }: { dataset: string; to: DeliveryRef }): VNode {
  return (
    <>
      <a href={historyUrl(dataset, to.key)}>{escapeControls(to.key)}</a>, delivered {formatTime(to.delivered_at)}
    </>
  );
}
