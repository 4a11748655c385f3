import { DeleteObjectCommand, type DeleteObjectRequest, GetBucketVersioningCommand } from "@aws-sdk/client-s3";
import { isLocked, StoreError, unlessGone } from "../error.ts";
import type { DeleteOptions, ListVersionsOptions, ObjectVersion, VersionRef } from "../store.ts";
import type { Bucket } from "./bucket.ts";
import { headObject, isImmutable, NULL_VERSION } from "./download.ts";
import { httpStatus } from "./errors.ts";
import { listVersions } from "./listing.ts";
import { probeKey, Upload } from "./upload.ts";

type Versioning = "Enabled" | "Suspended" | "Never";
type DeleteTarget = Pick<DeleteObjectRequest, "VersionId" | "IfMatch">;
type Signal = AbortSignal | undefined;

/**
 * Deletes one version per request. A bucket's versioning can be changed while a process runs, and a delete that names no
 * version would then hide the key's newest version and keep the data. So a delete names its version, even `null`.
 *
 * The exception is an exact delete without versioning, which uses `If-Match` instead. Amazon S3 demands `s3:GetObject`
 * for that header, and answers 501 if the request has a version id too.
 */
export class VersionDeleter {
  readonly #bucket: Bucket;
  #isSuspended: boolean | undefined;
  #honoursIfMatch: boolean | undefined;

  constructor(bucket: Bucket) {
    this.#bucket = bucket;
  }

  async delete(version: VersionRef, { exactly, signal }: DeleteOptions): Promise<void> {
    const { key, versionId, etag } = version;
    if (versionId === undefined && etag === undefined) {
      throw new StoreError("permanent", `Cannot delete ${this.#bucket.url(key)} without a version id or an ETag.`);
    }
    if (exactly) return this.#sendDelete(key, await this.#findExactTarget(version, signal), signal);
    if (versionId === NULL_VERSION && (await this.#isOverwritten(version, signal))) return;
    try {
      await this.#sendDelete(key, { VersionId: versionId }, signal);
    } catch (error) {
      if (isLocked(error)) await this.#hideIfCurrent(version, signal);
      throw error;
    }
  }

  async isExact(signal: Signal): Promise<boolean> {
    const versioning = await this.#readVersioning(signal);
    if (versioning !== "Never") return versioning === "Enabled";
    return (this.#honoursIfMatch ??= await this.#probeIfMatch(signal));
  }

  /** Whether an upload can overwrite the null version depends on the bucket's versioning, so that is read each time. */
  async #findExactTarget({ key, versionId, etag }: VersionRef, signal: Signal): Promise<DeleteTarget> {
    if (isImmutable(versionId)) return { VersionId: versionId };
    const versioning = await this.#readVersioning(signal);
    if (versioning === "Never") return { IfMatch: etag };
    if (versioning === "Enabled") return { VersionId: NULL_VERSION };
    throw new StoreError(
      "misconfigured",
      `Cannot delete ${this.#bucket.url(key)} safely: the bucket's versioning has been suspended. Turn it on again.`,
    );
  }

  /** Tests whether a delete honours `If-Match`. Some stores, including MinIO, accept the header and ignore it. */
  async #probeIfMatch(signal: Signal): Promise<boolean> {
    const key = probeKey("");
    const probe = (await new Upload(this.#bucket, key, "replace", signal).send([]))!;
    try {
      await this.#sendDelete(key, { IfMatch: `"${"0".repeat(32)}"` }, signal);
      return (await unlessGone(() => headObject(this.#bucket, probe, signal))) !== undefined;
    } catch (error) {
      if (httpStatus(error) === 501) return false;
      throw error;
    } finally {
      await this.#sendDelete(key, {}, signal);
    }
  }

  /** While versioning is suspended, a write turns the null version from one of a key's oldest into its newest. */
  async #isOverwritten({ key, etag }: VersionRef, signal: Signal): Promise<boolean> {
    this.#isSuspended ??= (await this.#readVersioning(signal)) === "Suspended";
    const versions = this.#isSuspended ? await this.#listVersionsOf(key, { signal, includeDeleted: true }) : [];
    return versions.some((stored) => stored.versionId === NULL_VERSION && stored.etag !== etag);
  }

  /** Object Lock allows a delete without a version id, which adds a delete marker. */
  async #hideIfCurrent({ key, versionId }: VersionRef, signal: Signal): Promise<void> {
    const current = (await this.#listVersionsOf(key, { signal })).at(-1);
    if (current?.versionId === versionId) await this.#sendDelete(key, {}, signal);
  }

  /** This lists, because a role that may delete an object may not be allowed to read it. */
  #listVersionsOf(key: string, options: ListVersionsOptions): Promise<ObjectVersion[]> {
    return Array.fromAsync(listVersions(this.#bucket, key, { ...options, through: key }));
  }

  async #sendDelete(key: string, target: DeleteTarget, signal: Signal): Promise<void> {
    const command = new DeleteObjectCommand({ ...this.#bucket.address(key), ...target });
    await unlessGone(() => this.#bucket.send(this.#bucket.operation("delete", key), signal, command));
  }

  async #readVersioning(signal: Signal): Promise<Versioning> {
    const Bucket = this.#bucket.name;
    const command = new GetBucketVersioningCommand({ Bucket });
    const { Status } = await this.#bucket.send({ action: "inspect", url: `s3://${Bucket}` }, signal, command);
    return Status ?? "Never";
  }
}
