/**
 * Gives DuckDB the current rows of a snapshot's tables, and writes only to scratch. A table that is behind is read as
 * those of its files that can stay, and the files of the loads that it lacks. Nothing is split into partitions, and
 * only a merge, a file that has lost a load, and many small files with superseded records are rewritten.
 */
import pLimit from "p-limit";
import type { Table } from "#contract";
import { isSmall } from "./compaction.ts";
import { type Part, partOf } from "./contents.ts";
import type { DataFile } from "./delta/index.ts";
import { readParquet } from "./duckdb.ts";
import { inGroups } from "./file-sizes.ts";
import { LoadFiles } from "./load-files.ts";
import { prepareChanges } from "./prepare.ts";
import { LOAD_COLUMN, Rewriter } from "./rewrite.ts";
import type { TableSnapshot } from "./table-snapshot.ts";
import { type Change, filesOf, isBehind, type Target } from "./targets.ts";
import { damagedFileError, type Workspace } from "./workspace.ts";

/** Chooses the files that a query may need. */
export type FileFilter = (files: readonly DataFile[]) => Promise<readonly DataFile[]>;

const MAX_SELECTS = 8;

export class TableReader {
  readonly snapshot: TableSnapshot;
  readonly #workspace: Workspace;
  readonly #loads: LoadFiles | undefined;
  /** By root, the changes that have been prepared. */
  readonly #changes = new Map<string, Change>();

  constructor(workspace: Workspace, snapshot: TableSnapshot) {
    this.snapshot = snapshot;
    this.#workspace = workspace;
    this.#loads = snapshot.view && new LoadFiles(workspace.dataset, snapshot.view.publication, workspace);
  }

  /**
   * Fetches the files of the tables at these roots, and gives for each the SELECTs whose union it is. A SELECT may lack
   * some of the table's columns, or have others. They can be run until the next call.
   */
  async select(filters: ReadonlyMap<string, FileFilter>): Promise<Map<string, string[]>> {
    await this.#prepare(new Set(filters.keys()));
    const selects = new Map<string, string[]>();
    for (const [root, filter] of filters) selects.set(root, await this.#selectTable(root, filter));
    return selects;
  }

  /** The tables of a merge are prepared together, since one contest serves them all. */
  async #prepare(roots: ReadonlySet<string>): Promise<void> {
    const { view, contract } = this.snapshot;
    if (!view) return;
    const targets = view.targets.map(withoutPartitions);
    const wanted = targets.filter(
      ({ root, kind }) => roots.has(root) && !this.#changes.has(root) && (contract.merge || kind === "loads"),
    );
    for (const [{ root }, change] of await prepareChanges(this.#workspace, view.publication, targets, wanted)) {
      this.#changes.set(root, change);
    }
  }

  async #selectTable(root: string, filter: FileFilter): Promise<string[]> {
    const toPart = (file: DataFile): Part => partOf(file, `${root}/${file.path}`);
    const target = this.snapshot.view?.targets.find((each) => each.root === root);
    if (!target || !isBehind(target)) {
      const state = this.snapshot.tables.find((each) => each.root === root)?.state;
      return this.#selectFiles((await filter(state?.files ?? [])).map(toPart));
    }
    const change = this.#changes.get(root);
    const removed = new Set(change?.remove);
    const files = filesOf(target).flatMap(({ file }) => (removed.has(file) ? [] : [file]));
    const parts = (await filter(files)).map(toPart);
    return change ? this.#selectFiles([...parts, ...change.add]) : this.#selectBehind(target, target.table!, parts);
  }

  /** `parts` are the table's own files. */
  async #selectBehind(target: Target, table: Table, parts: readonly Part[]): Promise<string[]> {
    const loads = this.#loads!;
    const { publication } = loads;
    const rewriter = new Rewriter(this.#workspace, withoutPartitions(target), { isMerged: false });
    const stays = (id: number): boolean => publication.isLive(id) && publication.enteredIn(id) <= target.reached;
    const kept: Part[] = [];
    for (const part of parts) {
      kept.push(...(part.runs.every(([id]) => stays(id)) ? [part] : await rewriter.concatenate([part], stays)));
    }
    const selects = await this.#selectFiles(kept);

    const enteringIds = publication.ids.filter((id) => !stays(id));
    const entering = await Array.fromAsync(loads.parts(enteringIds, table));
    const { whole = [], superseded = [] } = Object.groupBy(entering, (part) =>
      loads.superseded(part, table).length > 0 ? "superseded" : "whole",
    );
    for (const own of Map.groupBy(whole, ({ runs }) => publication.load(runs[0]![0]).revision).values()) {
      const files = readParquet(await this.#fetch(own), { haveSameColumns: true });
      selects.push(rewriter.project(`SELECT *, 0 AS ${LOAD_COLUMN} FROM ${files}`));
    }
    return [...selects, ...(await this.#selectSuperseded(rewriter, table, superseded))];
  }

  /**
   * A query with several threads may not keep the order that tells the loads of several files apart, so each file needs a
   * SELECT of its own. Many SELECTs are slow to plan, so many small files are joined in scratch instead.
   */
  async #selectSuperseded(rewriter: Rewriter, table: Table, parts: readonly Part[]): Promise<string[]> {
    const select = async (group: readonly Part[]): Promise<string> =>
      this.#loads!.withoutSuperseded(await rewriter.select(group), group, table);
    const { small = [], alone = [] } = Object.groupBy(parts, (part) =>
      parts.length > MAX_SELECTS && isSmall(part, rewriter.limits) ? "small" : "alone",
    );
    const joined: Part[] = [];
    for await (const group of inGroups(small, rewriter.limits)) {
      const rows = await select(group);
      joined.push(...(await rewriter.split(rows, await rewriter.count(rows), group)));
    }
    const selects = await this.#selectFiles(joined);
    for (const part of alone) selects.push(await select([part]));
    return selects;
  }

  async #selectFiles(parts: readonly Part[]): Promise<string[]> {
    return parts.length === 0 ? [] : [`FROM ${readParquet(await this.#fetch(parts))}`];
  }

  /** A folder's files are checked only by their sizes, since a query may need a small part of each. */
  async #fetch(parts: readonly Part[]): Promise<string[]> {
    const { dataset, signal } = this.#workspace;
    const { store } = dataset.ledger;
    if (store.kind !== "folder") return this.#workspace.fetch(parts);
    return pLimit(16).map(parts, async ({ location, size }) => {
      if ("path" in location) return location.path;
      if ((await store.stat(location.key, { signal }))?.size !== size) throw damagedFileError(store.url(location.key));
      return store.url(location.key);
    });
  }
}

/** The partition columns stay, as ordinary ones. */
function withoutPartitions(target: Target): Target {
  return { ...target, definition: { ...target.definition, partitionBy: [] } };
}
