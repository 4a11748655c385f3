// Loads every column type through the built command, under each codec, and reads the result with pyarrow and Spark.
// Both run the same queries: a checksum of every column, and filtered row counts, which expose wrong Parquet
// statistics. Both are installed from conda-forge with micromamba, and Spark also needs Java 17.

import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { existsSync, mkdirSync, rmSync, writeFileSync } from "node:fs";
import { join, relative } from "node:path";
import { crc32 } from "node:zlib";
import { COLUMNS, ROWS_BY_CODEC } from "./readers.columns.js";

const ROOT = join(import.meta.dirname, "..");
const WORK_FOLDER = join(ROOT, ".cache/readers");

function run(command, args, env = {}) {
  return execFileSync(command, args, {
    cwd: WORK_FOLDER,
    encoding: "utf8",
    stdio: "pipe",
    env: { ...process.env, ...env },
  });
}

/** Installs a conda environment unless `expectedPath` already exists in it, and returns the full path of that. */
function install(name, expectedPath, ...specs) {
  const prefix = join(ROOT, ".cache", name);
  if (!existsSync(join(prefix, expectedPath))) {
    console.log(`Installing ${name} from conda-forge into .cache/${name}`);
    run("micromamba", ["create", "--yes", "--prefix", prefix, "--override-channels", "-c", "conda-forge", ...specs]);
  }
  return join(prefix, expectedPath);
}

/** Loads the first `rows` rows. Returns the Parquet file's path, and the source hash that is in each of its rows. */
function load(name, compression, rows) {
  const quoted = (text) => `"${text.replaceAll('"', '""')}"`;
  const line = (row) => COLUMNS.map(({ values, kind }) => (values[row] === null ? "" : quoted(kind.cell(values[row]))));
  const lines = [COLUMNS.map((column) => column.name), ...Array.from({ length: rows }, (_, row) => line(row))];
  const columns = Object.fromEntries(COLUMNS.map((column) => [column.name, column.options]));
  mkdirSync(join(WORK_FOLDER, name));
  writeFileSync(join(WORK_FOLDER, name, "values.csv"), `${lines.join("\n")}\n`);
  writeFileSync(
    join(WORK_FOLDER, "contract.yaml"),
    JSON.stringify({ dataset: name, version: 1, tables: { t: { columns } } }),
  );
  const config = { output: "output", compression, datasets: [{ contract: "contract.yaml", input: name }] };
  writeFileSync(join(WORK_FOLDER, "headrace.yaml"), JSON.stringify(config));
  const result = JSON.parse(run(process.execPath, [join(ROOT, "bin/headrace.js"), "run", "--json"]));
  return { path: join(result.output, "t.parquet"), hash: result.load, rows };
}

/** A query with an `operator` counts the matching rows, and one without is a checksum. `expected` covers all files. */
function makeQueries(files) {
  const total = (column, score) =>
    files.reduce(
      (sum, file) =>
        column.values.slice(0, file.rows).reduce((inner, value, row) => inner + score(value, row, file), sum),
      0,
    );
  return COLUMNS.flatMap((column) => {
    const { text, order } = column.kind;
    const checksum = (value, row, { hash }) => crc32(`${hash}:${row + 1}:${value === null ? "null" : text(value)}`);
    const sorted = column.values.filter((value) => value !== null).sort(order);
    const probes = sorted.length > 0 ? { "<=": sorted[0], "=": sorted[sorted.length >> 1], ">=": sorted.at(-1) } : {};
    return [
      { column, expected: total(column, checksum) },
      { column, operator: "is null", expected: total(column, (value) => Number(value === null)) },
      ...Object.entries(probes).map(([operator, probe]) => ({
        column,
        operator,
        probe,
        expected: total(column, (value) => Number(value !== null && order(value, probe) === 0)),
      })),
    ];
  });
}

function queryPyarrow(files, empty, queries) {
  const plan = queries.map(({ column, operator, probe }) => ({
    column: column.name,
    operator,
    probe: probe === undefined ? undefined : column.kind.cell(probe),
  }));
  writeFileSync(join(WORK_FOLDER, "plan.json"), JSON.stringify({ files, empty, queries: plan }));
  return run(install("pyarrow", "bin/python", "pyarrow=23"), [join(ROOT, "scripts/readers.py"), "plan.json"]);
}

function querySpark(files, empty, queries) {
  const selects = queries.map(({ column: { name, kind }, operator, probe }) => {
    if (operator === undefined) {
      const text = `CASE WHEN ${name} IS NULL THEN 'null' ELSE string(${kind.sparkText(name)}) END`;
      const checksum = `crc32(concat_ws(':', source_file_sha256, source_record_number, ${text}))`;
      return `SELECT sum(checksum) FROM (SELECT ${checksum} AS checksum FROM t)`;
    }
    const literal = probe === undefined ? "" : `CAST('${kind.cell(probe)}' AS ${kind.sparkType})`;
    return `SELECT count(*) FROM t WHERE ${name} ${operator} ${literal}`;
  });
  const statements = [
    `CREATE TEMPORARY VIEW t USING parquet OPTIONS (path '${WORK_FOLDER}/{${files.map((path) => relative(WORK_FOLDER, path)).join()}}')`,
    ...selects,
    `SELECT count(*) FROM parquet.\`${empty}\` WHERE ${COLUMNS[0].name} IS NULL`,
  ];
  writeFileSync(join(WORK_FOLDER, "queries.sql"), `${statements.join(";\n")};\n`);
  const home = install("spark", "pyspark", "--no-deps", "pyspark=4.1.2");
  const settings = ["spark.ui.enabled=false", "spark.sql.catalogImplementation=in-memory"];
  const flags = [
    "--master",
    "local[1]",
    ...settings.flatMap((setting) => ["--conf", setting]),
    "-S",
    "-f",
    "queries.sql",
  ];
  return run("bash", [join(home, "bin/spark-sql"), ...flags], { SPARK_HOME: home, SPARK_LOCAL_IP: "127.0.0.1" });
}

rmSync(WORK_FOLDER, { recursive: true, force: true });
mkdirSync(WORK_FOLDER, { recursive: true });
const files = Object.entries(ROWS_BY_CODEC).map(([codec, rows]) => load(codec, codec, rows));
const empty = load("empty", "zstd", 0);
const queries = makeQueries(files);
const labels = [...queries.map(({ column, operator = "checksum" }) => `${column.name} ${operator}`), "empty table"];
const labelled = (answers) => answers.map((answer, index) => `${labels[index]}: ${answer}`);

for (const [reader, runQueries] of Object.entries({ pyarrow: queryPyarrow, Spark: querySpark })) {
  const answers = runQueries(
    files.map(({ path }) => path),
    empty.path,
    queries,
  )
    .trim()
    .split("\n");
  assert.deepEqual(labelled(answers), labelled([...queries.map(({ expected }) => expected), 0]));
  console.log(
    `${reader}: ${answers.length} answers are right, for ${COLUMNS.length} columns in ${files.length + 1} files`,
  );
}
rmSync(WORK_FOLDER, { recursive: true });
