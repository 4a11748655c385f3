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
  const { delta, state, definition, publication } = target;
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
      commit: ({ dataChange }) => delta.commit(state, { definition, publication, add: files, remove, dataChange }),
      discard,
    };
  } catch (error) {
    limit.clearQueue();
    await Promise.allSettled(staging);
    await discard();
    throw error;
  }
}
