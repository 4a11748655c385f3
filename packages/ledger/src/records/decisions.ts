/** What operators have decided: one numbered, append-only log for the whole dataset. `DecisionIndex` interprets it. */
import pLimit from "p-limit";
import type { Abortable } from "#store";
import { CachedObject } from "./cached-object.ts";
import { OutputObjects } from "./layout.ts";
import type { Manifest } from "./manifest.ts";
import { encodeRecord, requireRecord } from "./record.ts";
import type { Source } from "./source.ts";

/** Sources are named by id and loads by hash, so a decision holds in every version unless it names one. */
type Decision<ReloadManifest> =
  | Ignore
  | ({ readonly kind: "retract" } & Withdrawal)
  | Erase
  | Reload<ReloadManifest>
  | { readonly kind: "promote"; readonly version: number }
  | { readonly kind: "pause" }
  | Dismissal
  | { readonly kind: "undo"; readonly decision: number };

export interface Ignore {
  readonly kind: "ignore";
  readonly sources: readonly string[];
  /** Those of them that have no quarantine record, so that the same file is recognised if it gets a new id. */
  readonly failed?: readonly Source[];
  /** Those of them that have a receipt, but were dead letters because they conflict with an earlier load. */
  readonly loaded?: readonly string[];
}

export type DismissalCode = "missing_period" | "unusual_volume" | "drift";

/** It changes what is reported, and nothing about what loads or is current. */
interface Dismissal {
  readonly kind: "dismiss";
  readonly code: DismissalCode;
  /** For each code in turn: dates, source ids, or field ids. */
  readonly subjects: readonly string[];
  readonly reason: string;
}

/** A delivery is withdrawn if either its load or its source is named. */
export interface Withdrawal {
  readonly loads: readonly string[];
  readonly sources: readonly string[];
}

interface Erase extends Withdrawal {
  readonly kind: "erase";
  /** Absent if it was decided by a release that had no Delta tables. */
  readonly tables?: true;
}

/** If a load was reloaded several times, the last decision holds. */
interface Reload<ReloadManifest> {
  readonly kind: "reload";
  readonly version: number;
  /** The original load, which the receipts name. */
  readonly load: string;
  readonly replacement: string;
  /** The replacement has no receipt, so it is verified and rebuilt from this copy of its manifest. */
  readonly manifest: ReloadManifest;
}

/** The fields of a reload's manifest that are kept in memory and in the index. An erasure changes none of them. */
export type ReloadSummary = Pick<Manifest, "version" | "load" | "revision" | "completed_at" | "complete" | "counts">;

export type DecisionRecord = Decision<ReloadSummary> & { readonly number: number; readonly decided_at: string };

const NAME = /\/\d{10}\.json$/;

export class Decisions extends OutputObjects {
  readonly #folder = this.layout.records("decisions");
  /** A copy of the log up to some decision, so that a new process need not read each record. */
  readonly #checkpoint = new CachedObject<{ log: readonly DecisionRecord[] }>(
    this.store,
    `${this.layout.records("index")}decisions`,
  );
  #known: readonly DecisionRecord[] | undefined;
  #checkpointed: readonly DecisionRecord[] | undefined;

  /** The whole log, oldest first. It costs one short listing, and gives the same array for as long as nothing is added. */
  async list({ signal }: Abortable = {}): Promise<readonly DecisionRecord[]> {
    this.#known ??= this.#checkpointed = (await this.#checkpoint.read({ signal }))?.log ?? [];
    const known = this.#known;
    const last = known.at(-1);
    const keys = await this.#listKeys((last?.number ?? 1) - 1, { signal });
    // If the last known decision has gone, someone has deleted records, and what was known no longer applies.
    if (last && keys.shift() !== this.keyOf(last)) return this.listAfresh({ signal });
    return keys.length === 0 ? known : (this.#known = [...known, ...(await this.#readAll(keys, { signal }))]);
  }

  /** Reads every record, without relying on the checkpoint. */
  async listAfresh(options: Abortable): Promise<readonly DecisionRecord[]> {
    return (this.#known = await this.#readAll(await this.#listKeys(0, options), options));
  }

  /** Stores the log as it was last listed, unless the checkpoint has that already. */
  async saveCheckpoint(options: Abortable): Promise<void> {
    const log = this.#known;
    if (!log || log === this.#checkpointed) return;
    await this.#checkpoint.write({ log }, options);
    this.#checkpointed = log;
  }

  /** The whole manifest of the reload that a decision records. */
  async readManifest(number: number, options?: Abortable): Promise<Manifest> {
    return (await requireRecord<Reload<Manifest>>(this.store, this.keyOf({ number }), options)).manifest;
  }

  keyOf({ number }: Pick<DecisionRecord, "number">): string {
    return `${this.#folder}${String(number).padStart(10, "0")}.json`;
  }

  /** Appends a decision. If another operator takes its number first, it takes the next one. */
  async add(decision: Decision<Manifest>, options?: Abortable): Promise<DecisionRecord> {
    for (let number = ((await this.list(options)).at(-1)?.number ?? 0) + 1; ; number++) {
      const record = { number, decided_at: new Date().toISOString(), ...decision };
      if (await this.store.create(this.keyOf(record), encodeRecord(record), options)) return record;
    }
  }

  async undo(decisions: readonly DecisionRecord[], options?: Abortable): Promise<void> {
    for (const { number } of decisions) await this.add({ kind: "undo", decision: number }, options);
  }

  async #listKeys(afterNumber: number, { signal }: Abortable): Promise<string[]> {
    const list = async (): Promise<string[]> => {
      const listing = this.store.list(this.#folder, { after: this.keyOf({ number: afterNumber }), signal });
      return (await Array.fromAsync(listing)).filter((key) => NAME.test(key));
    };
    const keys = await list();
    const last = keys.at(-1);
    if (last === undefined || last === this.keyOf({ number: afterNumber + keys.length })) return keys;
    // A listing can miss a decision that is made meanwhile and still find the next, and no later call would go back for
    // it. All before the last one exist by now, so a gap that a second listing has too is a record that was deleted.
    return (await list()).filter((key) => key <= last);
  }

  #readAll(keys: readonly string[], options: Abortable): Promise<DecisionRecord[]> {
    return pLimit(32).map(keys, async (key) => {
      const record = await requireRecord<DecisionRecord>(this.store, key, options);
      if (record.kind !== "reload") return record;
      const { version, load, revision, completed_at, complete, counts } = record.manifest;
      return { ...record, manifest: { version, load, revision, completed_at, complete, counts } };
    });
  }
}
