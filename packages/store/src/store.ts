/**
 * One version of one object, as plain data: it survives JSON, so it can travel in a job or to another thread.
 * Keys are relative to the store's location and use `/` on every back end.
 */
export interface ObjectVersion {
  key: string;
  /**
   * Opaque, and the same from every call that meets this version: the version id or, where there is none, the ETag,
   * size and time; in a folder, the size and change times. It may hold any character, so hash it to put it in a name.
   */
  id: string;
  /** Bytes as stored, before any decompression. */
  size: number;
  /** Milliseconds since 1970. */
  modifiedAt: number;
  /**
   * The store's own order of this key's versions: a later delivery has a greater number. It is the time of arrival in
   * microseconds, which `listVersions` raises where times alone would tie or mislead. Always a safe integer.
   */
  order: number;
  /** S3 only. `"null"` is the version of an object written without versioning, and can change. */
  versionId?: string;
  /** S3 only. */
  etag?: string;
}

/** Enough to read or delete exactly one version. Every `ObjectVersion` is one. */
export type VersionRef = Pick<ObjectVersion, "key" | "id" | "versionId" | "etag">;

export interface Abortable {
  /** Once it is aborted, the operation rejects with the signal's reason. */
  signal?: AbortSignal | undefined;
}

export interface ListVersionsOptions extends Abortable {
  /** Also the versions below a delete marker, for those who must erase every copy. */
  includeDeleted?: boolean | undefined;
}

/** Bytes from `start` (default 0) up to but not including `end` (default the last). */
export interface ByteRange {
  start?: number | undefined;
  end?: number | undefined;
}

export interface ReadOptions extends ByteRange, Abortable {
  /**
   * The reader has a thread to itself, and is done with each chunk before it asks for the next. A folder is then read
   * without leaving that thread, into one buffer that stays in the processor's cache.
   */
  borrow?: boolean | undefined;
}

/** A part of a local file, which must not change until the write has finished. */
export interface FileRange extends ByteRange {
  path: string;
}

/** What to write: bytes, pieces that are joined in order, or a stream of unknown length. */
export type Body = Uint8Array | readonly (Uint8Array | FileRange)[] | AsyncIterable<Uint8Array>;

/**
 * An open object, to be iterated once. Each chunk is the reader's to keep unless it is borrowed, and all come from one
 * version. Leaving the loop closes it; call `close` if the loop may never start.
 */
export interface Download extends AsyncIterable<Buffer> {
  readonly version: ObjectVersion;
  /** The object's `Content-Encoding`. Its bytes arrive as they are stored, still compressed. */
  readonly contentEncoding: string | undefined;
  close(): void;
}

/**
 * A bucket's prefix or a folder. Every method rejects with a `StoreError`, after a few quick retries of its own where
 * they can help. An error thrown by a `Body` stream passes through unchanged, and nothing is written.
 */
export interface Store {
  readonly kind: "s3" | "folder";
  /** `s3://bucket/prefix` or an absolute path, with no `/` at its end. `openStore` takes it. */
  readonly location: string;

  /** Where a key is, for people and manifests: an `s3://` URL or an absolute path. */
  url(key: string): string;

  /**
   * The keys that start with `prefix`, in the order of `compareKeys`. The prefix is plain text, so end it with `/` to
   * mean a folder. Under a folder that does not exist there are no keys.
   */
  list(prefix: string, options?: Abortable): AsyncIterable<string>;

  /** Every version under `prefix` that is not below a delete marker: by key as in `list`, then oldest first. */
  listVersions(prefix: string, options?: ListVersionsOptions): AsyncIterable<ObjectVersion>;

  /** The current version of a key, or that very version of a reference; undefined if it is not there. */
  stat(object: string | VersionRef, options?: Abortable): Promise<ObjectVersion | undefined>;

  /** The whole of a small object; undefined if it is not there. */
  get(object: string | VersionRef, options?: Abortable): Promise<Buffer | undefined>;

  /** Opens a stream. It fails as `gone`, now or midway, if the version is missing or changes. */
  read(object: string | VersionRef, options?: ReadOptions): Promise<Download>;

  /**
   * Writes the object, whole and durably, unless the key exists. Resolves to the new version if this call made it,
   * even when its reply was lost on the way, and to undefined if another's object was there first.
   */
  create(key: string, body: Body, options?: Abortable): Promise<VersionRef | undefined>;

  /** Writes the object, whole and durably, over whatever is there. */
  replace(key: string, body: Body, options?: Abortable): Promise<VersionRef>;

  /**
   * Deletes this version for good; one that has gone already is no error. A newer upload is spared wherever
   * `deletesExactly` is true.
   */
  delete(version: VersionRef, options?: Abortable): Promise<void>;

  /**
   * Whether `delete` can never take a newer upload. A bucket without versioning is tested by writing and deleting a
   * hidden object.
   */
  deletesExactly(options?: Abortable): Promise<boolean>;

  /** For the start-up of a reader: fails within seconds unless the bucket or folder is there and can be listed. */
  checkReadable(options?: Abortable): Promise<void>;

  /**
   * For the start-up of a writer: fails within seconds unless the store takes writes and refuses to create a key twice.
   * It leaves an empty object at `key`, so that later checks cost one request.
   */
  checkWritable(key: string, options?: Abortable): Promise<void>;

  /** Fails within seconds unless keys under `prefix` may be written, or deleted. It changes nothing. */
  checkMay(action: "write" | "delete", prefix: string, options?: Abortable): Promise<void>;

  /** As `checkWritable`, but on a hidden object under `prefix`, which is then read and deleted. Nothing is left. */
  rehearse(prefix: string, options?: Abortable): Promise<void>;
}
