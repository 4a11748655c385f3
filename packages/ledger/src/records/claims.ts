/**
 * Creating a claim commits a load. A claim is one create-only object that holds everything to be published: a header
 * line with the manifest's text, then the manifest's tables in order, then the audit.
 *
 * A claim may be deleted only after its load has a `_SUCCESS` or was erased. So a worker that reads or creates a claim
 * and *then* finds no `_SUCCESS` holds the load's first claim, and may publish it.
 */
import { createHash } from "node:crypto";
import { createReadStream, createWriteStream } from "node:fs";
import { join } from "node:path";
import { pipeline } from "node:stream/promises";
import { type Abortable, type FileRange, isGone, unlessLocked, type VersionRef } from "#store";
import { type LoadRef, OutputObjects } from "./layout.ts";
import { type Manifest, type ManifestFile, serializeManifest } from "./manifest.ts";
import { damagedRecord, decodeRecord, encodeRecord } from "./record.ts";
import type { Source } from "./source.ts";

/** A load on the local disk, ready to be claimed or published. */
export interface Bundle {
  /** The source that was converted. */
  readonly source: Source;
  readonly manifest: Manifest;
  /** The exact text of `manifest.json`. Another release might serialize the same manifest differently. */
  readonly manifestText: string;
  /** The manifest's tables in order, then the audit. */
  readonly files: readonly FileRange[];
}

export interface Claim extends Omit<Bundle, "files"> {
  readonly object: VersionRef;
  /** The offset at which the files start. */
  readonly headerBytes: number;
}

interface ClaimHeader {
  readonly source: Source;
  readonly manifest: string;
}

export const CLAIM_NAME = /\/v(\d+)\/([0-9a-f]{64})$/;
const NEWLINE = 0x0a;

export function bundleOf(source: Source, manifest: Manifest, files: readonly { path: string }[]): Bundle {
  return { source, manifest, manifestText: serializeManifest(manifest), files: files.map(({ path }) => ({ path })) };
}

function filesOf(manifest: Manifest): ManifestFile[] {
  return [...Object.values(manifest.tables), ...(manifest.audit ? [manifest.audit] : [])];
}

export async function sha256Of(bytes: AsyncIterable<Uint8Array>): Promise<string> {
  const hash = createHash("sha256");
  for await (const chunk of bytes) hash.update(chunk);
  return hash.digest("hex");
}

export class Claims extends OutputObjects {
  /** The claims of every version: those in progress, and those that dead workers left. */
  async *list(options?: Abortable): AsyncGenerator<LoadRef> {
    for await (const key of this.store.list(this.layout.records("claims"), options)) {
      const [, version, load] = CLAIM_NAME.exec(key) ?? [];
      if (load) yield { version: Number(version), load };
    }
  }

  /** Resolves to undefined if the load has a claim already. */
  create(bundle: Bundle, options?: Abortable): Promise<VersionRef | undefined> {
    const header = encodeRecord({ source: bundle.source, manifest: bundle.manifestText } satisfies ClaimHeader);
    return this.store.create(this.#key(bundle.manifest), [header, ...bundle.files], options);
  }

  /** Reads only the header. */
  async read(ref: LoadRef, options?: Abortable): Promise<Claim | undefined> {
    const key = this.#key(ref);
    const url = this.store.url(key);
    const chunks: Buffer[] = [];
    try {
      const download = await this.store.read(key, options);
      for await (const chunk of download) {
        const end = chunk.indexOf(NEWLINE) + 1;
        chunks.push(end > 0 ? chunk.subarray(0, end) : chunk);
        if (end === 0) continue;
        const line = Buffer.concat(chunks);
        const { source, manifest: manifestText } = decodeRecord<ClaimHeader>(line, url);
        const manifest = decodeRecord<Manifest>(manifestText, url);
        return { source, manifest, manifestText, object: download.version, headerBytes: line.length };
      }
    } catch (error) {
      if (isGone(error)) return undefined;
      throw error;
    }
    throw damagedRecord(url, "it has no header");
  }

  /** Streams a claim's files into a scratch folder and checks their hashes. Undefined if it was deleted meanwhile. */
  async download(claim: Claim, scratch: string, options?: Abortable): Promise<Bundle | undefined> {
    const path = join(scratch, "claim");
    try {
      await pipeline(await this.store.read(claim.object, options), createWriteStream(path));
    } catch (error) {
      if (isGone(error)) return undefined;
      throw error;
    }
    const files: FileRange[] = [];
    let start = claim.headerBytes;
    for (const { bytes, sha256 } of filesOf(claim.manifest)) {
      if ((await sha256Of(createReadStream(path, { start, end: start + bytes - 1 }))) !== sha256) {
        throw damagedRecord(this.store.url(claim.object.key), "a file in it differs from its manifest");
      }
      files.push({ path, start, end: start + bytes });
      start += bytes;
    }
    return { source: claim.source, manifest: claim.manifest, manifestText: claim.manifestText, files };
  }

  /** Deletes the object version itself, so that a versioned bucket keeps no copy of the rows, unless it is locked. */
  delete(object: VersionRef, options?: Abortable): Promise<void> {
    return unlessLocked(this.store.delete(object, options));
  }

  #key({ version, load }: LoadRef): string {
    return this.layout.records("claims", version) + load;
  }
}
