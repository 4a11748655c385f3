/**
 * Decides which record wins each key that a publication changes, under `delivery: merge`.
 *
 * The first table and the table of deletes together hold the winner of every key. So a new record need only be compared
 * with them, and only the files whose statistics admit a changed key are read. The earlier loads are read again only if
 * a winner's load has left and nothing new outranks it.
 *
 * The result is the temporary table `contest`. It has each record of those keys that was looked at, with `wins`,
 * `deletes`, and `revived` for a record of an earlier load that is in no table.
 */
import { type Merge, RECORD_COLUMN, type Table } from "#contract";
import type { Part } from "./contents.ts";
import { type DataFile, parseStats } from "./delta/index.ts";
import { literal, quoted, selectLists, sqlType } from "./duckdb.ts";
import { inGroups } from "./file-sizes.ts";
import type { LoadFiles } from "./load-files.ts";
import { joinRanks, TIE_BREAKERS } from "./merge-ties.ts";
import { LOAD_COLUMN, Rewriter } from "./rewrite.ts";
import { filesOf, type Target } from "./targets.ts";
import type { Workspace } from "./workspace.ts";

export class MergeContest {
  /** The columns that rank a record, under their own names: the key, and then any `order_by` that is not in it. */
  readonly columns: readonly string[];
  readonly #workspace: Workspace;
  readonly #loads: LoadFiles;
  readonly #merge: Merge;
  readonly #table: Table;
  /** The first table, and then the table of deletes if there is one. */
  readonly #holders: readonly Target[];
  /** In `contenders` those columns go by position, so that their names cannot clash with its others. */
  readonly #key: string;

  constructor(workspace: Workspace, loads: LoadFiles, holders: readonly Target[]) {
    this.#workspace = workspace;
    this.#loads = loads;
    this.#merge = loads.publication.current.contract.merge!;
    this.#table = holders[0]!.table!;
    this.#holders = holders;
    this.columns = [...new Set([...this.#table.key, ...(this.#merge.orderBy ? [this.#merge.orderBy.name] : [])])];
    this.#key = this.#table.key.map((_, index) => `c${index}`).join(", ");
  }

  /** Every table of the merge reflects at least the publication `since`. */
  async decide(since: number): Promise<void> {
    const { publication } = this.#loads;
    const types = this.columns.map((name, index) => `c${index} ${this.#typeOf(name)}`);
    const flags = "deletes boolean, departed boolean, revived boolean";
    await this.#workspace.query(
      `CREATE OR REPLACE TEMP TABLE contenders (${types.join(", ")}, id integer, record bigint, ${flags})`,
    );
    await this.#addFromLoads(publication.enteredAfter(since));
    await this.#addDeparted();
    await this.#addHolders();

    if (publication.header.last_left_in > since && since > 0) {
      const top = `SELECT ${this.#key}, departed FROM (${await this.#ranked("true")}) WHERE wins`;
      await this.#workspace.query(
        `CREATE OR REPLACE TEMP TABLE vacant AS SELECT ${this.#key} FROM (${top}) WHERE departed`,
      );
      const isAnyVacant = (await this.#workspace.query("FROM vacant LIMIT 1")).length > 0;
      if (isAnyVacant)
        await this.#addFromLoads(
          publication.ids.filter((id) => publication.enteredIn(id) <= since),
          "vacant",
        );
    }
    // A winner that is no delete and is not revived is simply kept or added, so only the other records are listed.
    const ranked = await this.#ranked("NOT departed");
    await this.#workspace.query(
      `CREATE OR REPLACE TEMP TABLE contest AS FROM (${ranked}) WHERE NOT wins OR deletes OR revived; DROP TABLE contenders`,
    );
  }

