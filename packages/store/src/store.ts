import type { S3Settings } from "#contract";

/**
 * One version of one object. It is plain JSON data, so it can be put in a job or sent to another thread. Keys are
 * relative to the store's location and use `/` on every back end.
 */
export interface ObjectVersion {
  key: string;
  /**
   * An opaque id, which is the same in every call that returns this version. On S3 it is the version id or, without
   * one, the ETag, size and time. In a folder it is the size and the modification and change times. It may contain any
   * character, so hash it before you use it in a name.
   */
  id: string;
  /** The size in bytes as stored, before any decompression. */
  size: number;
  /** The modification time, in milliseconds since 1970. */
  modifiedAt: number;
  /**
   * Orders the versions of one key: a later version has a greater number, which is always a safe integer. It is the
   * arrival time in microseconds, but `listVersions` raises it where the times tie or contradict the store's order.
   */
  order: number;
  /** S3 only. An object written without versioning has the version id `"null"`, and that version can be overwritten. */
  versionId?: string;
  /** S3 only. */
  etag?: string;
}

/** The fields that are needed to read or delete exactly one version. */
export type VersionRef = Pick<ObjectVersion, "key" | "id" | "versionId" | "etag">;

export interface Abortable {
  /** When the signal is aborted, the operation rejects with the signal's reason. */
  signal?: AbortSignal | undefined;
}

export interface ListOptions extends Abortable {
  /** Lists only the keys that sort after this one. */
  after?: string | undefined;
  /** How many keys to ask S3 for at a time, for a caller that needs only the first few. */
  pageSize?: number | undefined;
}

export interface ListVersionsOptions extends Omit<ListOptions, "pageSize"> {
  /** Ends the listing at this key. If it is the prefix too, that one key is looked up, however many others start with it. */
  through?: string | undefined;
  /** Includes the versions that a delete marker hides, for callers that must erase every copy. */
  includeDeleted?: boolean | undefined;
}

export interface CopyOptions extends Abortable {
  /** The source's size in bytes. On S3 it saves a request. */
  size?: number | undefined;
}

export interface DeleteOptions extends Abortable {
  /**
   * For a key that someone else may overwrite. If `deletesExactly` is true, a newer upload is then never deleted or
   * hidden in the version's place. Without versioning, S3 asks for the permission to read the object as well.
   */
  exactly?: boolean | undefined;
}

export interface CheckWritableOptions extends Abortable {
  /** For a process that never races another to create a large object. It spares the test of multipart uploads. */
  smallObjectsOnly?: boolean | undefined;
}

/** The bytes from `start` (default 0) up to but not including `end` (default the end of the object). */
export interface ByteRange {
  start?: number | undefined;
  end?: number | undefined;
}

export interface ReadOptions extends ByteRange, Abortable {
  /**
   * Lets the store reuse each chunk's memory and block the thread. Set it only if the caller has a thread to itself and
   * finishes with each chunk before it asks for the next. A file is then read into one buffer, which stays in the CPU
   * cache.
   */
  borrow?: boolean | undefined;
}

/** A byte range of a local file. The file must not change until the write has finished. */
export interface FileRange extends ByteRange {
  path: string;
}

/** What to write: bytes, pieces that are joined in order, or a stream of unknown length. */
export type Body = Uint8Array | readonly (Uint8Array | FileRange)[] | AsyncIterable<Uint8Array>;

/**
 * An open object, which can be iterated once. All chunks come from one version, and the caller may keep them unless it
 * set `borrow`. Leaving the loop closes the download, so call `close` only if the loop may never start.
 */
export interface Download extends AsyncIterable<Buffer> {
  readonly version: ObjectVersion;
  /** The object's `Content-Encoding`. The store does not decode it, so the bytes arrive still compressed. */
  readonly contentEncoding: string | undefined;
  close(): void;
}

/** A file that has been moved out of a folder's listings. */
export interface AsideFile {
  /** The key that it had. */
  readonly key: string;
  readonly group: string;
  /** The file as it is now, in the aside folder's `store`. */
  readonly object: ObjectVersion;
  readonly isChanged: boolean;
}

/** A hidden part of a folder, for files that are finished with but that a writer may still have open. */
export interface AsideFolder {
  /** Reads and deletes the files. */
  readonly store: Store;
  /**
   * Moves exactly this version here. `group` is letters and digits. The file stays where it is if it has changed or
   * cannot be renamed: if it is a link, or is on another file system, or the root is read-only.
   */
  add(version: VersionRef, group: string, options?: { isChanged?: boolean }): Promise<void>;
  /** Lists all the files, or those of one key. */
  list(options?: Abortable & { key?: string }): AsyncIterable<AsideFile>;
  /**
   * Moves files back under their keys, or returns false if another file has one of those. Where it is allowed, the
   * unchanged ones get the modification time of the newest, so that they all arrive as one new delivery.
   */
  restore(files: readonly AsideFile[]): Promise<boolean>;
  /** Removes the folders that no longer hold a file. */
  tidy(): Promise<void>;
}

/**
 * A prefix of an S3 bucket, or a folder. Every method fails with a `StoreError`, after a few quick retries where those
 * can help. If a `Body` stream throws, its error is passed on unchanged and nothing is written.
 */
