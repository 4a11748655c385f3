/** What operators have decided: one numbered, append-only log for the whole dataset. `DecisionIndex` interprets it. */
import type { Abortable } from "#store";
import { OutputObjects } from "./layout.ts";
import type { Manifest } from "./manifest.ts";
import { encodeRecord, requireRecord } from "./record.ts";
import { withScrubbedManifest } from "./scrubbing.ts";
import type { Source } from "./source.ts";

/** Sources are named by id and loads by hash, so a decision holds in every version unless it names one. */
export type Decision =
  | Ignore
  | ({ readonly kind: "retract" } & Withdrawal)
  | ({ readonly kind: "erase" } & Withdrawal)
  | Reload
  | { readonly kind: "promote"; readonly version: number }
  | { readonly kind: "pause" }
  | { readonly kind: "undo"; readonly decision: number };

export interface Ignore {
  readonly kind: "ignore";
  readonly sources: readonly string[];
  /** Those of them that have no quarantine record, so that the same file is recognised if it gets a new id. */
  readonly failed?: readonly Source[];
  /** Those of them that have a receipt, but were dead letters because they conflict with an earlier load. */
  readonly loaded?: readonly string[];
}

/** A delivery is withdrawn if either its load or its source is named. */
export interface Withdrawal {
  readonly loads: readonly string[];
  readonly sources: readonly string[];
}

/** If a load was reloaded several times, the last decision holds. */
interface Reload {
  readonly kind: "reload";
  readonly version: number;
  /** The original load, which the receipts name. */
  readonly load: string;
  readonly replacement: string;
  /** The replacement has no receipt, so it is verified and rebuilt from this copy of its manifest. */
  readonly manifest: Manifest;
}

export type DecisionRecord = Decision & { readonly number: number; readonly decided_at: string };

const NAME = /\/\d{10}\.json$/;

export class Decisions extends OutputObjects {
  readonly #folder = this.layout.records("decisions");
  readonly #cache = new Map<string, DecisionRecord>();

  /**
   * The whole log, oldest first. It costs one listing, since each record is read only once. The only change that a
   * record can undergo is the scrubbing of an erased load's reload, and that is repeated here for the cached copy.
   */
  async list(options?: Abortable): Promise<DecisionRecord[]> {
    const records: DecisionRecord[] = [];
    for await (const key of this.store.list(this.#folder, options)) {
      if (!NAME.test(key)) continue;
      const record = this.#cache.get(key) ?? (await requireRecord<DecisionRecord>(this.store, key, options));
      this.#cache.set(key, record);
      records.push(record);
    }
    const erased = new Set(records.flatMap((record) => (record.kind === "erase" ? record.loads : [])));
    return records.map((record) =>
      record.kind === "reload" && erased.has(record.load) ? withScrubbedManifest(record) : record,
    );
  }

  keyOf({ number }: Pick<DecisionRecord, "number">): string {
    return `${this.#folder}${String(number).padStart(10, "0")}.json`;
  }

  /** Appends a decision. If another operator takes its number first, it takes the next one. */
  async add(decision: Decision, options?: Abortable): Promise<DecisionRecord> {
    for (let number = ((await this.list(options)).at(-1)?.number ?? 0) + 1; ; number++) {
      const record = { number, decided_at: new Date().toISOString(), ...decision };
      if (await this.store.create(this.keyOf(record), encodeRecord(record), options)) return record;
    }
  }

  async undo(decisions: readonly DecisionRecord[], options?: Abortable): Promise<void> {
    for (const { number } of decisions) await this.add({ kind: "undo", decision: number }, options);
  }
}
