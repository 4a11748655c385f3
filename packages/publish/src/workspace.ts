/** The scratch folder of one pass, with the files that it has fetched and, once it needs one, its DuckDB. */
import { createReadStream, createWriteStream } from "node:fs";
import { rm, stat } from "node:fs/promises";
import { totalmem } from "node:os";
import { join } from "node:path";
import { pipeline } from "node:stream/promises";
import type * as DuckDB from "@duckdb/node-api";
import pLimit from "p-limit";
import type { Dataset } from "#dataset";
import { sha256Of } from "#ledger";
import { LoadError, scratchFullError, withScratch } from "#runner";
import { type Abortable, unlessGone } from "#store";
import type { Part, Run } from "./contents.ts";
import { importDuckDb } from "./duckdb.ts";

/** The process peaks about 300 MB above this. What does not fit spills to scratch. */
const MEMORY_LIMIT_MB = 200;
/** For rows that need it, the limit doubles, up to this share of the machine's or the container's memory. */
const MAX_SHARE_OF_MEMORY = 0.5;

export class Workspace {
  readonly dataset: Dataset;
  readonly signal: Abortable["signal"];
  readonly #folder: string;
  /** By SHA-256, the local paths of files that have been checked. */
  readonly #paths = new Map<string, string>();
  #count = 0;
  #memoryMb = MEMORY_LIMIT_MB;
  #database: Promise<{ instance: DuckDB.DuckDBInstance; connection: DuckDB.DuckDBConnection }> | undefined;

  constructor(dataset: Dataset, folder: string, { signal }: Abortable) {
    this.dataset = dataset;
    this.signal = signal;
    this.#folder = folder;
  }

  newPath(): string {
    return join(this.#folder, `${this.#count++}.parquet`);
  }

  /** Describes a file that has been written to scratch. */
  async describe(path: string, runs: readonly Run[], partitionValues: Part["partitionValues"] = {}): Promise<Part> {
    const [{ size }, sha256] = [await stat(path), await sha256Of(createReadStream(path))];
    this.#paths.set(sha256, path);
    return { location: { path }, runs, size, sha256, partitionValues };
  }

  /** Gives a local path for each file, after checking its bytes, so that a rewrite never hides damage. */
  fetch(parts: readonly Part[]): Promise<string[]> {
    const { store } = this.dataset.ledger;
    return pLimit(16).map(parts, async ({ location, sha256 }) => {
      if ("path" in location) return location.path;
      if (this.#paths.has(sha256)) return this.#paths.get(sha256)!;
      const path = store.kind === "folder" ? store.url(location.key) : `${this.newPath()}.download`;
      const found = await unlessGone(async () => {
        const download = await store.read(location.key, { signal: this.signal });
        if (store.kind === "folder") return sha256Of(download);
        await pipeline(download, createWriteStream(path));
        return sha256Of(createReadStream(path));
      });
      if (found !== sha256) throw damagedFileError(store.url(location.key));
      this.#paths.set(sha256, path);
      return path;
    });
  }

  /** Frees the scratch space of downloads that are no longer needed. */
  async release(parts: readonly Part[]): Promise<void> {
    for (const { sha256 } of parts) {
      const path = this.#paths.get(sha256);
      if (path?.endsWith(".download")) await rm(path, { force: true });
      this.#paths.delete(sha256);
    }
  }

  /**
   * Runs SQL, and gives the rows of its last statement. A BIGINT is a `bigint`. It may run again from its start, so every
   * statement before the last must be idempotent.
   */
  async query<Row = unknown[]>(sql: string, values?: string[]): Promise<Row[]> {
    const { connection } = await (this.#database ??= this.#open());
    const interrupt = (): void => connection.interrupt();
    this.signal?.throwIfAborted();
    this.signal?.addEventListener("abort", interrupt);
    try {
      return (await connection.runAndReadAll(sql, values)).getRows() as Row[];
    } catch (error) {
      this.signal?.throwIfAborted();
      const failure = toLoadError(error as Error, this.#memoryMb);
      if (failure.failure.code !== "out_of_memory" || this.#memoryMb * 2 > maxMemoryMb()) throw failure;
    } finally {
      this.signal?.removeEventListener("abort", interrupt);
    }
    // DuckDB holds 2,048 rows at a time however wide they are, and cannot spill those.
    await connection.run(`SET memory_limit = '${(this.#memoryMb *= 2)}MB'`);
    return this.query(sql, values);
  }

  async close(): Promise<void> {
    const database = await this.#database?.catch(() => undefined);
    database?.connection.closeSync();
    database?.instance.closeSync();
  }

  async #open(): Promise<{ instance: DuckDB.DuckDBInstance; connection: DuckDB.DuckDBConnection }> {
    const duckdb = await importDuckDb();
    if (!duckdb) {
      const message =
        "These tables must be rewritten, which needs DuckDB, an optional dependency that this installation lacks. " +
        "Publish from one that was installed without --omit=optional, such as the publisher's image.";
      throw new LoadError({ kind: "refused", code: "duckdb_missing", message });
    }
    // One thread keeps memory low, and reads a list of files in its order, on which the runs of loads rely.
    const instance = await duckdb.DuckDBInstance.create(":memory:", {
      autoinstall_known_extensions: "false",
      threads: "1",
      memory_limit: `${MEMORY_LIMIT_MB}MB`,
      temp_directory: join(this.#folder, "spill"),
    });
    const connection = await instance.connect();
    await connection.run("SET TimeZone = 'UTC'; SET enable_external_file_cache = false");
    return { instance, connection };
  }
}

export function withWorkspace<T>(
  dataset: Dataset,
  options: Abortable,
  work: (workspace: Workspace) => Promise<T>,
): Promise<T> {
  return withScratch(async (folder) => {
    const workspace = new Workspace(dataset, folder, options);
    try {
      return await work(workspace);
    } finally {
      await workspace.close();
    }
  });
}

export function damagedFileError(url: string): LoadError {
  const message = `${url} is missing or damaged. "headrace verify --repair" rebuilds it.`;
  return new LoadError({ kind: "refused", code: "damaged", message });
}

function maxMemoryMb(): number {
  return (Math.min(totalmem(), process.constrainedMemory() || Infinity) / 1e6) * MAX_SHARE_OF_MEMORY;
}

/** DuckDB gives its errors no class, and their text may quote a cell, so only their first words are passed on. */
function toLoadError({ message: text }: Error, memoryMb: number): LoadError {
  if (/No space left|Disk quota|max_temp_directory_size/.test(text)) return scratchFullError();
  if (text.startsWith("Out of Memory Error")) {
    const message =
      `The rows are too wide to rewrite in ${memoryMb} MB. ` +
      `Publish from a machine or container with at least ${Math.ceil((memoryMb * 2) / MAX_SHARE_OF_MEMORY)} MB of memory.`;
    return new LoadError({ kind: "infrastructure", code: "out_of_memory", message });
  }
  const kind = /^[A-Za-z ]{1,40}Error/.exec(text)?.[0] ?? "Error";
  const message = `DuckDB could not rewrite the table: ${kind}.`;
  return new LoadError({ kind: "infrastructure", code: "rewrite_failed", message });
}