export interface Store {
  readonly kind: "s3" | "folder";
  /** `s3://bucket/prefix` or an absolute path, with no trailing `/`. It can be passed to `openStore`. */
  readonly location: string;
  /** The location's own settings, which `openStore` needs too. */
  readonly s3?: S3Settings | undefined;

  /** Returns the `s3://` URL or the absolute path of a key, for messages and manifests. */
  url(key: string): string;

  /**
   * The time by the clock that stamps the store's objects, in milliseconds since 1970. It is right to within a second
   * however wrong this machine's clock is, and costs about one request a minute.
   */
  now(options?: Abortable): Promise<number>;

  /**
   * Lists the keys that start with `prefix`, sorted by `compareKeys`. The prefix is matched as plain text, so end it
   * with `/` to list a folder. A folder that does not exist is listed as empty.
   */
  list(prefix: string, options?: ListOptions): AsyncIterable<string>;

  /** Lists the versions under `prefix` that no delete marker hides, sorted by key and then oldest first. */
  listVersions(prefix: string, options?: ListVersionsOptions): AsyncIterable<ObjectVersion>;

  /** Looks up a key's current version, or the exact version of a reference. Returns undefined if it is missing. */
  stat(object: string | VersionRef, options?: Abortable): Promise<ObjectVersion | undefined>;

  /** Reads a small object into memory. Returns undefined if it is missing. */
  get(object: string | VersionRef, options?: Abortable): Promise<Buffer | undefined>;

  /** Opens an object as a stream. Opening or reading fails as `gone` if the version is missing or changes. */
  read(object: string | VersionRef, options?: ReadOptions): Promise<Download>;

  /**
   * Writes the object atomically and durably, unless the key exists. Returns the new version if this call created it,
   * even if the store's response was lost. Returns undefined if another writer created the key first.
   */
  create(key: string, body: Body, options?: Abortable): Promise<VersionRef | undefined>;

  /** Writes the object atomically and durably, whether or not the key exists. */
  replace(key: string, body: Body, options?: Abortable): Promise<VersionRef>;

  /**
   * Copies an object atomically and durably to a key that nobody else will write, and fails as `gone` if it is missing.
   * S3 copies it on the server. A folder makes a hard link where it can. Making or deleting a link changes the `id` of
   * the file's other names, so look such a file up just before you delete it.
   */
  copy(from: string | VersionRef, to: string, options?: CopyOptions): Promise<void>;

  /**
   * Permanently deletes one version, and succeeds if it is already deleted. A version under Object Lock stays, and this
   * fails as `locked`. If it was its key's current version, a delete marker hides it first, so the key is free again.
   */
  delete(version: VersionRef, options?: DeleteOptions): Promise<void>;

  /** Whether Object Lock retains every new object. It is false if the store does not say. */
  locksNewObjects(options?: Abortable): Promise<boolean>;

  /**
   * Finds out whether a delete with `exactly` leaves a newer upload alone. On a bucket without versioning, it does so
   * by writing and deleting a hidden object.
   */
  deletesExactly(options?: Abortable): Promise<boolean>;

  /**
   * Lists the writes to `keys` that have begun and not ended, such as those of a killed process: multipart uploads on
   * S3, and staged files in a folder. A folder does not know their keys, so it lists all of them, by their own names.
   * A key that ends in `/` stands for every key under it.
   */
  listUnfinished(keys: readonly string[], options?: Abortable): AsyncIterable<ObjectVersion>;

  /** Deletes what an unfinished write has stored. If its writer is alive, the write fails with a transient error. */
  discardUnfinished(write: ObjectVersion, options?: Abortable): Promise<void>;

  /** The files that `owner` has set aside. It is null on S3, where an object is never seen before it is whole. */
  aside(owner: string): AsideFolder | null;

  /** A reader's start-up check. It fails within seconds unless the bucket or folder exists and can be listed. */
  checkReadable(options?: Abortable): Promise<void>;

  /**
   * A writer's start-up check. It fails within seconds unless the store accepts writes and refuses to create a key
   * twice. It leaves an empty object at `key`, so that each later check costs only one request. A process's first
   * check of a bucket also tries a multipart upload.
   */
  checkWritable(key: string, options?: CheckWritableOptions): Promise<void>;

  /** Fails within seconds unless the caller has permission to write, or delete, under `prefix`. It changes nothing. */
  checkPermission(action: "write" | "delete", prefix: string, options?: Abortable): Promise<void>;

  /** Runs the test of `checkWritable` on a hidden object under `prefix`, and then reads and deletes that object. */
  probeWrite(prefix: string, options?: Abortable): Promise<void>;
}

/** Orders keys by their UTF-8 bytes, as S3 does. JavaScript's `<` gives a different order beyond U+D7FF. */
export function compareKeys(a: string, b: string): number {
  const shared = Math.min(a.length, b.length);
  for (let i = 0; i < shared; i++) {
    if (a.charCodeAt(i) !== b.charCodeAt(i)) return a.codePointAt(i)! - b.codePointAt(i)!;
  }
  return a.length - b.length;
}
