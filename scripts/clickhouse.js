// Queries Delta tables with ClickHouse, as a second judge beside delta-rs. It is too large and slow for CI.
//
//   node scripts/clickhouse.js TABLE QUERY...
//
// TABLE is a folder below the current one, or an s3:// URL on the MinIO of AWS_ENDPOINT_URL_S3. Queries call it `t`.
// The first run fetches chDB, ClickHouse's library for x86-64 Linux, into .cache/. The Python of delta-rs loads it.
import { execFileSync } from "node:child_process";
import { existsSync, mkdirSync, renameSync, rmSync } from "node:fs";
import { join, resolve } from "node:path";
import { deltaRsPython } from "../infra/delta-rs.js";

const PACKAGE = "@chdb/lib-linux-x64-gnu@26.7.3-stable.1";
const FOLDER = join(import.meta.dirname, "../.cache/clickhouse");
const LIBRARY = join(FOLDER, "libchdb.so");

export const quote = (text) => `'${text.replace(/['\\]/g, "\\$&").replaceAll("\0", "\\0")}'`;

function install() {
  if (existsSync(LIBRARY)) return;
  console.error(`Installing ${PACKAGE} into ${FOLDER}`);
  mkdirSync(FOLDER, { recursive: true });
  const archive = execFileSync("npm", ["pack", "--silent", PACKAGE], { cwd: FOLDER, encoding: "utf8" }).trim();
  execFileSync("tar", ["xzf", archive, "package/libchdb.so"], { cwd: FOLDER });
  renameSync(join(FOLDER, "package/libchdb.so"), LIBRARY);
  rmSync(join(FOLDER, archive));
}

/** Returns the SQL that names a table, to follow FROM. */
export function clickHouseTable(url) {
  if (!url.startsWith("s3://")) return `deltaLakeLocal(${quote(resolve(url))})`;
  const { AWS_ENDPOINT_URL_S3: endpoint, AWS_ACCESS_KEY_ID: key, AWS_SECRET_ACCESS_KEY: secret } = process.env;
  if (!endpoint || !key || !secret) {
    throw new Error("Set AWS_ENDPOINT_URL_S3, AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY to those of a MinIO.");
  }
  return `deltaLake(${[`${endpoint}/${url.slice("s3://".length)}/`, key, secret].map(quote).join()})`;
}

/**
 * Runs queries in one process, since it takes seconds to start. Returns `{ rows }` or `{ error }` for each. A row is an
 * object whose values are null or exact text. ClickHouse reads only those local tables that are inside `folder`.
 */
export function clickHouseQuery(queries, { folder } = {}) {
  install();
  const [program, ...args] = deltaRsPython();
  const output = execFileSync(program, [...args, "-I", join(import.meta.dirname, "clickhouse.py"), LIBRARY], {
    cwd: folder,
    input: JSON.stringify(queries),
    env: { PATH: process.env.PATH, TZ: "UTC", AWS_REGION: "us-east-1", AWS_EC2_METADATA_DISABLED: "true" },
    maxBuffer: Infinity,
  });
  return JSON.parse(output);
}

if (import.meta.main) {
  const [url, ...queries] = process.argv.slice(2);
  if (queries.length === 0) throw new Error("Usage: node scripts/clickhouse.js TABLE QUERY...");
  const view = `CREATE VIEW t AS SELECT * FROM ${clickHouseTable(url)}`;
  for (const { rows = [], error } of clickHouseQuery([view, ...queries])) {
    for (const row of rows) console.log(JSON.stringify(row));
    if (!error) continue;
    console.error(error);
    process.exitCode = 1;
  }
}
