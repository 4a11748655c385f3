// Compares a bucket with what the vendor uploaded. It uses only the AWS SDK, DuckDB and delta-rs, and none of
// Headrace's code.
import { hash } from "node:crypto";
import { mkdirSync, writeFileSync } from "node:fs";
import path from "node:path";
import { Readable } from "node:stream";
import { gunzipSync } from "node:zlib";
import { query } from "../support/duckdb.js";
import { checkTables, sentRows } from "./check-tables.js";

/** The derived objects that any process may write again. */
const REPLACEABLE =
  /\/cache\/|\/publications\/versions\/|\/index\/decisions\.|\/_delta_log\/(_last_checkpoint|\d+\.checkpoint\.parquet)$/;

export async function listVersions(s3, Bucket, Prefix) {
  const versions = [];
  for (let page = { IsTruncated: true }; page.IsTruncated; ) {
    const markers = { KeyMarker: page.NextKeyMarker, VersionIdMarker: page.NextVersionIdMarker };
    page = await s3.listObjectVersions({ Bucket, Prefix, ...markers });
    versions.push(...(page.Versions ?? []), ...(page.DeleteMarkers ?? []));
  }
  return versions;
}

/** Resolves to `{ loads, rows, table_versions, damage }`, where every count in `damage` must be 0. */
export async function checkBucket(vendor, folder) {
  const { s3, Bucket, deliveries } = vendor;
  const versions = await listVersions(s3, Bucket, "");
  const written = versions.filter(({ Key }) => !Key.startsWith("raw/"));
  const objects = new Map();
  await Readable.from(written.filter(({ IsLatest, ETag }) => IsLatest && ETag)).forEach(
    async ({ Key }) =>
      objects.set(Key, Buffer.from(await (await s3.getObject({ Bucket, Key })).Body.transformToByteArray())),
    { concurrency: 8 },
  );
  const keysMatching = (pattern) => [...objects.keys()].filter((key) => pattern.test(key));

  const loads = keysMatching(/\/_SUCCESS$/).map((key) => path.posix.dirname(key));
  let hashMismatches = 0;
  for (const load of loads) {
    const { tables, audit, load: name } = JSON.parse(objects.get(`${load}/manifest.json`));
    const files = Object.values(tables).map(({ file, sha256 }) => [`${load}/${file}`, sha256]);
    if (audit) files.push([`lake/_audit/orders/v1/${name}.parquet`, audit.sha256]);
    for (const [key, sha256] of files) {
      if (hash("sha256", objects.get(key) ?? "") !== sha256) hashMismatches++;
    }
  }
  for (const key of keysMatching(/^lake\/orders\/.*\.parquet$/)) {
    mkdirSync(path.dirname(path.join(folder, key)), { recursive: true });
    writeFileSync(path.join(folder, key), objects.get(key));
  }

  const receipts = keysMatching(/\/receipts\/.*\/\d[^/]*$/).map((key) => JSON.parse(objects.get(key)));
  const receiptsByVersionId = Map.groupBy(receipts, ({ source }) => source.files[0].versionId);
  const isArchived = ({ versionId, sha256 }) => {
    const copy = objects.get(`archive/${receiptsByVersionId.get(versionId)?.[0].originals[0]}`);
    return copy !== undefined && hash("sha256", gunzipSync(copy)) === sha256;
  };
  const isInInput = ({ versionId }) => versions.some(({ VersionId }) => VersionId === versionId);
  const { rows, ...rowErrors } = await compareRows(sentRows(vendor), `${folder}/lake/orders/v1/*`);
  const tables = await checkTables(vendor, folder);
  // The bucket is versioned, so any overwrite or delete leaves a noncurrent version, even if it was undone later.
  const overwritten = written.filter(({ IsLatest }) => !IsLatest).map(({ Key }) => Key);
  const changed = overwritten.filter((key) => !REPLACEABLE.test(key));
  if (changed.length > 0) console.error(`These objects changed:\n${changed.join("\n")}`);
  const damage = {
    ...rowErrors,
    ...tables.damage,
    objects_changed: changed.length + hashMismatches,
    sources_lost: deliveries.filter((upload) => !(upload.kind === "bad file" ? isInInput(upload) : isArchived(upload)))
      .length,
    loads_unfinished:
      new Set(keysMatching(/^lake\/orders\/v1\//).map((key) => path.posix.dirname(key))).size - loads.length,
    // Each source must have exactly one receipt, and each load exactly one receipt with the outcome "loaded".
    receipts_wrong:
      receipts.length -
      receiptsByVersionId.size +
      Math.abs(receipts.filter(({ outcome }) => outcome === "loaded").length - loads.length),
  };
  return { loads: loads.length, rows, table_versions: tables.versions, damage };
}

/** Whole rows are compared, so a wrong value counts as one lost row and one extra row. */
async function compareRows({ orders, items }, loads) {
  const [counts] = await query(`
    WITH sent AS (${orders} UNION ALL ${items}),
    found AS (SELECT id, note FROM '${loads}/orders.parquet' UNION ALL SELECT id, n::TEXT FROM '${loads}/items.parquet')
    SELECT (SELECT count(*) FROM sent)::INT AS rows,
      (SELECT count(*) FROM (FROM sent EXCEPT ALL FROM found))::INT AS rows_lost,
      (SELECT count(*) FROM (FROM found EXCEPT ALL FROM sent))::INT AS rows_doubled`);
  return counts;
}
