// Everything that a store holds, as text in which to search for a secret, whatever it is compressed or encoded with.
import fs from "node:fs";
import { join } from "node:path";
import { gunzipSync, zstdDecompressSync } from "node:zlib";
import { query } from "../../../test/support/duckdb.js";
import { freshFolder, sha256 } from "../../load/test/lake.js";

const ZSTD_MAGIC = Buffer.from("28b52ffd", "hex");
const scratch = freshFolder();
const rowsByHash = new Map();

/** Yields `[key, text]` for each file below a folder, even a hidden one, or each version of each object below a prefix. */
export async function* storedTexts(store) {
  if (store.kind === "s3") {
    const versions = await Array.fromAsync(store.listVersions("", { includeDeleted: true }));
    yield* await Promise.all(versions.map(async (version) => [version.key, await textOf(await store.get(version))]));
  } else if (fs.existsSync(store.location)) {
    for (const entry of fs.readdirSync(store.location, { recursive: true, withFileTypes: true })) {
      const path = join(entry.parentPath, entry.name);
      if (entry.isFile()) yield [path.slice(store.location.length + 1), await textOf(fs.readFileSync(path))];
    }
  }
}

async function textOf(bytes) {
  if (bytes[0] === 0x1f && bytes[1] === 0x8b) return gunzipSync(bytes).toString();
  let text = bytes.toString();
  if (text.startsWith("PAR1")) return text + (await rowsOf(bytes));
  // A log's entry may hold blocks in Base64, and a block has a frame for each column.
  for (const [, inline] of text.matchAll(/"inline":"([^"]*)"/g)) text += await textOf(Buffer.from(inline, "base64"));
  for (let at = bytes.indexOf(ZSTD_MAGIC); at >= 0; at = bytes.indexOf(ZSTD_MAGIC, at + 1)) {
    const next = bytes.indexOf(ZSTD_MAGIC, at + 1);
    text += zstdDecompressSync(bytes.subarray(at, next < 0 ? undefined : next));
  }
  return text;
}

function rowsOf(bytes) {
  const path = join(scratch, sha256(bytes));
  if (!rowsByHash.has(path)) {
    fs.writeFileSync(path, bytes);
    rowsByHash.set(path, query(`FROM read_parquet('${path}')`).then(JSON.stringify));
  }
  return rowsByHash.get(path);
}
