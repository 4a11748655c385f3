/** The published output of loads: their tables, audits, manifests and `_SUCCESS` markers. */
import { hash } from "node:crypto";
import type { Abortable, FileRange } from "#store";
import { type Bundle, sha256Of } from "./claims.ts";
import { type LoadRef, OutputObjects } from "./layout.ts";
import { type Manifest, serializeManifest } from "./manifest.ts";
import { requireRecord } from "./record.ts";

export const AUDIT_NAME = /\/v(\d+)\/([0-9a-f]{64})\.parquet$/;

export interface AuditOptions extends Abortable {
  /** Set when the load's audit has expired, so that it is neither written nor expected. */
  readonly withoutAudit: boolean;
}

export class Loads extends OutputObjects {
  url(ref: LoadRef): string {
    return this.store.url(this.layout.load(ref));
  }

  async isPublished(ref: LoadRef, options?: Abortable): Promise<boolean> {
    return (await this.store.stat(this.layout.success(ref), options)) !== undefined;
  }

  readManifest(ref: LoadRef, options?: Abortable): Promise<Manifest> {
    const remedy = "delete the _SUCCESS beside it so that the load is rebuilt";
    return requireRecord<Manifest>(this.store, this.layout.manifest(ref), options, remedy);
  }

  /** The hashes of a version's loads that have a `_SUCCESS`. */
  async *listPublished(version: number, options?: Abortable): AsyncGenerator<string> {
    for await (const key of this.store.list(this.layout.load({ version, load: "" }), options)) {
      const load = key.split("/")[2]!;
      if (key === this.layout.success({ version, load })) yield load;
    }
  }

  /** The hashes of a version's loads that have an audit file. */
  async *listAudited(version: number, options?: Abortable): AsyncGenerator<string> {
    for await (const key of this.store.list(`${this.layout.audits}v${version}/`, options)) {
      const load = AUDIT_NAME.exec(key)?.[2];
      if (load) yield load;
    }
  }

  /** Publishes the bundle of a load's first claim. This is idempotent, so any number of workers may do it at any time. */
  async publish({ manifest, manifestText, files }: Bundle, options?: AuditOptions): Promise<void> {
    const tables = Object.values(manifest.tables);
    for (const [index, table] of tables.entries()) {
      await this.#put(`${this.layout.load(manifest)}/${table.file}`, files[index]!, table.sha256, options);
    }
    if (manifest.audit && !options?.withoutAudit) {
      await this.#put(this.layout.audit(manifest), files[tables.length]!, manifest.audit.sha256, options);
    }
    await this.markComplete(manifest, options, manifestText);
  }

  /** Writes `manifest.json` and then `_SUCCESS`, for a load whose files are already as `manifest` describes. */
  async markComplete(manifest: Manifest, options?: Abortable, text = serializeManifest(manifest)): Promise<void> {
    await this.#put(this.layout.manifest(manifest), Buffer.from(text), hash("sha256", text), options);
    await this.store.create(this.layout.success(manifest), new Uint8Array(), options);
  }

  /** Every worker publishes the same bytes, so an object with other bytes was damaged from outside and is overwritten. */
  async #put(key: string, bytes: FileRange | Uint8Array, sha256: string, options?: Abortable): Promise<void> {
    if (await this.store.create(key, [bytes], options)) return;
    if ((await sha256Of(await this.store.read(key, options))) === sha256) return;
    await this.store.replace(key, [bytes], options);
  }
}
