import { type FileFilter, readUnpublishedSnapshot, TableReader, type Workspace } from "#publish";
import { failureOf, LoadError } from "#runner";
import { fetchAudits } from "./audit.ts";
import type { Scan } from "./plan.ts";
import { pruneFiles } from "./pruning.ts";
import { type DatasetSnapshot, noteUnreadTables, type QueryOptions } from "./snapshot.ts";
import type { SqlView } from "./views.ts";

/** Fetches what one dataset's views need, for one statement after another. No file is downloaded twice. */
export class DatasetReader {
  readonly #workspace: Workspace;
  readonly #options: QueryOptions;
  #tables: TableReader;
  #audit: string[] | undefined;

  constructor(workspace: Workspace, snapshot: DatasetSnapshot, options: QueryOptions) {
    this.#workspace = workspace;
    this.#options = options;
    this.#tables = new TableReader(workspace, snapshot);
  }

  /**
   * Gives, for each view, SELECTs that have every row that its scans can return. If a table's file has gone, all the
   * views are read from the loads as they now are, so that they still agree with each other.
   */
  async select(scans: ReadonlyMap<SqlView, readonly Scan[]>): Promise<Map<SqlView, string[]>> {
    const { tables, contract } = this.#tables.snapshot;
    try {
      return await this.#select(scans);
    } catch (error) {
      const isDamage = error instanceof LoadError && failureOf(error).code === "damaged";
      if (!isDamage || tables.every(({ state }) => !state)) throw error;
      const { dataset } = this.#workspace;
      const snapshot = await readUnpublishedSnapshot(dataset, this.#options);
      if (snapshot.contract.version !== contract.version || snapshot.contract.revision !== contract.revision) {
        const message = `The contract of ${dataset.name} changed during the query. Run it again.`;
        throw new LoadError({ kind: "refused", code: "damaged", message });
      }
      [this.#tables, this.#audit] = [new TableReader(this.#workspace, snapshot), undefined];
      const selects = await this.#select(scans);
      noteUnreadTables(dataset, error, this.#options);
      return selects;
    }
  }

  async #select(scans: ReadonlyMap<SqlView, readonly Scan[]>): Promise<Map<SqlView, string[]>> {
    const filters = new Map<string, FileFilter>();
    for (const [{ root, columns }, own] of scans) {
      if (root !== undefined) filters.set(root, (files) => pruneFiles(this.#workspace, files, columns, own));
      else this.#audit ??= await fetchAudits(this.#workspace, this.#version, await this.#readLoadHashes());
    }
    const selects = await this.#tables.select(filters);
    return new Map(
      scans.keys().map((view) => [view, view.root === undefined ? this.#audit! : selects.get(view.root)!]),
    );
  }

  get #version(): number {
    return this.#tables.snapshot.contract.version;
  }

  async #readLoadHashes(): Promise<string[]> {
    const { view } = this.#tables.snapshot;
    if (view) return Array.from(view.publication.current.loads, ({ load }) => load);
    const root = this.#workspace.dataset.ledger.layout.loadsTable;
    const [files] = (await this.#tables.select(new Map([[root, async (all) => all]]))).get(root)!;
    return files ? (await this.#workspace.query<[string]>(`SELECT DISTINCT "load" ${files}`)).flat() : [];
  }
}
