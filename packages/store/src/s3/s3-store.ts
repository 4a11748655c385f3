import { Readable } from "node:stream";
import type { S3Settings } from "#contract";
import { readAll } from "../chunks.ts";
import { StoreClock } from "../clock.ts";
import { unlessGone, unlessLocked } from "../error.ts";
import type {
  Abortable,
  Body,
  CheckWritableOptions,
  CopyOptions,
  DeleteOptions,
  Download,
  ListOptions,
  ListVersionsOptions,
  ObjectVersion,
  ReadOptions,
  Store,
  VersionRef,
} from "../store.ts";
import { Bucket, DEFAULT_RETRY_POLICY } from "./bucket.ts";
import { connect } from "./connection.ts";
import { copyObject } from "./copy.ts";
import { VersionDeleter } from "./delete.ts";
import { download, headObject, NULL_VERSION, s3Version, toReadTarget } from "./download.ts";
import { checkListable, listKeys, listVersions } from "./listing.ts";
import { checkMultipartCreate, hasDefaultRetention, ignoresConditionsError, putWithBadChecksum } from "./probes.ts";
import { HTTP_DATE_RESOLUTION_MS, readServerTime } from "./time.ts";
import { abortUpload, listUploads } from "./unfinished.ts";
import { probeKey, Upload } from "./upload.ts";

/** The ids of the buckets that have passed the test of multipart uploads, which takes four requests. */
const testedBuckets = new Set<string>();

export async function openS3Store(
  bucket: string,
  prefix: string,
  retryPolicy = DEFAULT_RETRY_POLICY,
  s3?: S3Settings,
): Promise<Store> {
  return new S3Store(new Bucket(bucket, prefix, await connect(retryPolicy, s3), retryPolicy), s3);
}

class S3Store implements Store {
  readonly kind = "s3";
  readonly location: string;
  readonly s3: S3Settings | undefined;
  readonly #bucket: Bucket;
  readonly #deleter: VersionDeleter;
  readonly #clock = new StoreClock(HTTP_DATE_RESOLUTION_MS, (options) => readServerTime(this.#bucket, options));

  constructor(bucket: Bucket, s3: S3Settings | undefined) {
    this.location = bucket.url("").slice(0, -1);
    this.s3 = s3;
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

  async get(object: string | VersionRef, options?: Abortable): Promise<Buffer | undefined> {
    for (;;) {
      const opened = await unlessGone(() => this.read(object, options));
      const bytes = opened && (await unlessGone(() => readAll(opened)));
      // A key that was overwritten in the middle of the read is not missing.
      if (bytes || !opened || typeof object !== "string") return bytes;
    }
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

  delete(version: VersionRef, options: DeleteOptions = {}): Promise<void> {
    return this.#deleter.delete(version, options);
  }

  locksNewObjects({ signal }: Abortable = {}): Promise<boolean> {
    return hasDefaultRetention(this.#bucket, signal);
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

  checkWritable(key: string, options: CheckWritableOptions = {}): Promise<void> {
    const bucket = this.#bucket;
    return bucket.checkAtStartUp(bucket.operation("write", key), options.signal, async (signal) => {
      if ((await this.create(key, [], { signal })) && (await this.create(key, [], { signal }))) {
        throw ignoresConditionsError(bucket);
      }
      if (options.smallObjectsOnly || testedBuckets.has(bucket.id)) return;
      await checkMultipartCreate(bucket, key, signal);
      testedBuckets.add(bucket.id);
    });
  }

  checkPermission(action: "write" | "delete", prefix: string, options: Abortable = {}): Promise<void> {
    const key = probeKey(prefix);
    return this.#bucket.checkAtStartUp(this.#bucket.operation(action, key), options.signal, async (signal) => {
      // Deleting a specific version stops a versioned bucket from adding a delete marker.
      if (action === "delete") return this.delete({ key, id: "", versionId: NULL_VERSION }, { signal });
      const written = await putWithBadChecksum(this.#bucket, key, signal);
      if (written) await unlessLocked(this.delete(written, { signal }));
    });
  }

  async probeWrite(prefix: string, options: Abortable = {}): Promise<void> {
    const [bucket, key] = [this.#bucket, probeKey(prefix)];
    // Check this first, so as not to create an object that cannot be deleted.
    await this.checkPermission("delete", prefix, options);
    try {
      await bucket.checkAtStartUp(bucket.operation("write", key), options.signal, async (signal) => {
        const created = await this.create(key, [], { signal });
        if (await this.create(key, [], { signal })) throw ignoresConditionsError(bucket);
        await this.get(created ?? key, { signal });
        await checkMultipartCreate(bucket, key, signal);
      });
    } catch (error) {
      await this.#deleteProbe(key).catch(() => {});
      throw error;
    }
    await this.#deleteProbe(key);
  }

  async #deleteProbe(key: string): Promise<void> {
    for (const version of await Array.fromAsync(this.listVersions(key))) await unlessLocked(this.delete(version));
  }
}
