/**
 * Gives DuckDB the current rows of a snapshot's tables, and writes only to scratch. A table that is behind is read as
 * those of its files that can stay, and the files of the loads that it lacks. Nothing is split into partitions, and
 * only a merge or a file that has lost a load is rewritten.
 */
import pLimit from "p-limit";
import type { Table } from "#contract";
import { type Part, partOf } from "./contents.ts";
import type { DataFile } from "./delta/index.ts";
import { readParquet } from "./duckdb.ts";
import { LoadFiles } from "./load-files.ts";
import { prepareChanges } from "./prepare.ts";
import { LOAD_COLUMN, Rewriter } from "./rewrite.ts";
import type { TableSnapshot } from "./table-snapshot.ts";
import { type Change, filesOf, isBehind, type Target } from "./targets.ts";
import { damagedFileError, type Workspace } from "./workspace.ts";

/** Chooses the files that a query may need. */
export type FileFilter = (files: readonly DataFile[]) => Promise<readonly DataFile[]>;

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
    const targets = view.targets.map((each) => ({ ...each, definition: { ...each.definition, partitionBy: [] } }));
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
    const rewriter = new Rewriter(this.#workspace, target, { isMerged: false });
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
    // One file at a time, since a query with several threads may not keep the order that tells their loads apart.
    for (const part of superseded) selects.push(loads.withoutSuperseded(await rewriter.select([part]), [part], table));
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
