/**
 * Keeps a dataset's Delta tables equal to its current loads. Any number of publishers may run, and may die or pause at
 * any point. Each step is a create-only write of the next number in a log, and whoever loses one starts again.
 *
 * 1. Read the last publication, and then the current loads. If they differ, create the next publication.
 * 2. Read every table. Prepare, in scratch, the files that take each one to that publication, and stage them.
 * 3. Commit to each table, children first. A table changes in one commit, so no reader sees a row twice or misses one.
 * 4. Compact, in commits of their own. Once a day, delete the files that left over `keep.tables` ago.
 */
import { type Dataset, saveCaches, updateIndex } from "#dataset";
import type { CachedObject, StampOptions } from "#ledger";
import { failureOf, LoadError } from "#runner";
import { type Abortable, StoreError } from "#store";
import type { Emit } from "#telemetry";
import { commitAll } from "./commit-change.ts";
import { compactAll } from "./compaction.ts";
import { CurrentState } from "./current-state.ts";
import { cleanUpIfDue } from "./daily-cleanup.ts";
import { DeltaTable, parseStats, type TableState } from "./delta/index.ts";
import { importDuckDb } from "./duckdb.ts";
import { passCacheOf, type PassRecord } from "./pass-cache.ts";
import { prepareChanges } from "./prepare.ts";
import { digestOfLoads, type FinishedPass, ProgressRecord } from "./progress.ts";
import { Publication } from "./publication.ts";
import { PublicationLog } from "./publication-log.ts";
import { readTargets, type TableOpener, type Target } from "./targets.ts";
import { withWorkspace } from "./workspace.ts";

/** The object that `publish --json` prints for each table. */
export interface PublishedTable {
  readonly dataset: string;
  readonly table: string;
  readonly url: string;
  /** Delta's version. */
  readonly version: number;
  readonly rows: number;
  /** Whether this pass changed its rows or its columns. */
  readonly changed: boolean;
}

export interface PublishOptions extends StampOptions {
  readonly emit: Emit;
}

/** A dataset's tables beside its current loads, at one moment. Reading this writes nothing. */
export interface TableView {
  readonly publication: Publication;
  /** In the order of their commits. */
  readonly targets: readonly Target[];
}

/** Each lost race means that another publisher has got further, so this many in a row is a sign of a fault. */
const MAX_TRIES = 20;
/** While nothing is new, one process tries a failed compaction no more often than this. */
const COMPACTION_RETRY_MS = 10 * 60_000;

export class Publisher {
  readonly dataset: Dataset;
  readonly #cache: CachedObject<PassRecord>;
  readonly #log: PublicationLog;
  readonly #progress: ProgressRecord;
  readonly #openTable: TableOpener["openTable"];
  #lastPass: PassRecord | undefined;
  #compactAfter = 0;

  constructor(dataset: Dataset, { openTable }: TableOpener = {}) {
    const { ledger } = dataset;
    this.dataset = dataset;
    this.#cache = passCacheOf(ledger);
    this.#log = new PublicationLog(ledger);
    this.#progress = new ProgressRecord(ledger);
    this.#openTable = openTable;
  }

  /** It may be out of date, unless `publish` has just resolved or `isUpToDate` has just said that it is not. */
  get lastPass(): PassRecord | undefined {
    return this.#lastPass;
  }

