/**
 * Records what `prune` has expired, so that `verify` does not report it missing and no rebuild restores it. A nightly
 * prune adds a record each time, so these are kept apart from the decisions, which every load lists. A listing gives
 * all that a reader needs.
 */
import type { Abortable } from "#store";
import { OutputObjects } from "./layout.ts";
import { encodeRecord } from "./record.ts";

/** Anything older than these times, in milliseconds since 1970, has expired. `audit` covers quarantined values too. */
export type ExpiryCutoffs = Readonly<Record<"originals" | "audit", number>>;

const NAME = /\/(originals|audit)\.(\d+)\.json$/;
/** S3 rounds an object's time down to a whole second. */
const TIME_RESOLUTION_MS = 1000;

export class Expiries extends OutputObjects {
  readonly #folder = this.layout.records("expiries");

  /**
   * The latest cutoff of each kind. Lengthening `keep` therefore does not make deleted files look lost. An expiry covers
   * only what existed when it was made, so a cutoff that a wrong clock put later than that counts as the record's time.
   */
  async read(options?: Abortable): Promise<ExpiryCutoffs> {
    const cutoffs = { originals: 0, audit: 0 };
    for await (const { key, modifiedAt } of this.store.listVersions(this.#folder, options)) {
      const [, what, before] = NAME.exec(key) ?? [];
      if (what !== "originals" && what !== "audit") continue;
      const cutoff = Number(before) < modifiedAt + TIME_RESOLUTION_MS ? Number(before) : modifiedAt;
      cutoffs[what] = Math.max(cutoffs[what], cutoff);
    }
    return cutoffs;
  }

  async add(what: keyof ExpiryCutoffs, before: number, options?: Abortable): Promise<void> {
    const decided_at = new Date(await this.store.now(options)).toISOString();
    const record = { what, before: new Date(before).toISOString(), decided_at };
    await this.store.create(`${this.#folder}${what}.${before}.json`, encodeRecord(record), options);
  }
}
