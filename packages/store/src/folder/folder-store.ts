import { accessSync, constants, mkdtempSync, rmSync } from "node:fs";
import { dirname, join, sep } from "node:path";
import { readAll } from "../chunks.ts";
import { StoreClock } from "../clock.ts";
import { StoreError, unlessGone } from "../error.ts";
import {
  type Abortable,
  type AsideFolder,
  type Body,
  compareKeys,
  type Download,
  type ListOptions,
  type ListVersionsOptions,
  type ObjectVersion,
  type ReadOptions,
  type Store,
  type VersionRef,
} from "../store.ts";
import { ASIDE_FOLDER, FolderAside } from "./aside.ts";
import { deleteIfUnchanged } from "./delete.ts";
import { FileDownload } from "./download.ts";
import { fileVersion, statIfExists, withStoreErrors } from "./file-system.ts";
import { isListable, listFiles } from "./listing.ts";
import { FILE_TIME_RESOLUTION_MS, PROBE_PREFIX, readFileSystemTime } from "./time.ts";
import { FolderWriter, STAGING_FOLDER } from "./writer.ts";

const FORBIDDEN_SEGMENTS = new Set(["", ".", "..", STAGING_FOLDER, ASIDE_FOLDER]);

/** A store in a local folder. It keeps one version of each key, and the first write creates the folder. */
export class FolderStore implements Store {
  readonly kind = "folder";
  readonly location: string;
  /** The location with a trailing separator. A checked key is appended to it, which is faster than `join`. */
  readonly #prefix: string;
  readonly #writer: FolderWriter;
  readonly #clock = new StoreClock(FILE_TIME_RESOLUTION_MS, () => readFileSystemTime(this.location));

  constructor(root: string) {
    this.location = root;
    this.#prefix = join(root, sep);
    this.#writer = new FolderWriter(root);
  }

  url(key: string): string {
    return join(this.location, key);
  }

  now(options?: Abortable): Promise<number> {
    return this.#clock.now(options);
  }

  async *list(prefix: string, options: ListOptions = {}): AsyncGenerator<string> {
    options.signal?.throwIfAborted();
    if (prefix.includes("/")) this.#checkedPath(prefix.slice(0, prefix.lastIndexOf("/")));
    yield* listFiles(this.location, prefix, options);
  }

  async *listVersions(prefix: string, options: ListVersionsOptions = {}): AsyncGenerator<ObjectVersion> {
    const { after, through, signal } = options;
    signal?.throwIfAborted();
    const isOneKey = through === prefix && !after;
    if (isOneKey) this.#checkedPath(prefix);
    if (isOneKey && !isListable(this.location, prefix)) return;
    for await (const key of isOneKey ? [prefix] : this.list(prefix, { after, signal })) {
      if (through !== undefined && compareKeys(key, through) > 0) return;
      const stats = statIfExists(this.url(key));
      if (stats?.isFile()) yield fileVersion(key, stats);
    }
  }

