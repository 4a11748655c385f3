// Runs Headrace and the programs that it is compared with. Each is a whole process that writes `<table>.parquet` files
// into a new folder, which its result gives as `folder`.

import { existsSync, globSync, mkdirSync, rmSync, statSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { stringify } from "yaml";
import { CACHE_FOLDER } from "./inputs.js";
import { measure } from "./measure.js";

export const WORK_FOLDER = join(CACHE_FOLDER, `work-${process.pid}`);
export const HEADRACE = join(import.meta.dirname, "../bin/headrace.js");

/** `npm run check:readers` installs this Python, with pyarrow. */
const PYTHON = join(import.meta.dirname, "../.cache/pyarrow/bin/python");
export const HAS_PYARROW = existsSync(PYTHON);

export function freshFolder(name) {
  const folder = join(WORK_FOLDER, name);
  rmSync(folder, { recursive: true, force: true });
  mkdirSync(folder, { recursive: true });
  return folder;
}

export function saveYaml(name, value) {
  const path = join(WORK_FOLDER, name);
  writeFileSync(path, stringify(value, { aliasDuplicateObjects: false }));
  return path;
}

/** Adds the output's size in `bytes`. That excludes Headrace's audit, and the Delta table's links to the same files. */
async function runInFreshFolder(name, run) {
  const folder = freshFolder(name);
  const result = await run(folder);
  const tables = globSync("**/*.parquet", { cwd: folder }).filter((path) => !/^_|\/part-/.test(path));
  return { ...result, folder, bytes: tables.reduce((sum, path) => sum + statSync(join(folder, path)).size, 0) };
}

export function runHeadrace({ name, contract }, input, flags = []) {
  return runInFreshFolder(`headrace-${name}`, (folder) => {
    const locations = ["--contract", saveYaml("contract.yaml", contract), "--input", input.folder, "--output", folder];
    return measure(process.execPath, HEADRACE, "run", ...locations, "--json", ...flags);
  });
}

const peerScript = (file) => join(import.meta.dirname, "peers", file);

export function runDuckdb({ sql }, input, threads = 1) {
  const { before, tables } = sql(input);
  return runInFreshFolder("duckdb", (folder) => {
    const copies = Object.entries(tables).map(([table, rows]) => `COPY (${rows}) TO '${folder}/${table}.parquet'`);
    const statements = [before ?? [], copies].flat().join(";\n");
    return measure(process.execPath, peerScript("duckdb.js"), statements, String(threads));
  });
}

export function runPyarrow({ path, sha256 }) {
  return runInFreshFolder("pyarrow", (folder) =>
    measure(PYTHON, peerScript("arrow_taps.py"), path, sha256, `${folder}/taps.parquet`),
  );
}

export function runParquetjs({ path, sha256 }) {
  return runInFreshFolder("parquetjs", (folder) =>
    measure(process.execPath, peerScript("parquetjs.js"), path, sha256, `${folder}/taps.parquet`),
  );
}
