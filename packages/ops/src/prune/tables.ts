/** What `prune` and `retract --erase` do to a dataset's Delta tables. */
import type { Dataset } from "#dataset";
import type { DecisionIndex } from "#ledger";
import {
  eraseFromTables,
  type Erasure,
  FinishedErasures,
  listAbandonedUploads,
  listCleanup,
  listLateWrites,
  listTables,
  listWrittenTables,
  type StoredTable,
} from "#publish";
import { failureOf } from "#runner";
import type { Abortable, ObjectVersion } from "#store";
import type { Emit } from "#telemetry";
import { type Deletion, deleteAll, describeDeletion } from "./deletions.ts";
import type { DeletionTarget } from "./target.ts";

export interface PruneOptions extends Abortable {
  /** Without it, what would be done is only listed. */
  readonly delete?: boolean | undefined;
  /** Receives the warnings of a publication. */
  readonly emit?: Emit | undefined;
}

/** One prune's work on the tables. A table that fails is noted in `failures`, and holds up nothing else. */
export class TablePruner {
  readonly failures: string[] = [];
  readonly #dataset: Dataset;
  readonly #options: PruneOptions;
  #finished: FinishedErasures | undefined;
  /** When the oldest table was created. */
  #createdTime = Infinity;

  constructor(dataset: Dataset, options: PruneOptions) {
    this.#dataset = dataset;
    this.#options = options;
  }

  /** Deletes what the tables no longer need, and what a paused publisher has written since an erasure. */
  async *cleanUp(): AsyncGenerator<Deletion> {
    const [dataset, options] = [this.#dataset, this.#options];
    const { store } = dataset.ledger;
    const finished = (this.#finished = await FinishedErasures.read(dataset, options));
    const apply = (targets: readonly DeletionTarget[]): Iterable<Deletion> | AsyncIterable<Deletion> =>
      options.delete
        ? deleteAll(dataset, targets, options)
        : targets.map((target) => describeDeletion(dataset, target, false));
    for (const table of await listTables(dataset, options)) {
      try {
        yield* apply(await this.#plan(table, finished));
      } catch (error) {
        options.signal?.throwIfAborted();
        this.failures.push(`The table ${table.name} was not cleaned up. ${failureOf(error).message}`);
      }
    }
    const caches = await finished.listLateCaches(options);
    yield* apply(caches.map((object) => ({ what: "cache", why: "erased", store, object })));
  }

  /** Call this after `cleanUp`, and once the erased loads' own files are deleted. */
  async *finishErasures(decisions: DecisionIndex): AsyncGenerator<Deletion> {
    const open = await this.#finished?.findUnfinished(decisions.inForce("erase"), this.#createdTime, this.#options);
    if (open?.length) yield* eraseTables(this.#dataset, open, this.#options);
  }

  async #plan({ delta }: StoredTable, finished: FinishedErasures): Promise<DeletionTarget[]> {
    const { ledger, settings } = this.#dataset;
    const { store } = ledger;
    const state = await delta.read();
    if (!state) return [];
    this.#createdTime = Math.min(this.#createdTime, state.createdTime);
    const cleanup = await listCleanup(delta, state, (await store.now(this.#options)) - settings.keep.tablesMs);
    const late = await listLateWrites(delta, state, finished.versionOf(state));
    const groups: [DeletionTarget["what"], DeletionTarget["why"], ObjectVersion[]][] = [
      ["table_file", "expired", cleanup.expired],
      ["orphan", "expired", cleanup.orphans],
      ["checkpoint", "expired", [...cleanup.checkpoints, ...cleanup.replaced]],
      ["unfinished", "expired", await listAbandonedUploads(delta, state)],
      ["orphan", "erased", late.files],
      ["checkpoint", "erased", late.checkpoints],
    ];
    const targets = groups.flatMap(([what, why, objects]) => objects.map((object) => ({ what, why, store, object })));
    // A late write may also have expired.
    return [...new Map(targets.map((target) => [`${target.object.key} ${target.object.id}`, target])).values()];
  }
}

/** Takes erased loads out of every table and its history, or lists the tables that this would change. */
export async function* eraseTables(
  dataset: Dataset,
  erasures: readonly Erasure[],
  { delete: isDone = false, signal, emit = () => {} }: PruneOptions,
): AsyncGenerator<Deletion> {
  const tables = isDone
    ? eraseFromTables(dataset, erasures, { signal, emit })
    : await listWrittenTables(dataset, { signal });
  for await (const { delta } of tables) {
    const subject = { dataset: dataset.name, what: "delta_table", why: "erased", url: delta.url } as const;
    yield { ...subject, version_id: null, bytes: 0, deleted: false, scrubbed: isDone };
  }
}
