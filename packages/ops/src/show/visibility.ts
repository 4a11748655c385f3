/** Whether a load is current, as `show --json` and the console's list of loads give it. */
import { jobId, type Ledger, type LoadVisibility, type ReceiptEntry, unlessDamaged } from "#ledger";
import type { Abortable } from "#store";
import { isoTime } from "../time.ts";

/** Names a delivery other than the one that is described. */
export interface DeliveryRef {
  readonly id: string;
  readonly key: string;
  readonly version: number;
  readonly load: string;
  readonly delivered_at: string;
}

export interface VisibilityFields {
  /** Whether readers see the rows of its load, through this delivery or another with the same bytes. */
  readonly current: boolean;
  /** The version of the contract that readers see. */
  readonly current_version: number;
  /** The load that has taken its place in its own version. */
  readonly replaced_by: string | undefined;
  /** What readers see in its place: a delivery with its bytes, its replacement, or itself in their version. */
  readonly current_delivery: DeliveryRef | undefined;
  /** For a duplicate, the delivery that first loaded its bytes. */
  readonly duplicate_of: DeliveryRef | undefined;
}

/** Undefined if a record that the answer depends on is damaged or missing, so that the delivery can still be shown. */
export async function readVisibilityFields(
  ledger: Ledger,
  visibility: LoadVisibility,
  receipt: ReceiptEntry,
  options?: Abortable,
): Promise<VisibilityFields | undefined> {
  const { versions, current, decisions } = visibility.history;
  if (!versions.some(({ version }) => version === receipt.version)) return undefined;
  const loadOf = (entry: ReceiptEntry): string => (decisions.replacementFor(entry) ?? entry).load;

  async function readRef(entry: ReceiptEntry): Promise<DeliveryRef> {
    const { sourceId, version, time } = entry;
    const { records } = versions.find((each) => each.version === version)!;
    const { key } = records.details(entry) ?? (await ledger.receipts.read(entry, options)).source;
    return { id: jobId(sourceId, version), key, version, load: loadOf(entry), delivered_at: isoTime(time) };
  }
  async function read(): Promise<VisibilityFields> {
    const { isCurrent, replacement, currentDelivery, twin } = await visibility.readFor(receipt);
    return {
      current: isCurrent,
      current_version: current!.version,
      replaced_by: replacement && loadOf(replacement),
      current_delivery: currentDelivery && (await readRef(currentDelivery)),
      duplicate_of: twin && (await readRef(twin)),
    };
  }
  return unlessDamaged(read());
}
