/**
 * Replaces all of a table's files, whatever has become of its log. No number is freed, so a paused publisher still loses.
 *
 * 1. The next commit is created as any other is. It restates the whole table, and removes every file that any reader
 *    could take to be live, whether it starts from a checkpoint or from the first commit, before or after step 2.
 * 2. Each commit that is missing, damaged or another engine's is overwritten with a stand-in. No version from the new
 *    commit on depends on what those hold, so these writes are safe in any order and however late they come.
 *
 * A stand-in adds a file that does not exist. Reading a version that cannot be known then fails, and gives no wrong rows.
 */
import { randomUUID } from "node:crypto";
import { Readable } from "node:stream";
import pLimit from "p-limit";
import { LoadError } from "#runner";
import { type Action, applyActions, metadataAction, PROTOCOL, txnAction } from "./actions.ts";
import type { TableChange } from "./commit.ts";
import { DamagedLogError, ForeignCommitError } from "./errors.ts";
import { CONCURRENT_REQUESTS, ENGINE, encodeCommit, type TableLog } from "./log.ts";
import type { DataFile, Snapshot, TableDefinition, TableState } from "./state.ts";
import { DeltaTable } from "./table.ts";

const LOST_FILE = "rows-of-a-lost-commit.parquet";
/** Each costs a write, and one stray object with a huge number would ask for billions. */
const MAX_MISSING_COMMITS = 100_000;
/** For a table whose own is lost. It is published only if no contract describes the table any longer. */
const UNKNOWN_DEFINITION: TableDefinition = {
  columns: [{ name: "source_file_sha256", type: { kind: "string" } }],
  partitionBy: [],
  properties: {},
};

/** Until its next commit, it reads as a table without properties, none of whose files a publisher can keep. */
export class TableToRebuild extends DeltaTable {
  readonly #survey = new LogSurvey(this.log);
  #firstVersion: number | undefined;
  #isRestated = false;

  override async read(known?: TableState): Promise<TableState | undefined> {
    while (!this.#isRestated) {
      const state = await this.#survey.catchUp();
      if (!state) this.#isRestated = true;
      else if (state.version === (this.#firstVersion ??= state.version)) return state;
      else await this.#handOver(state);
    }
    return super.read(known);
  }

  override commit(base: TableState | undefined, change: TableChange): Promise<TableState | undefined> {
    return this.#isRestated ? super.commit(base, change) : this.#restate(base!, change);
  }

  /**
   * A live publisher's small commits would beat a long rebuild every time. So once the table has moved, it is restated as
   * it is, but without its properties. Every publisher must then rebuild it.
   */
  async #handOver(base: TableState): Promise<void> {
    const live = (await super.read())!;
    if (live.version !== base.version) return;
    const paths = new Set(live.files.map(({ path }) => path));
    const remove = base.files.filter(({ path }) => !paths.has(path));
    await this.#restate(base, { publication: live.publication, add: live.files, remove, dataChange: false });
  }

  async #restate(base: TableState, change: TableChange): Promise<TableState | undefined> {
    const state = await this.#plain().commit(base, { ...change, restates: true });
    if (!state) return undefined;
    this.#isRestated = true;
    const { log } = this;
    await pLimit(CONCURRENT_REQUESTS).map(this.#survey.unsound, (version) =>
      log.store.replace(log.commitKey(version), encodeCommit(standIn(state, version)), log.options),
    );
    return state;
  }

  #plain(): DeltaTable {
    return new DeltaTable(this.log.store, this.key("").slice(0, -1), this.log.options);
  }
}

/** Reads every commit once, and goes on past those that are unsound. */
class LogSurvey {
  readonly unsound: number[] = [];
  readonly #log: TableLog;
  /** The files that some reader may take to be live. */
  readonly #paths = new Set<string>();
  #version = -1;
  #id: string | undefined;
  #metadata: Action | undefined;

  constructor(log: TableLog) {
    this.#log = log;
  }

