/**
 * Prepares the tables of a merge. Each drops the rows of the records that have lost, and adds those of the records that
 * have won. A record is known by its load and its number, which its child rows share.
 *
 * The tables commit one after another, so a crash can leave the earlier ones ahead. While loads only enter, a contest
 * since the last table's publication suits them all, because a record that has lost can never win again. If a load has
 * left meanwhile, they are all built afresh.
 */
import { RECORD_COLUMN } from "#contract";
import { countRows, type Part } from "./contents.ts";
import { type DataFile, parseStats } from "./delta/index.ts";
import { quoted, selectLists } from "./duckdb.ts";
import { inGroups } from "./file-sizes.ts";
import type { LoadFiles } from "./load-files.ts";
import { MergeContest } from "./merge-contest.ts";
import { LOAD_COLUMN, Rewriter } from "./rewrite.ts";
import { type Change, filesOf, type Target } from "./targets.ts";
import type { Workspace } from "./workspace.ts";

const RECORD = `${LOAD_COLUMN}, ${RECORD_COLUMN}`;
const recordsWhere = (test: string): string =>
  `(SELECT id AS ${LOAD_COLUMN}, record AS ${RECORD_COLUMN} FROM contest WHERE ${test})`;

/** `targets` are the merge's tables in the order of their commits, and `behind` those of them to prepare. */
export async function prepareMerge(
  workspace: Workspace,
  loads: LoadFiles,
  targets: readonly Target[],
  behind: readonly Target[],
): Promise<Map<Target, Change>> {
  const changes = new Map<Target, Change>();
  if (behind.length === 0) return changes;
  const { publication } = loads;
  const last = targets.at(-1)!.reached;
  const isInOrder = targets.every(({ reached }, index) => reached >= (targets[index + 1]?.reached ?? 0));
  const isInStep = targets[0]!.reached === last;
  const since = isInOrder && (isInStep || publication.header.last_left_in <= last) ? last : 0;
  const asPrepared = (target: Target): Target => (since === 0 ? { ...target, reached: 0 } : target);

  const holders = targets.filter(({ table }) => !table?.nested).map(asPrepared);
  const contest = new MergeContest(workspace, loads, holders);
  // A dataset that has no loads yet needs no DuckDB.
  const hasHadLoads = publication.header.next_id > 1;
  if (hasHadLoads) await contest.decide(since);
  for (const target of behind) {
    const table = new MergedTable(new Rewriter(workspace, target, { isMerged: true }), loads, asPrepared(target));
    const dropped = await table.dropLosers();
    const added = hasHadLoads ? await (target.table ? table.addWinners() : table.addDeletes(contest)) : [];
    changes.set(target, {
      add: [...dropped.add, ...added],
      remove: since === 0 ? (target.state?.files ?? []) : dropped.remove,
    });
  }
  return changes;
}

class MergedTable {
  readonly #rewriter: Rewriter;
  readonly #loads: LoadFiles;
  readonly #target: Target;

  constructor(rewriter: Rewriter, loads: LoadFiles, target: Target) {
    this.#rewriter = rewriter;
    this.#loads = loads;
    this.#target = target;
  }

  /** Rewrites only the files that lose a row, one at a time, so that memory does not depend on the table's size. */
  async dropLosers(): Promise<Change> {
    const [rewriter, { publication }] = [this.#rewriter, this.#loads];
    const [add, remove]: [Part[], DataFile[]] = [[], []];
    for (const { file, part } of filesOf(this.#target)) {
      const live = selectLists({ id: part.runs.map(([id]) => id).filter((id) => publication.isLive(id)) });
      const { min = 0, max = Number.MAX_SAFE_INTEGER } = parseStats(file).columns.get(RECORD_COLUMN) ?? {};
      const losers = recordsWhere(`NOT wins AND id IN (${live}) AND record BETWEEN ${Number(min)} AND ${Number(max)}`);
      const mayHoldLoser = (await rewriter.workspace.query(`FROM ${losers} LIMIT 1`)).length > 0;
      if (mayHoldLoser) {
        const kept = `FROM (${await rewriter.select([part])}) ANTI JOIN ${losers} USING (${RECORD}) WHERE ${LOAD_COLUMN} IN (${live})`;
        const counts = await rewriter.count(kept);
        if (countRows(counts[0]?.runs ?? []) < countRows(part.runs)) {
          add.push(...(await rewriter.split(kept, counts, [part])));
          remove.push(file);
        }
      } else if (part.runs.some(([id]) => !publication.isLive(id))) {
        add.push(...(await rewriter.concatenate([part], (id) => publication.isLive(id))));
        remove.push(file);
      }
      await rewriter.workspace.release([part]);
    }
    return { add, remove };
  }

  async addWinners(): Promise<Part[]> {
    const { publication } = this.#loads;
    const isRevived = "revived AND wins AND NOT deletes";
    const revived = await this.#rewriter.workspace.query<[number]>(
      `SELECT DISTINCT id FROM contest WHERE ${isRevived} ORDER BY id`,
    );
    const entering = publication.enteredAfter(this.#target.reached);
    return [
      ...(await this.#addFromLoads(entering, `ANTI JOIN ${recordsWhere("NOT wins OR deletes")}`)),
      ...(await this.#addFromLoads(
        revived.map(([id]) => id),
        `SEMI JOIN ${recordsWhere(isRevived)}`,
      )),
    ];
  }

  async addDeletes({ columns }: MergeContest): Promise<Part[]> {
    const { publication } = this.#loads;
    const entering = selectLists({ id: publication.enteredAfter(this.#target.reached) });
    const named = columns.map((name, index) => `c${index} AS ${quoted(name)}`).join(", ");
    const rows =
      `SELECT DISTINCT ${named}, id AS ${LOAD_COLUMN}, record AS ${RECORD_COLUMN} FROM contest ` +
      `WHERE wins AND deletes AND (revived OR id IN (${entering}))`;
    return this.#rewriter.split(rows, await this.#rewriter.count(rows), []);
  }

  async #addFromLoads(ids: Iterable<number>, join: string): Promise<Part[]> {
    const [rewriter, loads, table] = [this.#rewriter, this.#loads, this.#target.table!];
    const added: Part[] = [];
    for await (const group of inGroups(loads.parts(ids, table), rewriter.limits)) {
      const rows = `FROM (${loads.withoutSuperseded(await rewriter.select(group), group, table)}) ${join} USING (${RECORD})`;
      for (const part of await loads.split(rewriter, rows, group, table)) added.push(part);
    }
    return added;
  }
}
