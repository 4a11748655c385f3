/** The scratch folder of one pass, with the files that it has fetched and, once it needs one, its DuckDB. */
import { createReadStream, createWriteStream } from "node:fs";
import { rm, stat } from "node:fs/promises";
import { join } from "node:path";
import { pipeline } from "node:stream/promises";
import type * as DuckDB from "@duckdb/node-api";
import pLimit from "p-limit";
import type { Dataset } from "#dataset";
import { sha256Of } from "#ledger";
import { LoadError, scratchFullError } from "#runner";
import { type Abortable, unlessGone } from "#store";
import type { Part, Run } from "./contents.ts";
import { importDuckDb } from "./duckdb.ts";

/** The process peaks about 300 MB above this. What does not fit spills to scratch. */
const MEMORY_LIMIT = "200MB";

export class Workspace {
  readonly dataset: Dataset;
  readonly signal: Abortable["signal"];
  readonly #folder: string;
  /** By SHA-256, the local paths of files that have been checked. */
  readonly #paths = new Map<string, string>();
  #count = 0;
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

  /** Runs SQL, and gives the rows of its last statement. A BIGINT is a `bigint`. */
  async query<Row = unknown[]>(sql: string, values?: string[]): Promise<Row[]> {
    const { connection } = await (this.#database ??= this.#open());
    const interrupt = (): void => connection.interrupt();
    this.signal?.throwIfAborted();
    this.signal?.addEventListener("abort", interrupt);
    try {
      return (await connection.runAndReadAll(sql, values)).getRows() as Row[];
    } catch (error) {
      this.signal?.throwIfAborted();
      throw toLoadError(error as Error);
    } finally {
      this.signal?.removeEventListener("abort", interrupt);
    }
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
      memory_limit: MEMORY_LIMIT,
      temp_directory: join(this.#folder, "spill"),
    });
    const connection = await instance.connect();
    await connection.run("SET TimeZone = 'UTC'; SET enable_external_file_cache = false");
    return { instance, connection };
  }
}

export function damagedFileError(url: string): LoadError {
  const message = `${url} is missing or damaged. "headrace verify --repair" rebuilds it.`;
  return new LoadError({ kind: "refused", code: "damaged", message });
}

/** DuckDB gives its errors no class, and their text may quote a cell, so only their first words are passed on. */
function toLoadError({ message: text }: Error): LoadError {
  if (/No space left|Disk quota|max_temp_directory_size/.test(text)) return scratchFullError();
  const kind = /^[A-Za-z ]{1,40}Error/.exec(text)?.[0] ?? "Error";
  const message = `DuckDB could not rewrite the table: ${kind}.`;
  return new LoadError({ kind: "infrastructure", code: "rewrite_failed", message });
}