  /** The state for the next commit to start from, whose files have only their paths. Undefined if there is no table. */
  async catchUp(): Promise<TableState | undefined> {
    const log = this.#log;
    const entries = await log.list(this.#version + 1);
    const count = (entries.at(-1)?.version ?? this.#version) - this.#version;
    if (count - entries.length > MAX_MISSING_COMMITS) {
      const message =
        `Over ${MAX_MISSING_COMMITS} commits before ${log.store.url(entries.at(-1)!.object.key)} are missing. Stop the ` +
        "publishers, delete the table's whole folder, and publish again.";
      throw new LoadError({ kind: "refused", code: "damaged_table_log", message });
    }
    const checkpoints = new Set(entries.flatMap(({ kind, version }) => (kind === "checkpoint" ? version : [])));
    const commits = Readable.from(Array.from({ length: count }, (_, index) => this.#version + 1 + index)).map(
      async (version: number) => ({ bytes: await log.store.get(log.commitKey(version), log.options) }),
      { concurrency: CONCURRENT_REQUESTS },
    );
    for await (const { bytes } of commits) {
      const version = this.#version + 1;
      // A checkpoint may know of files whose commit is lost.
      const isSound = this.#addCommit(version, bytes) && this.unsound.length === 0;
      const checkpoint = !isSound && checkpoints.has(version) ? await log.readCheckpoint(version) : undefined;
      for (const { path } of checkpoint?.files ?? []) this.#paths.add(path);
      if (checkpoint) this.#metadata = metadataAction(checkpoint);
      this.#version = version;
    }
    return this.#version < 0 ? undefined : this.#toState();
  }

  /** Returns whether the commit is sound. */
  #addCommit(version: number, bytes: Buffer | undefined): boolean {
    const actions = this.#parse(version, bytes);
    if (!actions) {
      this.unsound.push(version);
      for (const path of [LOST_FILE, ...addedPaths(bytes)]) this.#paths.add(path);
    }
    for (const action of actions ?? []) {
      if (action.metaData) this.#metadata = action;
      if (action.remove) this.#paths.delete(action.remove.path);
      if (action.add) this.#paths.add(action.add.path);
    }
    return actions !== undefined;
  }

  #parse(version: number, bytes: Buffer | undefined): Action[] | undefined {
    try {
      const actions = this.#log.parseCommit(version, bytes);
      const { tableId } = actions[0]!.commitInfo!.headrace;
      const isDefined = version > 0 || actions.some(({ metaData }) => metaData?.id === tableId);
      return isDefined && tableId === (this.#id ??= tableId) ? actions : undefined;
    } catch (error) {
      if (error instanceof ForeignCommitError || error instanceof DamagedLogError) return undefined;
      throw error;
    }
  }

  #toState(): TableState {
    const known = this.#metadata && applyActions(undefined, 0, [this.#metadata, txnAction(0)]);
    return {
      version: this.#version,
      id: this.#id ?? randomUUID(),
      createdTime: known?.createdTime ?? Date.now(),
      definition: { ...(known?.definition ?? UNKNOWN_DEFINITION), properties: {} },
      publication: 0,
      files: Array.from(this.#paths, (path) => withoutValues(path, [])),
      commitTag: "",
    };
  }
}

/** The files that a less strict reader would find in an unsound commit. */
function addedPaths(bytes: Buffer | undefined): string[] {
  return (bytes?.toString().split("\n") ?? []).flatMap((line) => {
    try {
      return (JSON.parse(line) as Action).add?.path ?? [];
    } catch {
      return [];
    }
  });
}

function standIn(table: Snapshot, version: number): Action[] {
  const { stats: _stats, tags: _tags, ...lost } = withoutValues(LOST_FILE, table.definition.partitionBy);
  const actions: Action[] = [
    ...(version === 0 ? [{ protocol: PROTOCOL }, metadataAction(table), txnAction(0)] : []),
    { add: { ...lost, dataChange: true } },
  ];
  const operation = { operation: "WRITE", operationParameters: { mode: "Overwrite" }, isBlindAppend: false };
  const headrace = { tableId: table.id, actions: actions.length };
  const commitInfo = { timestamp: Date.now(), ...operation, engineInfo: ENGINE, txnId: randomUUID(), headrace };
  return [{ commitInfo }, ...actions];
}

/** The size is not zero, since a reader may skip an empty file. */
function withoutValues(path: string, partitionBy: readonly string[]): DataFile {
  const partitionValues = Object.fromEntries(partitionBy.map((name) => [name, null]));
  return { path, size: 1024, modificationTime: 0, partitionValues, stats: "", tags: {} };
}
