import { hash } from "node:crypto";
import { compressionOf } from "#contract";
import type { ObjectVersion } from "#store";
import type { Manifest } from "./manifest.ts";

/** One delivery: an object version, or a batch of them. It is plain data, so it can be stored and sent in a job. */
export interface Source {
  /** 32 hex digits. It is the same in every listing and every version of the contract, and unique across datasets. */
  readonly id: string;
  /** The file's key below the input, or the batch's name. */
  readonly key: string;
  /** The modification time of its newest file, in milliseconds since 1970. */
  readonly time: number;
  /** One file or, for a batch, one per table that has a file, in the contract's order. */
  readonly files: readonly SourceFile[];
  /** A batch's ready marker. It does not affect the id. */
  readonly marker?: Pick<ObjectVersion, "id" | "modifiedAt">;
}

export interface SourceFile extends ObjectVersion {
  /** In a batch, the table that this file holds. */
  readonly table?: string;
  /** The ids of the earlier versions of this key that have the same modification time, oldest first. */
  readonly follows?: readonly string[];
  /** The checksum that a worker compared it with. It does not affect the source's id. */
  readonly checksum?: Checksum;
}

/** One version of a checksum in the input. */
export interface Checksum extends ObjectVersion {
  /** The SHA-256 or MD5 that it gives for the file, in hex. Absent if a refused file has no clear one. */
  readonly digest?: string;
}

/** The two hashes by which the names of records identify a source. */
export interface SourceKey {
  readonly sourceId: string;
  readonly keyHash: string;
}

/** Leaves room for the id and a suffix within a file system's limit of 255 bytes for a name. */
const MAX_ARCHIVED_NAME = 120;

function shortHash(parts: readonly string[]): string {
  return hash("sha256", JSON.stringify(parts)).slice(0, 32);
}

/** Stands for a key in stored names, which never hold a raw key. */
export function keyHash(key: string): string {
  return shortHash([key]);
}

export function sourceId(dataset: string, files: readonly Pick<ObjectVersion, "key" | "id">[]): string {
  return shortHash([dataset, ...files.flatMap((file) => [file.key, file.id])]);
}

/** The id of a source's job under one version of the contract. It is also the id of that job's dead letter. */
export function jobId(sourceId: string, version: number): string {
  return `${sourceId}-v${version}`;
}

export function sourceOf(dataset: string, key: string, files: readonly SourceFile[]): Source {
  return { id: sourceId(dataset, files), key, time: Math.max(...files.map((file) => file.modifiedAt)), files };
}

export function sizeOf(source: Source): number {
  return source.files.reduce((sum, file) => sum + file.size, 0);
}

/** When a source reached the input. S3 sets an object's time on upload, but a file copied to a folder may keep its own. */
export function arrivalOf({ files, time }: Pick<Source, "files" | "time">): number {
  const isOnS3 = files[0]!.etag !== undefined;
  return Math.floor(isOnS3 ? time : Math.max(...files.map((file) => file.order / 1000)));
}

/**
 * The keys of a source's files in the archive. The source's id makes them unique. The end of each file's own name is
 * kept for people to read, and for the suffix that gives its format.
 */
export function archiveKeysOf(source: Source, manifest: Manifest): string[] {
  const [year, month] = manifest.completed_at.split("-");
  return source.files.map(({ key }, index) => {
    const name = key.slice(key.lastIndexOf("/") + 1).replace(/[^\w.-]/g, "_");
    const suffix = compressionOf(key) ? "" : ".gz";
    return `${manifest.dataset}/${year}/${month}/${source.id}-${index}-${name.slice(-MAX_ARCHIVED_NAME)}${suffix}`;
  });
}
