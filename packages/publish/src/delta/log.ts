// The objects in a table's `_delta_log`. Commits are the truth: they are numbered without a gap, and none is ever
// deleted, or a paused publisher could win its number again. Checkpoints and `_last_checkpoint` only save time, so one
// that is missing, stale, damaged or another engine's is passed over.
import type { Abortable, ObjectVersion, Store } from "#store";
import { type Action, applyActions, snapshotActions } from "./actions.ts";
import { DamagedLogError, ForeignCommitError } from "./errors.ts";
import type { Snapshot } from "./state.ts";

export const ENGINE = "Headrace";
export const CHECKPOINT_INTERVAL = 10;
export const CONCURRENT_REQUESTS = 16;

/** The current object of a numbered key. `other` is anything that only another engine writes, such as a checksum. */
export interface LogEntry {
  readonly version: number;
  readonly kind: "commit" | "checkpoint" | "other";
  readonly object: ObjectVersion;
}

const KINDS: Record<string, LogEntry["kind"]> = { ".json": "commit", ".checkpoint.parquet": "checkpoint" };

export class TableLog {
  readonly store: Store;
  readonly options: Abortable;
  readonly prefix: string;
  /** The key of `_last_checkpoint`. */
  readonly pointerKey: string;
  readonly #tableUrl: string;

  constructor(store: Store, root: string, options: Abortable) {
    this.store = store;
    this.options = options;
    this.prefix = `${root}/_delta_log/`;
    this.pointerKey = `${this.prefix}_last_checkpoint`;
    this.#tableUrl = store.url(root);
  }

  commitKey(version: number): string {
    return `${this.#stem(version)}.json`;
  }

  checkpointKey(version: number): string {
    return `${this.#stem(version)}.checkpoint.parquet`;
  }

  /** Lists the entries of version `from` and later, in order. */
  async list(from = 0): Promise<LogEntry[]> {
    const entries = new Map<string, LogEntry>();
    // Every number starts with a zero, so this leaves out `_last_checkpoint`, which may have many object versions.
    const objects = this.store.listVersions(`${this.prefix}0`, { ...this.options, after: this.#stem(from) });
    for await (const object of objects) {
      const [, digits, suffix] = /^(\d{20})(\..+)$/.exec(object.key.slice(this.prefix.length)) ?? [];
      if (digits) entries.set(object.key, { version: Number(digits), kind: KINDS[suffix!] ?? "other", object });
    }
    return [...entries.values()];
  }

  /** Throws unless the commit is there, is whole and is Headrace's. Its first action is the `commitInfo`. */
  async readCommit(version: number): Promise<Action[]> {
    return this.parseCommit(version, await this.store.get(this.commitKey(version), this.options));
  }

  parseCommit(version: number, bytes: Buffer | undefined): Action[] {
    if (!bytes) throw this.damaged(version, "is missing");
    let actions: Action[];
    try {
      const lines = bytes.toString().trimEnd().split("\n");
      actions = lines.map((line) => ({ ...(JSON.parse(line) as Action) }));
    } catch {
      throw this.damaged(version, "is not valid JSON");
    }
    const info = actions[0]?.commitInfo;
    if (info?.engineInfo !== ENGINE) throw new ForeignCommitError(this.#tableUrl, version);
    if (info.headrace?.actions !== actions.length - 1) throw this.damaged(version, "has lost or gained an action");
    return actions;
  }

  /** Applies the commits after `base`, up to `version`. */
  async replay(base: Snapshot | undefined, version: number): Promise<Snapshot> {
    let snapshot = base;
    while (snapshot?.version !== version) {
      const first = (snapshot?.version ?? -1) + 1;
      const length = Math.min(version - first + 1, CONCURRENT_REQUESTS);
      const commits = await Promise.all(Array.from({ length }, (_, index) => this.readCommit(first + index)));
      const id = snapshot?.id ?? commits[0]!.find((action) => action.metaData)?.metaData?.id;
      const stray = commits.findIndex(([action]) => action!.commitInfo!.headrace.tableId !== id);
      if (stray >= 0) throw this.damaged(first + stray, "belongs to another table");
      snapshot = applyActions(snapshot, first + length - 1, commits.flat());
    }
    return snapshot;
  }

  /** Reads the newest checkpoint among `entries` that can be trusted. */
  async readNewestCheckpoint(entries: readonly LogEntry[]): Promise<Snapshot | undefined> {
    for (const { kind, version } of entries.toReversed()) {
      const snapshot = kind === "checkpoint" && (await this.readCheckpoint(version));
      if (snapshot) return snapshot;
    }
    return undefined;
  }

  async readCheckpoint(version: number): Promise<Snapshot | undefined> {
    const bytes = await this.store.get(this.checkpointKey(version), this.options);
    return bytes && (await import("./checkpoint.ts")).decodeCheckpoint(bytes, version);
  }

  async writeCheckpoint(snapshot: Snapshot): Promise<void> {
    const bytes = await (await import("./checkpoint.ts")).encodeCheckpoint(snapshot);
    await this.store.replace(this.checkpointKey(snapshot.version), bytes, this.options);
  }

  /** Reads the version that `_last_checkpoint` names. */
  async readPointer(): Promise<number | undefined> {
    const bytes = await this.store.get(this.pointerKey, this.options);
    const digits = /"version"\s*:\s*(\d{1,15})\b/.exec(bytes?.toString() ?? "")?.[1];
    return digits === undefined ? undefined : Number(digits);
  }

  /** It leaves out the checkpoint's size in bytes, which an erasure changes. */
  async writePointer(snapshot: Snapshot): Promise<void> {
    const pointer = { version: snapshot.version, size: snapshotActions(snapshot).length };
    await this.store.replace(this.pointerKey, Buffer.from(JSON.stringify(pointer)), this.options);
  }

  damaged(version: number, problem: string): DamagedLogError {
    return new DamagedLogError(this.#tableUrl, version, problem);
  }

  #stem(version: number): string {
    return this.prefix + String(version).padStart(20, "0");
  }
}

export function encodeCommit(actions: readonly Action[]): Buffer {
  return Buffer.from(actions.map((action) => `${JSON.stringify(action)}\n`).join(""));
}