  async stat(object: string | VersionRef, { signal }: Abortable = {}): Promise<ObjectVersion | undefined> {
    signal?.throwIfAborted();
    const { key, id } = toRef(object);
    const stats = statIfExists(this.#checkedPath(key));
    const version = stats?.isFile() ? fileVersion(key, stats) : undefined;
    return id === undefined || id === version?.id ? version : undefined;
  }

  get(object: string | VersionRef, options?: Abortable): Promise<Buffer | undefined> {
    return unlessGone(async () => readAll(await this.read(object, options)));
  }

  async read(object: string | VersionRef, options: ReadOptions = {}): Promise<Download> {
    options.signal?.throwIfAborted();
    const { key, id } = toRef(object);
    return new FileDownload(this.#checkedPath(key), key, id, options);
  }

  async create(key: string, body: Body, { signal }: Abortable = {}): Promise<VersionRef | undefined> {
    const stats = await this.#writer.write(this.#checkedPath(key), body, "create", signal);
    return stats && fileVersion(key, stats);
  }

  async replace(key: string, body: Body, { signal }: Abortable = {}): Promise<VersionRef> {
    const stats = await this.#writer.write(this.#checkedPath(key), body, "replace", signal);
    return fileVersion(key, stats!);
  }

  async copy(from: string | VersionRef, to: string, { signal }: Abortable = {}): Promise<void> {
    const path = this.#checkedPath(to);
    const source = await this.read(from, { signal });
    try {
      const isLinked = await this.#writer.link(this.url(source.version.key), path);
      if (!isLinked) await this.#writer.write(path, source, "replace", signal);
    } finally {
      source.close();
    }
  }

  async delete({ key, id }: VersionRef, { signal }: Abortable = {}): Promise<void> {
    signal?.throwIfAborted();
    const path = this.#checkedPath(key);
    const stats = statIfExists(path);
    if (stats?.isFile() && fileVersion(key, stats).id === id) deleteIfUnchanged(path, stats);
  }

  async locksNewObjects(): Promise<boolean> {
    return false;
  }

  async deletesExactly(): Promise<boolean> {
    return true;
  }

  async *listUnfinished(): AsyncGenerator<ObjectVersion> {
    yield* this.#writer.listStaged();
  }

  async discardUnfinished(write: ObjectVersion): Promise<void> {
    this.#writer.discardStaged(write);
  }

  aside(owner: string): AsideFolder {
    return new FolderAside(this, new FolderStore(join(this.location, ASIDE_FOLDER, owner)));
  }

  async checkReadable(): Promise<void> {
    const stats = statIfExists(this.location);
    if (!stats) throw new StoreError("misconfigured", `${this.location} does not exist. Create it, or name another.`);
    if (!stats.isDirectory()) {
      throw new StoreError("misconfigured", `${this.location} is not a folder. Name the folder that holds it.`);
    }
    withStoreErrors("list", this.location, () => accessSync(this.location, constants.R_OK | constants.X_OK));
  }

  async checkWritable(key: string, options?: Abortable): Promise<void> {
    // Files are created by hard link, which never overwrites, so there is no need to test a second create.
    await this.create(key, [], options);
  }

  async checkPermission(action: "write" | "delete", prefix: string): Promise<void> {
    const folder = findExistingFolder(this.url(prefix));
    withStoreErrors(action, folder, () => accessSync(folder, constants.W_OK | constants.X_OK));
  }

  /** Uses a temporary store, so that the folders which the write creates are removed too. */
  async probeWrite(prefix: string, options?: Abortable): Promise<void> {
    const folder = findExistingFolder(this.url(prefix));
    const probeFolder = withStoreErrors("write", folder, () => mkdtempSync(join(folder, PROBE_PREFIX)));
    try {
      await new FolderStore(probeFolder).create("probe", Buffer.from("probe"), options);
    } finally {
      rmSync(probeFolder, { recursive: true, force: true });
    }
  }

  /** Turns a key into a path, and refuses any key that could point outside the root. */
  #checkedPath(key: string): string {
    if (key.includes("\0") || key.split(sep === "/" ? "/" : /[/\\]/).some((name) => FORBIDDEN_SEGMENTS.has(name))) {
      throw new StoreError("permanent", `${JSON.stringify(key)} cannot name a file inside ${this.location}.`);
    }
    return this.#prefix + key;
  }
}

/** Returns the folder at `path` or, if that does not exist yet, its nearest ancestor that does. */
function findExistingFolder(path: string): string {
  const stats = statIfExists(path);
  if (!stats) return findExistingFolder(dirname(path));
  if (stats.isDirectory()) return path;
  throw new StoreError("misconfigured", `${path} is a file, where a folder is needed. Move it, or name another place.`);
}

function toRef(object: string | VersionRef): { key: string; id?: string } {
  return typeof object === "string" ? { key: object } : object;
}
