/**
 * Compares one table's live files with its log, and its rows with the loads. A table that is behind is judged by the
 * publication that it has reached: it may have loads that have left since, and must not have those that came later.
 */
import { Readable } from "node:stream";
import { isDeepStrictEqual } from "node:util";
import pLimit from "p-limit";
import { sha256Of } from "#ledger";
import { LoadError } from "#runner";
import { StoreError, unlessGone } from "#store";
import { countRows, type Part, partOf } from "./contents.ts";
import { type DataFile, parseStats, readStats, type TableDefinition } from "./delta/index.ts";
import { inGroups } from "./file-sizes.ts";
import { LoadFiles } from "./load-files.ts";
import { distinctSources } from "./loads-table.ts";
import { prepareChanges } from "./prepare.ts";
import type { TableView } from "./publisher.ts";
import { Rewriter } from "./rewrite.ts";
import { type Change, filesOf, isBehind, type Target } from "./targets.ts";
import type { Workspace } from "./workspace.ts";

export interface TableProblem {
  readonly code: "missing" | "damaged" | "foreign_commit" | "out_of_date" | "wrong_rows" | "wrong_statistics";
  readonly what: "delta_table" | "log" | "checkpoint" | "table_file";
  readonly url: string;
}

export class TableCheck {
  readonly #workspace: Workspace;
  readonly #view: TableView;
  readonly #loads: LoadFiles;
  /** Of what is older than this time, only the listing is checked. */
  readonly #since: number;
  #freshMerge: Promise<Map<Target, Change>> | undefined;

  constructor(workspace: Workspace, view: TableView, since = 0) {
    this.#workspace = workspace;
    this.#view = view;
    this.#loads = new LoadFiles(workspace.dataset, view.publication, workspace);
    this.#since = since;
  }