  /** With `keys`, only the records of the keys in that table, which are then candidates for being revived. */
  async #addFromLoads(ids: Uint32Array, keys?: string): Promise<void> {
    // The loads are read as if they had no partitions, where an empty string that marks a delete would turn to null.
    const rewriter = this.#rewriter({ ...this.#holders[0]!, table: undefined });
    const deletes = this.#merge.deleteWhen.map(({ column: { name }, values }) => {
      const cast = values.map((value) => `${literal(value)}::${this.#typeOf(name)}`);
      return `${quoted(name)} IN (${cast.join(", ")})`;
    });
    for await (const group of inGroups(this.#loads.parts(ids, this.#table), rewriter.limits)) {
      const rows = this.#loads.withoutSuperseded(await rewriter.select(group), group, this.#table);
      await this.#insert(
        rows,
        `coalesce(${deletes.join(" OR ") || "false"}, false), false, ${keys !== undefined}`,
        keys,
      );
      if (keys) await this.#workspace.release(group);
    }
  }

  /** The winners whose loads have left. They are there to show which keys have changed, and how they ranked. */
  async #addDeparted(): Promise<void> {
    for (const target of this.#holders) {
      for (const { part } of filesOf(target)) {
        const left = this.#leftIn([part]);
        if (left)
          await this.#insert(
            `FROM (${await this.#rewriter(target).select([part])}) WHERE ${left}`,
            "false, true, false",
          );
      }
    }
  }

  /** The present winners of the keys that have contenders. */
  async #addHolders(): Promise<void> {
    if (this.#holders.every((target) => filesOf(target).length === 0)) return;
    await this.#workspace.query(`CREATE OR REPLACE TEMP TABLE changed AS SELECT ${this.#key} FROM contenders`);
    for (const target of this.#holders) {
      const rewriter = this.#rewriter(target);
      const parts: Part[] = [];
      for (const { file, part } of filesOf(target)) if (await this.#mayHoldChangedKey(file)) parts.push(part);
      for await (const group of inGroups(parts, rewriter.limits)) {
        const rows = `FROM (${await rewriter.select(group)}) WHERE NOT ${this.#leftIn(group) ?? "false"}`;
        await this.#insert(rows, `${target.kind === "deletes"}, false, false`, "changed");
      }
    }
    await this.#workspace.query("DROP TABLE changed");
  }

  async #mayHoldChangedKey(file: DataFile): Promise<boolean> {
    const { columns } = parseStats(file);
    const [tests, values]: [string[], string[]] = [["true"], []];
    for (const [index, name] of this.#table.key.entries()) {
      const { min, max } = columns.get(name) ?? {};
      if (min === undefined || max === undefined) continue;
      tests.push(`c${index} BETWEEN ?::${this.#typeOf(name)} AND ?::${this.#typeOf(name)}`);
      values.push(min, max);
    }
    return (
      (await this.#workspace.query(`SELECT 1 FROM changed WHERE ${tests.join(" AND ")} LIMIT 1`, values)).length > 0
    );
  }

  async #insert(rows: string, flags: string, keys?: string): Promise<void> {
    const columns = this.columns.map((name, index) => `${this.#stored(name)} AS c${index}`);
    const all = `SELECT ${columns.join(", ")}, ${LOAD_COLUMN}, ${RECORD_COLUMN}, ${flags} FROM (${rows})`;
    await this.#workspace.query(
      `INSERT INTO contenders FROM (${all}) ${keys ? `SEMI JOIN ${keys} USING (${this.#key})` : ""}`,
    );
  }

  /** The contenders that pass `test`, with `wins`. One record may be there twice, and then both rows rank the same. */
  async #ranked(test: string): Promise<string> {
    const ids = (await this.#workspace.query<[number]>("SELECT DISTINCT id FROM contenders")).map(([id]) => id);
    const orderBy = this.#merge.orderBy ? [`c${this.columns.indexOf(this.#merge.orderBy.name)}`] : [];
    const order = [...orderBy, ...TIE_BREAKERS].map((each) => `${each} DESC`).join(", ");
    const rank = `rank() OVER (PARTITION BY ${this.#key} ORDER BY ${order})`;
    return `SELECT contenders.*, ${rank} = 1 AS wins FROM ${await joinRanks(this.#loads, ids)} WHERE ${test}`;
  }

  /** A test for the rows of these files whose loads have left. Undefined if there are none. */
  #leftIn(parts: readonly Part[]): string | undefined {
    const ids = parts.flatMap(({ runs }) => runs.map(([id]) => id)).filter((id) => !this.#loads.publication.isLive(id));
    return ids.length === 0 ? undefined : `${LOAD_COLUMN} IN (${selectLists({ id: ids })})`;
  }

  /** A partition column holds an empty string as null. The columns that rank are required, so there it is turned back. */
  #stored(name: string): string {
    const isPartition = this.#table.partitionBy.some((partition) => partition.name === name);
    return isPartition && this.#typeOf(name) === "varchar" ? `coalesce(${quoted(name)}, '')` : quoted(name);
  }

  #typeOf(name: string): string {
    return sqlType(this.#holders[0]!.definition.columns.find((column) => column.name === name)!.type);
  }

  #rewriter(target: Target): Rewriter {
    return new Rewriter(this.#workspace, target, { isMerged: true });
  }
}
