/**
 * The object that `open` returns. It holds nothing between calls: each reads the config afresh, imports its own code,
 * and ends its own threads and its connection to Redis. Only the connections to S3 last, and are shared.
 */
import { resolve } from "node:path";
import { fileURLToPath } from "node:url";
import { type Config, UsageError } from "#contract";
import { objectConfigReader, readConfig } from "#contract/parse";
import { closeIdleConnections } from "#store";
import { HeadraceError } from "./api/errors.ts";
import type { Headrace, OpenOptions } from "./api/headrace.ts";
import { Collector } from "./collector.ts";
import { createMethods, type Invoke } from "./methods.ts";
import { parse, schemas } from "./options.ts";
import { publicError } from "./public-error.ts";

/** The config object and the working directory are read before this first waits, so the caller may then change them. */
export async function openHandle(source: string | URL | object, options: OpenOptions): Promise<Headrace> {
  const { queue = true } = parse(schemas.open, options);
  try {
    const readCurrentConfig = configReader(source);
    await readCurrentConfig();
    return createHandle(readCurrentConfig, queue);
  } catch (error) {
    throw publicError(error);
  }
}

function configReader(source: string | URL | object): () => Promise<Config> {
  if (typeof source !== "string" && !(source instanceof URL)) return objectConfigReader(source, process.env);
  const file = source instanceof URL ? pathOf(source) : resolve(source);
  return () => readConfig(file, process.env);
}

function pathOf(url: URL): string {
  try {
    return fileURLToPath(url);
  } catch {
    throw new UsageError("A config's URL must be the file: URL of a local path.");
  }
}

function createHandle(readCurrentConfig: () => Promise<Config>, queue: boolean): Headrace {
  const running = new Map<AbortController, Promise<unknown>>();
  let closed: HeadraceError | undefined;

  const invoke: Invoke = async (schema, given, work) => {
    if (closed) throw closed;
    const options = parse(schema, given);
    options.signal?.throwIfAborted();
    const stop = new AbortController();
    const abort = (): void => stop.abort(options.signal?.reason);
    options.signal?.addEventListener("abort", abort);
    const collector = new Collector();
    const outcome = readCurrentConfig().then((config) => {
      stop.signal.throwIfAborted();
      return work({ config, options, collector, stop, queue });
    });
    running.set(stop, outcome);
    try {
      return await outcome.catch((error: unknown) => Promise.reject(publicError(error)));
    } finally {
      running.delete(stop);
      options.signal?.removeEventListener("abort", abort);
      // However the work ended, an aborted call rejects with the reason.
      stop.signal.throwIfAborted();
    }
  };

  async function close(): Promise<void> {
    closed ??= new HeadraceError("closed", "This Headrace has been closed.");
    for (const stop of running.keys()) stop.abort(closed);
    await Promise.allSettled(running.values());
    closeIdleConnections();
  }

  return { ...createMethods(invoke), close, [Symbol.asyncDispose]: close };
}