  /** The table must exist. */
  async findProblems(target: Target): Promise<TableProblem[]> {
    const { delta, state } = target;
    const { store, options } = delta.log;
    const sizes = new Map<string, number>();
    for await (const { key, size } of store.listVersions(delta.key("part-"), options)) sizes.set(key, size);
    const problems = await pLimit(8).map(state!.files, async (file): Promise<TableProblem[]> => {
      const key = delta.key(file.path);
      const code = await this.#checkFile(target, file, sizes.get(key));
      return code ? [{ code, what: "table_file", url: store.url(key) }] : [];
    });
    if (problems.flat().length > 0 || target.reached === 0 || (await this.#hasRightRows(target)))
      return problems.flat();
    return [{ code: "wrong_rows", what: "delta_table", url: delta.url }];
  }

  async #checkFile(
    target: Target,
    file: DataFile,
    size: number | undefined,
  ): Promise<TableProblem["code"] | undefined> {
    const { store, options } = target.delta.log;
    const key = target.delta.key(file.path);
    if (size !== file.size) return size === undefined ? "missing" : "damaged";
    try {
      const { runs, sha256 } = partOf(file, key);
      if (parseStats(file).rows !== countRows(runs)) return "wrong_statistics";
      if (file.modificationTime < this.#since) return undefined;
      const found = await unlessGone(async () => sha256Of(await store.read(key, options)));
      if (found !== sha256) return found ? "damaged" : "missing";
      const { columns } = target.state!.definition;
      const stats = await unlessGone(() => readStats({ store, key, size }, { columns, partitionBy: [] }, options));
      return !stats ? "missing" : describesFile(file, stats) ? undefined : "wrong_statistics";
    } catch (error) {
      options.signal?.throwIfAborted();
      if (error instanceof StoreError) throw error;
      // Its statistics or its tags cannot be parsed.
      return "wrong_statistics";
    }
  }

  async #hasRightRows(target: Target): Promise<boolean> {
    const { publication } = this.#view;
    const { kind, state, definition, reached } = target;
    if (kind === "retired") return state!.files.length === 0;
    if (!isBehind(target) && !isDeepStrictEqual(shapeOf(state!.definition), shapeOf(definition))) return false;

    const [held, recent] = [new Map<number, number>(), new Set<number>()];
    for (const { file, part } of filesOf(target)) {
      for (const [id, rows] of part.runs) {
        held.set(id, (held.get(id) ?? 0) + rows);
        if (file.modificationTime >= this.#since) recent.add(id);
      }
    }
    const belongs = (id: number): boolean =>
      publication.isLive(id) ? publication.enteredIn(id) <= reached : isBehind(target);
    if (!held.keys().every(belongs)) return false;
    if (publication.current.contract.merge && kind !== "loads") return this.#equalsFreshMerge(target);

    const isChosen = (id: number): boolean =>
      belongs(id) && (recent.has(id) || publication.load(id).deliveries[0]!.loadedAt >= this.#since);
    const counts = Readable.from(publication.ids.filter(isChosen)).map(
      async (id: number) => ({ id, rows: await this.#readLoad(target, id) }),
      { concurrency: 32 },
    );
    for await (const { id, rows } of counts as AsyncIterable<{ id: number; rows: number | Part | undefined }>) {
      const expected = typeof rows === "object" ? await this.#countKept(target, rows) : rows;
      if (expected !== undefined && expected !== (held.get(id) ?? 0)) return false;
    }
    return true;
  }

  /**
   * A load's number of rows in a table, or its file if fixed rejects have superseded some of them. Undefined if the load
   * is damaged, which its own check reports.
   */
  async #readLoad({ table }: Target, id: number): Promise<number | Part | undefined> {
    try {
      if (!table) return distinctSources((await Array.fromAsync(this.#loads.records([id])))[0]!.receipt).length;
      const [part] = await Array.fromAsync(this.#loads.parts([id], table));
      return part && this.#loads.superseded(part, table).length > 0 ? part : countRows(part?.runs ?? []);
    } catch (error) {
      if (error instanceof LoadError && error.failure.code === "damaged") return undefined;
      throw error;
    }
  }

  async #countKept(target: Target, part: Part): Promise<number> {
    const all = await new Rewriter(this.#workspace, target, { isMerged: false }).select([part]);
    const kept = this.#loads.withoutSuperseded(all, [part], target.table!);
    const [row] = await this.#workspace.query<[bigint]>(`SELECT count(*) FROM (${kept})`);
    await this.#workspace.release([part]);
    return Number(row![0]);
  }

  /** This reads every load, so `since` skips it. So does a table that is behind, whose own loads may be gone. */
  async #equalsFreshMerge(target: Target): Promise<boolean> {
    if (this.#since > 0 || isBehind(target)) return true;
    const { publication, targets } = this.#view;
    const afresh = targets.filter(({ kind }) => kind !== "loads").map((each) => ({ ...each, reached: 0 }));
    const changes = await (this.#freshMerge ??= prepareChanges(this.#workspace, publication, afresh));
    const [, { add }] = changes.entries().find(([{ root }]) => root === target.root)!;
    const stored = filesOf(target).map(({ part }) => part);
    return (await this.#digest(target, stored)) === (await this.#digest(target, add));
  }

  /** The same for the same rows, in any order and in any files. */
  async #digest(target: Target, parts: readonly Part[]): Promise<bigint> {
    const rewriter = new Rewriter(this.#workspace, target, { isMerged: true });
    let digest = 0n;
    for await (const group of inGroups(parts, rewriter.limits)) {
      const rows = await rewriter.select(group);
      const [row] = await this.#workspace.query<[string]>(`SELECT sum(hash(*COLUMNS(*)))::varchar FROM (${rows})`);
      digest += BigInt(row![0] ?? 0);
      await this.#workspace.release(group);
    }
    return digest;
  }
}

/** `stats` are those of the file's footer, with its partition columns. */
function describesFile(file: DataFile, stats: string): boolean {
  const [claimed, actual] = [parseStats(file), parseStats({ stats, partitionValues: {} })];
  const isRight = ([name, bounds]: [string, { readonly min: string | undefined }]): boolean => {
    const found = actual.columns.get(name);
    if (!Object.hasOwn(file.partitionValues, name)) return isDeepStrictEqual(bounds, found);
    const { min, max, nulls } = found ?? {};
    if (bounds.min === undefined) return (nulls ?? actual.rows) === actual.rows;
    // A boolean has no bounds, and those of a long text are cut.
    return !nulls && (min === undefined || (min === max ? min === bounds.min : bounds.min.startsWith(min)));
  };
  return claimed.rows === actual.rows && claimed.columns.entries().every(isRight);
}

function shapeOf({ columns, partitionBy }: TableDefinition): unknown {
  return [columns.map(({ name, type }) => [name, type]), partitionBy];
}
