import type { Contract } from "./contract.ts";

/**
 * Why a valid contract may not be registered, or null if it may. These demands are kept out of the parser, because a
 * contract that is registered already must stay valid.
 */
export function whyNotRegistrable({ dataset, delivery, orderBy, ordersByArrival }: Contract): string | null {
  if (delivery !== "snapshot" || orderBy !== null || ordersByArrival) return null;
  return (
    `The snapshots of ${dataset} need \`order_by\`, or an old one that arrives late becomes current. Set it to a ` +
    "column with `from_path`, such as the day in the file's name, or set `order_by: arrival` if the last file to " +
    "arrive is always the newest. Once a version is registered, `arrival` takes a new revision and a column a new version."
  );
}
