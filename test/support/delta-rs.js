// Reads Delta tables with delta-rs, which shares no code with Headrace. A table is the path of a folder, or an `s3://`
// URL on the test MinIO. Each test file starts one Python process, when it first asks, and that ends with the file.
import { spawn } from "node:child_process";
import { join } from "node:path";
import { createInterface } from "node:readline";
import { deltaRsPython } from "../../infra/delta-rs.js";

let send;

/**
 * Runs DataFusion's SQL over `{ name: url }`, and resolves to the rows as objects. Every value is null or exact text,
 * and a timestamp is like `2026-03-14T09:00:00.123456Z`. Given an array of queries, it opens the tables once and
 * resolves to an array of results. `version` is a number for all the tables, or `{ name: number }`.
 */
export async function deltaQuery(tables, sql, { version } = {}) {
  const versions = Object.fromEntries(Object.keys(tables).map((name) => [name, version?.[name] ?? version]));
  for (const name in versions) if (typeof versions[name] !== "number") versions[name] = null;
  const results = await call("query", { tables, versions, queries: [sql].flat() });
  return Array.isArray(sql) ? results : results[0];
}

/** Resolves to `{ version, columns: { name: type }, partitionBy, properties, publication, operations }`. */
export const deltaDescribe = (url) => call("describe", { url });

/** Resolves to the names of the data files of each version, from the first to the newest. */
export const deltaFilesByVersion = (url) => call("files", { url });

/** Plays another engine. Each step is `append` (a copy of one row), `delete` (every row), `checkpoint` or `compact`. */
export const deltaWrite = (url, ...steps) => call("write", { url, steps });

async function call(method, parameters) {
  send ??= startPython();
  const { result, error } = await send({ method, parameters, storage: storageOptions() });
  if (error) throw new Error(`delta-rs: ${error}`);
  return result;
}

/** Complete options stop delta-rs from looking anywhere else for credentials or an endpoint. */
function storageOptions() {
  const { AWS_ENDPOINT_URL_S3, AWS_ACCESS_KEY_ID, AWS_SECRET_ACCESS_KEY } = process.env;
  return {
    AWS_ENDPOINT_URL: AWS_ENDPOINT_URL_S3 ?? "http://127.0.0.1:1",
    AWS_ACCESS_KEY_ID: AWS_ACCESS_KEY_ID ?? "test",
    AWS_SECRET_ACCESS_KEY: AWS_SECRET_ACCESS_KEY ?? "test",
    AWS_REGION: "us-east-1",
    AWS_ALLOW_HTTP: "true",
  };
}

/** Returns a function that sends a request and resolves to its answer. Python answers in order, a line each. */
function startPython() {
  const [program, ...args] = deltaRsPython();
  const env = { PATH: process.env.PATH, AWS_EC2_METADATA_DISABLED: "true", TOKIO_WORKER_THREADS: "2" };
  const python = spawn(program, [...args, "-I", join(import.meta.dirname, "delta-rs.py")], { env });
  const waiting = [];
  let log = "";
  let failure;
  const fail = (reason) => {
    failure = { error: `Python has ended (${reason}). ${log}` };
    for (const resolve of waiting.splice(0)) resolve(failure);
  };
  // An idle Python does not keep this process alive, and exits when its input closes.
  const holdWhileBusy = () => {
    for (const handle of [python, python.stdout, python.stderr]) handle[waiting.length > 0 ? "ref" : "unref"]();
  };
  python.on("error", fail).on("close", (code, signal) => fail(signal ?? code));
  python.stdin.on("error", () => {});
  python.stderr.on("data", (text) => (log = (log + text).slice(-2000)));
  createInterface(python.stdout).on("line", (line) => {
    waiting.shift()(JSON.parse(line));
    holdWhileBusy();
  });
  return (request) =>
    new Promise((resolve) => {
      if (failure) return resolve(failure);
      waiting.push(resolve);
      holdWhileBusy();
      python.stdin.write(`${JSON.stringify(request)}\n`);
    });
}
