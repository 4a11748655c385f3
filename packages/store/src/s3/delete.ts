import { DeleteObjectCommand, GetBucketVersioningCommand } from "@aws-sdk/client-s3";
import { StoreError, unlessGone } from "../error.ts";
import type { VersionRef } from "../store.ts";
import type { Bucket } from "./bucket.ts";
import { headObject, isImmutable, NULL_VERSION } from "./download.ts";
import { httpStatus } from "./errors.ts";
import { probeKey, Upload } from "./upload.ts";

type Versioning = "Enabled" | "Suspended" | "Never";
type Signal = AbortSignal | undefined;

/** Deletes one version per request: by its id if the version is immutable, and otherwise with `If-Match`. */
export class VersionDeleter {
  readonly #bucket: Bucket;
  #versioning: Versioning | undefined;
  #honoursIfMatch: boolean | undefined;

  constructor(bucket: Bucket) {
    this.#bucket = bucket;
  }

  async delete({ key, versionId, etag }: VersionRef, signal: Signal): Promise<void> {
    if (versionId === undefined && etag === undefined) {
      throw new StoreError("permanent", `Cannot delete ${this.#bucket.url(key)} without a version id or an ETag.`);
    }
    if (versionId === NULL_VERSION && this.#versioning === "Enabled") await this.#requireStillEnabled(key, signal);
    const versioning = versionId === NULL_VERSION ? await this.#readVersioningCached(signal) : undefined;
    // While versioning is enabled, an upload cannot overwrite the null version either.
    const immutable = isImmutable(versionId) || versioning === "Enabled";
    const target = { VersionId: versioning === "Never" ? undefined : versionId, IfMatch: immutable ? undefined : etag };
    await unlessGone(() => this.#sendDelete(key, target, signal));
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
