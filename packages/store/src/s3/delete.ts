import { DeleteObjectCommand, GetBucketVersioningCommand } from "@aws-sdk/client-s3";
import { isLocked, StoreError, unlessGone } from "../error.ts";
import type { DeleteOptions, ListVersionsOptions, ObjectVersion, VersionRef } from "../store.ts";
import type { Bucket } from "./bucket.ts";
import { headObject, isImmutable, NULL_VERSION } from "./download.ts";
import { httpStatus } from "./errors.ts";
import { listVersions } from "./listing.ts";
import { probeKey, Upload } from "./upload.ts";

type Versioning = "Enabled" | "Suspended" | "Never";
type Signal = AbortSignal | undefined;

/**
 * Deletes one version per request. Only an exact delete of a version that can be overwritten uses `If-Match`: for that,
 * Amazon S3 demands `s3:GetObject`, and it answers 501 if the request has a version id too.
 */
export class VersionDeleter {
  readonly #bucket: Bucket;
  #versioning: Versioning | undefined;
  #honoursIfMatch: boolean | undefined;

  constructor(bucket: Bucket) {
    this.#bucket = bucket;
  }

  async delete(version: VersionRef, { exactly, signal }: DeleteOptions): Promise<void> {
    const { key, versionId, etag } = version;
    if (versionId === undefined && etag === undefined) {
      throw new StoreError("permanent", `Cannot delete ${this.#bucket.url(key)} without a version id or an ETag.`);
    }
    const isNull = versionId === NULL_VERSION;
    if (exactly && isNull && this.#versioning === "Enabled") await this.#requireStillEnabled(key, signal);
    const versioning = isNull ? await this.#readVersioningCached(signal) : undefined;
    if (!exactly && versioning === "Suspended" && (await this.#isOverwritten(version, signal))) return;
    // While versioning is enabled, an upload cannot overwrite the null version either.
    const IfMatch = exactly && !isImmutable(versionId) && versioning !== "Enabled" ? etag : undefined;
    const VersionId = versioning === "Never" ? undefined : versionId;
    try {
      await unlessGone(() => this.#sendDelete(key, { VersionId, IfMatch }, signal));
    } catch (error) {
      if (isLocked(error) && !exactly) await this.#hideIfCurrent(version, signal);
      throw error;
    }
  }

  async isExact(signal: Signal): Promise<boolean> {
    if ((await this.#readVersioningCached(signal)) === "Enabled") return true;
    return (this.#honoursIfMatch ??= await this.#probeIfMatch(signal));
  }

  /** Tests whether a delete honours `If-Match`. Some stores, including MinIO, accept the header and ignore it. */
  async #probeIfMatch(signal: Signal): Promise<boolean> {
    const key = probeKey("");
    const probe = (await new Upload(this.#bucket, key, "replace", signal).send([]))!;
    const VersionId = this.#versioning === "Never" ? undefined : NULL_VERSION;
    try {
      await unlessGone(() => this.#sendDelete(key, { VersionId, IfMatch: `"${"0".repeat(32)}"` }, signal));
      return (await unlessGone(() => headObject(this.#bucket, probe, signal))) !== undefined;
    } catch (error) {
      if (httpStatus(error) === 501) return false;
      throw error;
    } finally {
      await unlessGone(() => this.#sendDelete(key, { VersionId }, signal));
    }
  }

  /** While versioning is suspended, a write turns the null version from one of a key's oldest into its newest. */
  async #isOverwritten({ key, etag }: VersionRef, signal: Signal): Promise<boolean> {
    const versions = await this.#listVersionsOf(key, { signal, includeDeleted: true });
    return versions.some((stored) => stored.versionId === NULL_VERSION && stored.etag !== etag);
  }

  /** Object Lock allows a delete without a version id, which adds a delete marker. */
  async #hideIfCurrent({ key, versionId }: VersionRef, signal: Signal): Promise<void> {
    const current = (await this.#listVersionsOf(key, { signal })).at(-1);
    if (current?.versionId === versionId) await this.#sendDelete(key, {}, signal);
  }

  /** It lists them, because a role that may delete an object may not be allowed to read it. */
  #listVersionsOf(key: string, options: ListVersionsOptions): Promise<ObjectVersion[]> {
    return Array.fromAsync(listVersions(this.#bucket, key, { ...options, through: key }));
  }

  async #sendDelete(key: string, target: { VersionId?: string; IfMatch?: string }, signal: Signal): Promise<void> {
    const command = new DeleteObjectCommand({ ...this.#bucket.address(key), ...target });
    await this.#bucket.send(this.#bucket.operation("delete", key), signal, command);
  }

  /** If versioning has been suspended, a new upload overwrites the null version and would be deleted by mistake. */
  async #requireStillEnabled(key: string, signal: Signal): Promise<void> {
    if ((await this.#readVersioning(signal)) === "Enabled") return;
    throw new StoreError(
      "misconfigured",
      `Cannot delete ${this.#bucket.url(key)} safely: the bucket's versioning has been suspended. Turn it on again.`,
    );
  }

  async #readVersioningCached(signal: Signal): Promise<Versioning> {
    return (this.#versioning ??= await this.#readVersioning(signal));
  }

  async #readVersioning(signal: Signal): Promise<Versioning> {
    const Bucket = this.#bucket.name;
    const command = new GetBucketVersioningCommand({ Bucket });
    const { Status } = await this.#bucket.send({ action: "inspect", url: `s3://${Bucket}` }, signal, command);
    return Status ?? "Never";
  }
}