  /** Makes one pass. When it resolves, the tables have everything that was current when it was called. */
  async publish(options: PublishOptions): Promise<PublishedTable[]> {
    const { signal } = options;
    const changed = new Set<string>();
    try {
      await this.#catchUp(changed, options);
    } catch (error) {
      // A store that has just failed would only fail again.
      if (!signal?.aborted && !(error instanceof StoreError))
        await this.#progress.recordFailure(failureOf(error), { signal }).catch(() => {});
      throw error;
    }
    const { name: dataset, ledger } = this.dataset;
    return (this.#lastPass ? this.#summarize(this.#lastPass).tables : []).map(({ name, root, version, rows }) => ({
      dataset,
      table: name,
      url: ledger.store.url(root),
      version,
      rows,
      changed: changed.has(root),
    }));
  }

  /** Whether neither the ledger nor any table has changed since the last pass. It costs a few requests at any history. */
  async isUpToDate(options: StampOptions): Promise<boolean> {
    const { ledger } = this.dataset;
    const pass = (this.#lastPass ??= await this.#cache.read(options));
    if (pass?.stamp === undefined || !(await ledger.hasStamp(pass.stamp, options))) return false;
    for (const { root, state } of pass.tables) {
      const delta = this.#openTable?.(root) ?? new DeltaTable(ledger.store, root, options);
      if ((await delta.read(state)) !== state) return false;
    }
    return true;
  }

  /** Undefined until the dataset's first run. With `afresh`, the tables are read from their logs alone. */
  async readView(options: Abortable & { readonly afresh?: boolean }): Promise<TableView | undefined> {
    const { signal, afresh } = options;
    const reading = { signal, openTable: this.#openTable };
    if (!afresh) this.#lastPass ??= await this.#cache.read({ signal });
    for (;;) {
      const last = await this.#log.readLast({ signal });
      const current = await CurrentState.read(this.dataset, { signal });
      if (!current) return undefined;
      const publication = new Publication(last, current);
      const targets = await readTargets(this.dataset, publication, afresh ? {} : this.#knownStates(), reading);
      // The ids of a publication that has not been created mean something else in a table that has gone further.
      if (targets.every(({ reached }) => reached <= last.number)) return { publication, targets };
      if ((await this.#log.readLast({ signal })).number === last.number) {
        return { publication, targets: targets.map((target) => ({ ...target, reached: 0 })) };
      }
    }
  }

  async #catchUp(changed: Set<string>, options: PublishOptions): Promise<void> {
    const { signal, asLastUpdated } = options;
    if ((await this.isUpToDate({ signal, asLastUpdated })) && !(await this.#mustRetryCompaction()))
      return this.#progress.confirmPass(this.#summarize(this.#lastPass!), { signal });
    await this.dataset.ledger.checkWritable({ signal });
    for (let tries = 0; tries < MAX_TRIES; tries++) if (await this.#tryPass(changed, options)) return;
    const message = "Other publishers kept changing the tables.";
    throw new LoadError({ kind: "infrastructure", code: "publish_contended", message });
  }

  async #mustRetryCompaction(): Promise<boolean> {
    return !!this.#lastPass?.needsCompaction && Date.now() >= this.#compactAfter && !!(await importDuckDb());
  }

  /** False if it lost a race. */
  async #tryPass(changed: Set<string>, { signal, emit }: PublishOptions): Promise<boolean> {
    const { dataset } = this;
    const startedAt = Date.now();
    const last = await this.#log.readLast({ signal });
    const index = await updateIndex(dataset, { signal, emit });
    const current = await CurrentState.read(dataset, { signal, index });
    if (!current) return true;
    await saveCaches(dataset, { signal, emit });
    const publication = new Publication(last, current);
    if (!(await this.#log.create(publication, { signal }))) return false;

    let targets = await readTargets(dataset, publication, this.#knownStates(), { signal, openTable: this.#openTable });
    // A table that is ahead, or of another series, shows either that this pass is out of date or that the log was lost.
    const isAhead = ({ reached }: Target): boolean => reached > publication.number;
    if (targets.some((target) => isAhead(target) || (target.state && target.reached === 0))) {
      const { number, entry } = await this.#log.readLast({ signal });
      if (number !== publication.number || entry?.series !== publication.header.series) return false;
      if (targets.some(isAhead)) targets = targets.map((target) => ({ ...target, reached: 0 }));
    }

    const finished = await withWorkspace(dataset, { signal }, async (workspace) => {
      const changes = await prepareChanges(workspace, publication, targets);
      const committed = await commitAll(targets, changes, changed);
      // This also follows a pass that commits nothing, since the one before may have died or failed at this point.
      return committed && compactAll(workspace, committed, { isMerged: current.contract.merge !== null, emit });
    });
    if (!finished) return false;
    const versions = Object.fromEntries(finished.targets.map(({ name, state }) => [name, state!.version]));
    await this.#log.recordVersions(publication.number, versions, { signal });
    const needsCompaction = finished.hasFailed;
    this.#compactAfter = needsCompaction ? Date.now() + COMPACTION_RETRY_MS : 0;

    const tables = finished.targets.map(({ kind, name, root, state }) => ({ kind, name, root, state: state! }));
    const { version, revision } = current.contract;
    const cleanedAt = await cleanUpIfDue(dataset, finished.targets, this.#lastPass?.cleanedAt, { signal, emit });
    const stamp = dataset.ledger.stampOf(index, current.history);
    const digest = digestOfLoads(current.history, current.loads);
    const pass = (this.#lastPass = { stamp, digest, startedAt, version, revision, cleanedAt, needsCompaction, tables });
    await this.#cache.write(pass, { signal });
    await this.#progress.recordPass(this.#summarize(pass), { signal });
    return true;
  }

  /** It has only the tables that readers see. The contract's are in its order, which is the reverse of their commits. */
  #summarize({ stamp, digest, startedAt, tables: all }: PassRecord): FinishedPass {
    const { rows = [], retired = [], loads = [] } = Object.groupBy(all, ({ kind }) => kind);
    const tables = [...rows.toReversed(), ...retired, ...loads]
      .filter(({ root }) => root.startsWith(this.dataset.ledger.layout.loads))
      .map(({ name, root, state: { version, files } }) => ({
        name,
        root,
        version,
        rows: files.reduce((sum, file) => sum + parseStats(file).rows, 0),
        files: files.length,
      }));
    return { stamp, digest, startedAt, tables };
  }

  #knownStates(): Record<string, TableState> {
    return Object.fromEntries(this.#lastPass?.tables.map(({ root, state }) => [root, state]) ?? []);
  }
}
