import { accessSync, constants, mkdtempSync, rmSync } from "node:fs";
import { dirname, join, sep } from "node:path";
import { collect } from "../body.ts";
import { StoreError, unlessGone } from "../error.ts";
import type { Abortable, Body, ReadOptions, Download, ObjectVersion, Store, VersionRef } from "../store.ts";
import { FileDownload } from "./download.ts";
import { attempt } from "./errors.ts";
import { statOf, versionOf } from "./file-version.ts";
import { removeExactly } from "./remove.ts";
import { walk } from "./walk.ts";
import { FolderWriter, STAGING } from "./writer.ts";

const NOT_A_NAME = new Set(["", ".", "..", STAGING]);

/** A folder keeps one version of each key, and is made by the first write. */
export class FolderStore implements Store {
  readonly kind = "folder";
  readonly location: string;
  /** The location with a separator at its end. A checked key needs none of the tidying that `join` spends time on. */
  readonly #prefix: string;
  readonly #writer: FolderWriter;

  constructor(root: string) {
    this.location = root;
    this.#prefix = join(root, sep);
    this.#writer = new FolderWriter(root);
  }

  url(key: string): string {
    return join(this.location, key);
  }

  async *list(prefix: string, options: Abortable = {}): AsyncGenerator<string> {
    options.signal?.throwIfAborted();
    if (prefix.includes("/")) this.#pathOf(prefix.slice(0, prefix.lastIndexOf("/")));
    yield* walk(this.location, prefix, options);
  }

  async *listVersions(prefix: string, { signal }: Abortable = {}): AsyncGenerator<ObjectVersion> {
    for await (const key of this.list(prefix, { signal })) {
      const stats = statOf(this.url(key));
      if (stats?.isFile()) yield versionOf(key, stats);
    }
  }

  async stat(object: string | VersionRef, { signal }: Abortable = {}): Promise<ObjectVersion | undefined> {
    signal?.throwIfAborted();
    const { key, id } = pinOf(object);
    const stats = statOf(this.#pathOf(key));
    const version = stats?.isFile() ? versionOf(key, stats) : undefined;
    return id === undefined || id === version?.id ? version : undefined;
  }

  get(object: string | VersionRef, options?: Abortable): Promise<Buffer | undefined> {
    return unlessGone(async () => collect(await this.read(object, options)));
  }

  async read(object: string | VersionRef, options: ReadOptions = {}): Promise<Download> {
    options.signal?.throwIfAborted();
    const { key, id } = pinOf(object);
    return new FileDownload(this.#pathOf(key), key, id, options);
  }

  async create(key: string, body: Body, { signal }: Abortable = {}): Promise<VersionRef | undefined> {
    const stats = await this.#writer.write(this.#pathOf(key), body, "create", signal);
    return stats && versionOf(key, stats);
  }

  async replace(key: string, body: Body, { signal }: Abortable = {}): Promise<VersionRef> {
    const stats = await this.#writer.write(this.#pathOf(key), body, "replace", signal);
    return versionOf(key, stats!);
  }

  async delete({ key, id }: VersionRef, { signal }: Abortable = {}): Promise<void> {
    signal?.throwIfAborted();
    const path = this.#pathOf(key);
    const stats = statOf(path);
    if (stats?.isFile() && versionOf(key, stats).id === id) removeExactly(path, stats);
  }

  async deletesExactly(): Promise<boolean> {
    return true;
  }

  async checkReadable(): Promise<void> {
    const stats = statOf(this.location);
    if (!stats?.isDirectory()) {
      const fault = stats
        ? "is not a folder. Name the folder that holds it"
        : "does not exist. Create it, or name another";
      throw new StoreError("misconfigured", `${this.location} ${fault}.`);
    }
    attempt("list", this.location, () => accessSync(this.location, constants.R_OK | constants.X_OK));
  }

  async checkWritable(key: string, options?: Abortable): Promise<void> {
    // A link never replaces a file, so there is no second create to try.
    await this.create(key, [], options);
  }

  async checkMay(action: "write" | "delete", prefix: string): Promise<void> {
    const folder = nearestFolder(this.url(prefix));
    attempt(action, folder, () => accessSync(folder, constants.W_OK | constants.X_OK));
  }

  /** In a store of its own, since a write also makes folders. */
  async rehearse(prefix: string, options?: Abortable): Promise<void> {
    const folder = nearestFolder(this.url(prefix));
    const trial = attempt("write", folder, () => mkdtempSync(join(folder, ".headrace-probe-")));
    try {
      await new FolderStore(trial).create("probe", Buffer.from("probe"), options);
    } finally {
      rmSync(trial, { recursive: true, force: true });
    }
  }

  /** The one way from a key to a path, which no key can lead out of the root. */
  #pathOf(key: string): string {
    if (key.includes("\0") || key.split(sep === "/" ? "/" : /[/\\]/).some((name) => NOT_A_NAME.has(name))) {
      throw new StoreError("permanent", `${JSON.stringify(key)} cannot name a file inside ${this.location}.`);
    }
    return this.#prefix + key;
  }
}

/** The folder itself or, until it has been made, the one that it would be made in. */
function nearestFolder(path: string): string {
  const stats = statOf(path);
  if (!stats) return nearestFolder(dirname(path));
  if (stats.isDirectory()) return path;
  throw new StoreError("misconfigured", `${path} is a file, where a folder is needed. Move it, or name another place.`);
}

function pinOf(object: string | VersionRef): { key: string; id?: string } {
  return typeof object === "string" ? { key: object } : object;
}
