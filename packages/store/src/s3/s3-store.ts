import { hash } from "node:crypto";
import { Readable } from "node:stream";
import { PutObjectCommand } from "@aws-sdk/client-s3";
import { readAll } from "../chunks.ts";
import { StoreClock } from "../clock.ts";
import { StoreError, unlessGone } from "../error.ts";
import type {
  Abortable,
  Body,
  CopyOptions,
  Download,
  ListOptions,
  ListVersionsOptions,
  ObjectVersion,
  ReadOptions,
  Store,
  VersionRef,
} from "../store.ts";
import { Bucket, connect, DEFAULT_RETRY_POLICY } from "./bucket.ts";
import { copyObject } from "./copy.ts";
import { VersionDeleter } from "./delete.ts";
import { download, headObject, NULL_VERSION, s3Version, toReadTarget } from "./download.ts";
import { isBadDigest } from "./errors.ts";
import { checkListable, listKeys, listVersions } from "./listing.ts";
import { HTTP_DATE_RESOLUTION_MS, readServerTime } from "./time.ts";
import { abortUpload, listUploads } from "./unfinished.ts";
import { probeKey, Upload, writtenVersion } from "./upload.ts";

export async function openS3Store(bucket: string, prefix: string, retryPolicy = DEFAULT_RETRY_POLICY): Promise<Store> {
  return new S3Store(new Bucket(bucket, prefix, await connect(retryPolicy), retryPolicy));
}

class S3Store implements Store {
  readonly kind = "s3";
  readonly location: string;
  readonly #bucket: Bucket;
  readonly #deleter: VersionDeleter;
  readonly #clock = new StoreClock(HTTP_DATE_RESOLUTION_MS, (options) => readServerTime(this.#bucket, options));

  constructor(bucket: Bucket) {
    this.location = bucket.url("").slice(0, -1);
    this.#bucket = bucket;
    this.#deleter = new VersionDeleter(bucket);
  }

  url(key: string): string {
    return this.#bucket.url(key);
  }

  now(options?: Abortable): Promise<number> {
    return this.#clock.now(options);
  }

  list(prefix: string, options: ListOptions = {}): AsyncIterable<string> {
    return listKeys(this.#bucket, prefix, options);
  }

  listVersions(prefix: string, options: ListVersionsOptions = {}): AsyncIterable<ObjectVersion> {
    return listVersions(this.#bucket, prefix, options);
  }

  async stat(object: string | VersionRef, { signal }: Abortable = {}): Promise<ObjectVersion | undefined> {
    const target = toReadTarget(object);
    const response = await unlessGone(() => headObject(this.#bucket, target, signal));
    return response && s3Version(target.key, response.ContentLength!, response);
  }

  get(object: string | VersionRef, options?: Abortable): Promise<Buffer | undefined> {
    return unlessGone(async () => readAll(await this.read(object, options)));
  }

  read(object: string | VersionRef, options: ReadOptions = {}): Promise<Download> {
    return download(this.#bucket, toReadTarget(object), options);
  }

  async create(key: string, body: Body, { signal }: Abortable = {}): Promise<VersionRef | undefined> {
    return new Upload(this.#bucket, key, "create", signal).send(body);
  }

  async replace(key: string, body: Body, { signal }: Abortable = {}): Promise<VersionRef> {
    return (await new Upload(this.#bucket, key, "replace", signal).send(body))!;
  }

  copy(from: string | VersionRef, to: string, options: CopyOptions = {}): Promise<void> {
    return copyObject(this.#bucket, toReadTarget(from), to, options);
  }

  delete(version: VersionRef, { signal }: Abortable = {}): Promise<void> {
    return this.#deleter.delete(version, signal);
  }

  deletesExactly({ signal }: Abortable = {}): Promise<boolean> {
    return this.#deleter.isExact(signal);
  }

  listUnfinished(keys: readonly string[], options: Abortable = {}): AsyncIterable<ObjectVersion> {
    return Readable.from(keys).flatMap((key) => listUploads(this.#bucket, key, options), { concurrency: 16 });
  }

  discardUnfinished(write: ObjectVersion, options: Abortable = {}): Promise<void> {
    return abortUpload(this.#bucket, write, options);
  }

  aside(): null {
    return null;
  }

  checkReadable(options: Abortable = {}): Promise<void> {
    const bucket = this.#bucket;
    return bucket.checkAtStartUp(bucket.operation("list", ""), options.signal, (signal) =>
      checkListable(bucket, signal),
    );
  }

  checkWritable(key: string, options: Abortable = {}): Promise<void> {
    return this.#bucket.checkAtStartUp(this.#bucket.operation("write", key), options.signal, async (signal) => {
      if ((await this.create(key, [], { signal })) && (await this.create(key, [], { signal }))) {
        throw ignoresConditionsError(this.location);
      }
    });
  }

  checkPermission(action: "write" | "delete", prefix: string, options: Abortable = {}): Promise<void> {
    const key = probeKey(prefix);
    return this.#bucket.checkAtStartUp(this.#bucket.operation(action, key), options.signal, async (signal) => {
      // Deleting a specific version stops a versioned bucket from adding a delete marker.
      if (action === "delete") return this.delete({ key, id: "", versionId: NULL_VERSION }, { signal });
      const written = await putWithBadChecksum(this.#bucket, key, signal);
      if (written) await this.delete(written, { signal });
    });
  }

  async probeWrite(prefix: string, options: Abortable = {}): Promise<void> {
    const key = probeKey(prefix);
    const created: (VersionRef | undefined)[] = [];
    // Check this first, so as not to create an object that cannot be deleted.
    await this.checkPermission("delete", prefix, options);
    try {
      await this.#bucket.checkAtStartUp(this.#bucket.operation("write", key), options.signal, async (signal) => {
        created.push(await this.create(key, [], { signal }));
        created.push(await this.create(key, [], { signal }));
        if (created[1]) throw ignoresConditionsError(this.location);
        await this.get(created[0] ?? key, { signal });
      });
    } finally {
      for (const version of created) if (version) await this.delete(version);
    }
  }
}

function ignoresConditionsError(location: string): StoreError {
  return new StoreError(
    "misconfigured",
    `The store behind ${location} ignores If-None-Match, so two workers could overwrite each other. ` +
      "Use one with conditional writes, such as Amazon S3 or a current MinIO.",
  );
}

/**
 * Tests the permission to write without creating an object, which the caller might not be allowed to delete. S3 checks
 * permissions before it reads the body, so a `BadDigest` error proves that the write was allowed. Returns the new
 * version if a store accepts the body anyway.
 */
function putWithBadChecksum(bucket: Bucket, key: string, signal: AbortSignal): Promise<VersionRef | undefined> {
  const input = { ...bucket.address(key), Body: "probe", ContentMD5: hash("md5", "other", "base64"), IfNoneMatch: "*" };
  return bucket.withRetries(signal, async () => {
    try {
      const response = await bucket.sendOnce(bucket.operation("write", key), signal, new PutObjectCommand(input));
      return writtenVersion(key, response);
    } catch (error) {
      if (isBadDigest(error)) return undefined;
      throw error;
    }
  });
}
