/**
 * A link records a fact about the deliveries of one key that took their bytes to find out. Its name holds the whole
 * fact. Links lie in the key's folder of receipts, so one listing gives both.
 *
 * A link is written before the receipt that depends on it, and its name sorts after every receipt's. So a listing that
 * has a receipt also has its links.
 */
export type Link =
  /**
   * Compares the bytes of two loads. With `grew`, those of `load` begin with all those of `earlier`. With `unknown`, no
   * copy of the bytes was left to compare.
   */
  | { readonly kind: "grew" | "differs" | "unknown"; readonly load: string; readonly earlier: string }
  /** `load` holds fixed rejects of `earlier`. */
  | { readonly kind: "fixes"; readonly load: string; readonly earlier: string }
  /**
   * `source` has the same bytes as the delivery just before it, or those that an earlier one was meant to have by its
   * checksum. The first delivery of these bytes was made at `since`.
   */
  | { readonly kind: "repeats"; readonly source: string; readonly earlier: string; readonly since: number }
  /** `source` has a name that does not load, and it has been opened and found to hold no fixed rejects. */
  | { readonly kind: "ordinary"; readonly source: string };

export function linkName(link: Link): string {
  const fields = [link.kind, "load" in link ? link.load : link.source];
  if ("earlier" in link) fields.push(link.earlier);
  if ("since" in link) fields.push(String(link.since));
  return `${fields.join(".")}.json`;
}

export function parseLinkName(name: string): Link | undefined {
  const [, kind, subject = "", earlier = "", since] =
    /^([a-z]+)\.([0-9a-f]+)(?:\.([0-9a-f]+))?(?:\.(-?\d+))?\.json$/.exec(name) ?? [];
  switch (kind) {
    case "grew":
    case "differs":
    case "unknown":
    case "fixes":
      return { kind, load: subject, earlier };
    case "repeats":
      return { kind, source: subject, earlier, since: Number(since) };
    case "ordinary":
      return { kind, source: subject };
    default:
      return undefined;
  }
}
