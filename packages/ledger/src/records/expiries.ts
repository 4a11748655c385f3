/**
 * Records what `prune` has expired, so that `verify` does not report it missing and no rebuild restores it. A nightly
 * prune adds a record each time, so these are kept apart from the decisions, which every load lists. Their names hold
 * all that a reader needs.
 */
import type { Abortable } from "#store";
import { OutputObjects } from "./layout.ts";
import { encodeRecord } from "./record.ts";

/** Anything older than these times, in milliseconds since 1970, has expired. `audit` covers quarantined values too. */
export type ExpiryCutoffs = Readonly<Record<"originals" | "audit", number>>;

const NAME = /\/(originals|audit)\.(\d+)\.json$/;

export class Expiries extends OutputObjects {
  readonly #folder = this.layout.records("expiries");

  /** The latest cutoff of each kind. Lengthening `keep` therefore does not make deleted files look lost. */
  async read(options?: Abortable): Promise<ExpiryCutoffs> {
    const cutoffs = { originals: 0, audit: 0 };
    for await (const key of this.store.list(this.#folder, options)) {
      const [, what, before] = NAME.exec(key) ?? [];
      if (what === "originals" || what === "audit") cutoffs[what] = Math.max(cutoffs[what], Number(before));
    }
    return cutoffs;
  }

  async add(what: keyof ExpiryCutoffs, before: number, options?: Abortable): Promise<void> {
    const record = { what, before: new Date(before).toISOString(), decided_at: new Date().toISOString() };
    await this.store.create(`${this.#folder}${what}.${before}.json`, encodeRecord(record), options);
  }
}
