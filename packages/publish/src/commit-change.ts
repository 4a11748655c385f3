/** Takes prepared changes from scratch into the tables. */
import pLimit from "p-limit";
import { isGone, StoreError } from "#store";
import { countRows, type Part, tagsOf } from "./contents.ts";
import { type DataFile, newFileName, parseStats, readStats, type TableState } from "./delta/index.ts";
import type { Change, Target } from "./targets.ts";
import { damagedFileError } from "./workspace.ts";

/** A change whose new files are in the table's folder, where no reader looks until a commit names them. */
export interface StagedChange {
  commit(options: { readonly dataChange: boolean }): Promise<TableState | undefined>;
  /** For a change that is known not to have been committed. What this fails to delete, `prune` does. */
  discard(): Promise<void>;
}

/** Uploads the files from scratch, and links or copies those of loads. A failure leaves none of them behind. */
export async function stageChange(target: Target, { add, remove }: Change): Promise<StagedChange> {
  const { delta, state, definition, publication, publishedAt } = target;
  const { store, options } = delta.log;
  const paths: string[] = [];

  async function stage(part: Part): Promise<DataFile> {
    const { location, size, partitionValues } = part;
    const path = newFileName((state?.version ?? -1) + 1);
    paths.push(path);
    let stats: string;
    if ("path" in location) {
      stats = await readStats(location, definition, options);
      await store.create(delta.key(path), [location], options);
    } else {
      try {
        stats = await readStats({ store, key: location.key, size }, definition, options);
        if (parseStats({ stats, partitionValues }).rows !== countRows(part.runs)) throw new RangeError("Wrong rows.");
        await store.copy(location.key, delta.key(path), { ...options, size });
      } catch (error) {
        options.signal?.throwIfAborted();
        throw error instanceof StoreError && !isGone(error) ? error : damagedFileError(store.url(location.key));
      }
    }
    return { path, size, modificationTime: Date.now(), partitionValues, stats, tags: tagsOf(part) };
  }
  async function discard(): Promise<void> {
    await Promise.allSettled(
      paths.map(async (path) =>
        delta.delete([await store.stat(delta.key(path), options)].filter((file) => file !== undefined)),
      ),
    );
  }

  const limit = pLimit({ concurrency: 16, rejectOnClear: true });
  const staging = add.map((part) => limit(stage, part));
  try {
    const files = await Promise.all(staging);
    return {
      commit: ({ dataChange }) =>
        delta.commit(state, { definition, publication, publishedAt, add: files, remove, dataChange }),
      discard,
    };
  } catch (error) {
    limit.clearQueue();
    await Promise.allSettled(staging);
    await discard();
    throw error;
  }
}

/**
 * Stages every change before it commits any, so the commits follow closely. Undefined if it lost a race. The root of each
 * table whose rows or columns it changes is added to `changed`, even so.
 */
export async function commitAll(
  targets: readonly Target[],
  changes: ReadonlyMap<Target, Change>,
  changed: Set<string>,
): Promise<Target[] | undefined> {
  const uncommitted = new Map<Target, StagedChange>();
  try {
    for (const [target, change] of changes) uncommitted.set(target, await stageChange(target, change));
    const updated: Target[] = [];
    for (const target of targets) {
      const staged = uncommitted.get(target);
      // If the commit throws it may yet land, so its files must stay.
      uncommitted.delete(target);
      const state = staged ? await staged.commit({ dataChange: true }) : target.state;
      if (!state) return void uncommitted.set(target, staged!);
      const { add = [], remove = [] } = changes.get(target) ?? {};
      const hasNewColumns = state.definition.columns.length !== target.state?.definition.columns.length;
      if (add.length + remove.length > 0 || hasNewColumns) changed.add(target.root);
      updated.push({ ...target, state, reached: state.publication });
    }
    return updated;
  } finally {
    for (const staged of uncommitted.values()) await staged.discard();
  }
}
