/** Compares a published load with the copy of its manifest that a receipt or a decision holds. */
import { isDeepStrictEqual } from "node:util";
import { type Abortable, type Store, unlessGone } from "#store";
import { sha256Of } from "./claims.ts";
import type { OutputLayout, OutputObjects } from "./layout.ts";
import type { AuditOptions } from "./loads.ts";
import type { Manifest, ManifestFile } from "./manifest.ts";
import { readRecord, unlessDamaged } from "./record.ts";

export interface Damage {
  /** `stray` is a Parquet file that the manifest does not name, which a glob would read. */
  readonly code: "missing" | "damaged" | "stray";
  readonly what: "table" | "audit" | "manifest" | "success";
  readonly url: string;
}

export interface Inspection {
  /** The manifest that the files were compared with, and to which a repair restores the load. */
  readonly manifest: Manifest;
  readonly damage: readonly Damage[];
}

/** Whether two manifests describe the same conversion. A rebuild may change the writer and the files' bytes. */
export function isSameLoad(manifest: Manifest, copy: Manifest): boolean {
  const withoutBytes = (file: ManifestFile | null): object | null => file && { ...file, bytes: 0, sha256: "" };
  const comparable = (whole: Manifest): Record<string, unknown> => ({
    ...whole,
    writer: "",
    tables: Object.fromEntries(Object.entries(whole.tables ?? {}).map(([name, table]) => [name, withoutBytes(table)])),
    audit: withoutBytes(whole.audit),
  });
  // Both are compared as the JSON that is stored, and only in the copy's fields, since a later release may add some.
  const [actual, expected] = [manifest, copy].map((whole) => comparable(JSON.parse(JSON.stringify(whole))));
  return Object.entries(expected!).every(([field, value]) => isDeepStrictEqual(actual![field], value));
}

/** Reads every byte of a load. There are several `copies`, newest first, if a duplicate recreated a deleted load. */
export async function inspectLoad(
  { store, layout }: OutputObjects,
  copies: readonly Manifest[],
  options: AuditOptions,
): Promise<Inspection> {
  const newest = copies[0]!;
  const [manifestKey, successKey] = [layout.manifest(newest), layout.success(newest)];
  const keys = await Array.fromAsync(store.list(`${layout.load(newest)}/`, options));
  const at = (key: string, code: Damage["code"], what: Damage["what"]): Damage => ({ code, what, url: store.url(key) });

  const hashes = new Map<string, string | undefined>();
  async function checkFiles(manifest: Manifest): Promise<Damage[]> {
    const damage: Damage[] = [];
    for (const { what, key, sha256 } of expectedFiles(layout, manifest, options)) {
      if (!hashes.has(key)) hashes.set(key, await hashObject(store, key, options));
      if (hashes.get(key) !== sha256) damage.push(at(key, hashes.get(key) ? "damaged" : "missing", what));
    }
    return damage;
  }

  const published = await unlessDamaged(readRecord<Manifest>(store, manifestKey, options));
  const copy = published && copies.find((candidate) => isSameLoad(published, candidate));
  // After a rebuild, `manifest.json` has other hashes than the copy. It is trusted unless the files match the copy.
  const manifest = !copy ? newest : (await checkFiles(copy)).length === 0 ? copy : published;
  const damage = await checkFiles(manifest);
  const isIntact = copy && (manifest === published || isDeepStrictEqual({ ...published, writer: copy.writer }, copy));
  if (!isIntact) damage.push(at(manifestKey, keys.includes(manifestKey) ? "damaged" : "missing", "manifest"));
  if (!keys.includes(successKey)) damage.push(at(successKey, "missing", "success"));
  const strays = keys.filter((key) => key.endsWith(".parquet") && !hashes.has(key));
  return { manifest, damage: [...damage, ...strays.map((key) => at(key, "stray", "table"))] };
}

function expectedFiles(
  layout: OutputLayout,
  manifest: Manifest,
  { withoutAudit }: AuditOptions,
): { what: Damage["what"]; key: string; sha256: string }[] {
  const { tables, audit } = manifest;
  const folder = layout.load(manifest);
  return [
    ...Object.values(tables).map(({ file, sha256 }) => ({ what: "table" as const, key: `${folder}/${file}`, sha256 })),
    ...(audit && !withoutAudit ? [{ what: "audit" as const, key: layout.audit(manifest), sha256: audit.sha256 }] : []),
  ];
}

function hashObject(store: Store, key: string, { signal }: Abortable): Promise<string | undefined> {
  return unlessGone(async () => sha256Of(await store.read(key, { signal })));
}
