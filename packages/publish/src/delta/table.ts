import { buffer } from "node:stream/consumers";
import pLimit from "p-limit";
import { isLocked, type Abortable, type Store, StoreError, unlessGone, type VersionRef } from "#store";
import { type Action, applyActions } from "./actions.ts";
import { commitActions, keepsFiles, type TableChange } from "./commit.ts";
import { DamagedLogError } from "./errors.ts";
import { CHECKPOINT_INTERVAL, CONCURRENT_REQUESTS, encodeCommit, type LogEntry, TableLog } from "./log.ts";
import type { Snapshot, TableState } from "./state.ts";

/** A Delta table that only Headrace writes. Any number of processes may commit to it at once. */
export class DeltaTable {
  readonly url: string;
  readonly log: TableLog;
  readonly #root: string;

  /** `root` is the table's key in the store, with no trailing `/`. The signal covers every request. */
  constructor(store: Store, root: string, options: Abortable = {}) {
    this.url = store.url(root);
    this.log = new TableLog(store, root, options);
    this.#root = root;
  }

  /** The store's key for a path in the table. */
  key(path: string): string {
    return `${this.#root}/${path}`;
  }

  /**
   * Reads the newest state, or returns undefined if there is no table. If `known` is still the newest, it is returned
   * itself, after one request. Throws a `ForeignCommitError` or a `DamagedLogError`.
   */
  async read(known?: TableState): Promise<TableState | undefined> {
    const { log } = this;
    if (known) {
      const entries = await log.list(known.version);
      const commits = entries.filter(({ kind }) => kind === "commit");
      if (commits[0]?.version === known.version && tagOf(commits[0].object) === known.commitTag) {
        if (commits.length === 1) return known;
        const farAhead = entries.filter(({ version }) => version > known.version + CHECKPOINT_INTERVAL);
        return this.#catchUp((await log.readNewestCheckpoint(farAhead)) ?? known, entries);
      }
    }

    const pointer = (await log.readPointer()) ?? 0;
    let entries = await log.list(pointer);
    let checkpoint = await log.readNewestCheckpoint(entries);
    if (!checkpoint && pointer > 0) {
      entries = await log.list();
      checkpoint = await log.readNewestCheckpoint(entries.filter(({ version }) => version < pointer));
    }
    return entries.length === 0 ? undefined : this.#catchUp(checkpoint, entries);
  }

  /**
   * Creates the commit after `base`, and returns the new state, or undefined if another writer created it first. If it
   * throws, the commit may yet land, so its files must be left to the clean-up.
   */
  async commit(base: TableState | undefined, change: TableChange): Promise<TableState | undefined> {
    const version = (base?.version ?? -1) + 1;
    const actions = commitActions(base, change);
    const created = await this.#createCommit(version, actions);
    if (!created) return undefined;

    const state = { ...applyActions(base, version, actions), commitTag: tagOf(created) };
    // A checkpoint spares readers the statistics and partition values of files that do not fit the new definition.
    if (base && (version % CHECKPOINT_INTERVAL === 0 || !keepsFiles(base.definition, state.definition))) {
      // The commit stands without it, and the next checkpoint makes up for it.
      await this.#checkpoint(state).catch(() => {});
    }
    return state;
  }

  /** Deletes what `listCleanup` has listed. If some of it is locked, that fails only after the rest has gone. */
  async delete(objects: readonly VersionRef[]): Promise<void> {
    const { store, options } = this.log;
    if (store.kind === "s3") {
      let locked: StoreError | undefined;
      await pLimit(CONCURRENT_REQUESTS).map(objects, (object) =>
        store.delete(object, options).catch((error: unknown) => {
          if (!isLocked(error)) throw error;
          locked = error;
        }),
      );
      if (locked) throw locked;
      return;
    }
    // Several files may be links to one load's, and deleting one changes the id of the others.
    for (const { key } of objects) {
      for (let file; (file = await store.stat(key, options)); ) await store.delete(file, options);
    }
  }

  async #catchUp(base: Snapshot | undefined, entries: readonly LogEntry[]): Promise<TableState> {
    const { version } = entries.at(-1)!;
    const newest = entries.find((entry) => entry.version === version && entry.kind === "commit");
    if (!newest) throw this.log.damaged(version, "is missing");
    try {
      return { ...(await this.log.replay(base, version)), commitTag: tagOf(newest.object) };
    } catch (error) {
      // An engine that writes may also delete old commits. Its commit is then the cause to report, and is the newest.
      if (error instanceof DamagedLogError) await this.log.readCommit(version);
      throw error;
    }
  }

  /** Unless the store says that this call created the commit, only the commit itself can show whose it is. */
  async #createCommit(version: number, actions: Action[]): Promise<VersionRef | undefined> {
    const { store, options } = this.log;
    const key = this.log.commitKey(version);
    let failure: StoreError | undefined;
    try {
      const created = await store.create(key, encodeCommit(actions), options);
      if (created) return created;
    } catch (error) {
      if (!(error instanceof StoreError && error.kind === "transient")) throw error;
      failure = error;
    }
    const download = await unlessGone(() => store.read(key, options));
    if (!download) throw failure ?? this.log.damaged(version, "is missing");
    const [stored] = this.log.parseCommit(version, await buffer(download));
    return stored!.commitInfo!.txnId === actions[0]!.commitInfo!.txnId ? download.version : undefined;
  }

  async #checkpoint(state: TableState): Promise<void> {
    const { log } = this;
    await log.writeCheckpoint(state);
    // While this process was paused, a file may have left and been erased. Any later erasure will find the checkpoint.
    const live = new Set((await this.read(state))?.files.map(({ path }) => path));
    if (state.files.every(({ path }) => live.has(path))) return log.writePointer(state);
    const written = log.store.listVersions(log.checkpointKey(state.version), log.options);
    await this.delete(await Array.fromAsync(written));
  }
}

/** On S3 without versioning, a write and a listing agree only on the ETag. Each commit has random bytes of its own. */
function tagOf({ etag, id }: VersionRef): string {
  return etag ?? id;
}
