import { createHash } from "node:crypto";
import {
  createWriteStream,
  existsSync,
  mkdirSync,
  readdirSync,
  readFileSync,
  statSync,
  utimesSync,
  writeFileSync,
} from "node:fs";
import { join } from "node:path";
import { pipeline } from "node:stream/promises";
import { createGzip } from "node:zlib";

export const CACHE_FOLDER = join(import.meta.dirname, "../.cache/bench");

/** This hash of the generators' source is in the cache folder's name, so that changing one discards the old data. */
const GENERATOR_HASH = readdirSync(join(import.meta.dirname, "data"))
  .reduce((hash, name) => hash.update(readFileSync(join(import.meta.dirname, "data", name))), createHash("sha256"))
  .digest("hex")
  .slice(0, 8);

/**
 * Generates a folder of `files` seeded files with `records` records each, unless it is cached. Resolves to the folder,
 * and to the first file's path, size, and SHA-256 before compression.
 */
export async function makeInput({ file, generate }, records, files = 1) {
  const folder = join(CACHE_FOLDER, `data-${GENERATOR_HASH}`, `${file}-${files}x${records}`);
  const path = join(folder, `0-${file}`);
  const hashFile = `${folder}.sha256`;
  if (!existsSync(hashFile)) {
    console.error(`Generating ${files} × ${records.toLocaleString("en")} records of ${file}`);
    mkdirSync(folder, { recursive: true });
    const hash = await writeFile(path, generate(records, 0));
    for (let seed = 1; seed < files; seed++) await writeFile(join(folder, `${seed}-${file}`), generate(records, seed));
    writeFileSync(hashFile, hash);
  }
  return { folder, path, bytes: statSync(path).size, sha256: readFileSync(hashFile, "utf8") };
}

async function writeFile(path, pieces) {
  const hash = createHash("sha256");
  function* batches() {
    let batch = "";
    for (const piece of pieces) {
      batch += piece;
      if (batch.length < 2 ** 16) continue;
      hash.update(batch);
      yield batch;
      batch = "";
    }
    hash.update(batch);
    yield batch;
  }
  await pipeline(batches(), ...(path.endsWith(".gz") ? [createGzip()] : []), createWriteStream(path));
  // The file is backdated, because Headrace waits before it reads a file that was just modified.
  const earlier = new Date(Date.now() - 60_000);
  utimesSync(path, earlier, earlier);
  return hash.digest("hex");
}
