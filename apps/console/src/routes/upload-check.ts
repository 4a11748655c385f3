import multipart from "@fastify/multipart";
import type { FastifyInstance, FastifyRequest } from "fastify";
import { checkUploads, type Upload } from "#ops/check";
import type { ConsoleContext } from "../context.ts";
import { HttpError } from "../errors.ts";
import type { DatasetRoute } from "./params.ts";

const MAX_UPLOAD_MB = 100;
const MAX_FILES = 20;
/** Each check uses its own thread and scratch folder. */
const MAX_CONCURRENT_CHECKS = 2;

export function uploadCheckRoutes(api: FastifyInstance, context: ConsoleContext): void {
  const limits = { files: MAX_FILES, fields: 0, fileSize: Infinity };
  void api.register(multipart, { preservePath: true, limits });
  let running = 0;

  api.post<DatasetRoute>("/datasets/:name/check", { config: { allowWhenReadOnly: true } }, async (request, reply) => {
    context.requireValidConfig();
    const { settings } = context.dataset(request.params.name);
    // Node reads no more of a body than its Content-Length, so checking that header limits what is written to disk.
    const length = Number(request.headers["content-length"]);
    if (Number.isNaN(length)) throw new HttpError(411, "An upload needs a Content-Length header.");
    if (length > MAX_UPLOAD_MB * 1e6) {
      throw new HttpError(413, `The console checks up to ${MAX_UPLOAD_MB} MB at once. For more, use headrace check.`);
    }
    if (running >= MAX_CONCURRENT_CHECKS)
      throw new HttpError(429, "Other files are being checked. Try again in a moment.");
    running++;
    try {
      const checks = checkUploads(readUploads(request), settings, context.requestSignal(reply));
      return { checked: await context.trackUntilDone(checks) };
    } finally {
      running--;
    }
  });
}

async function* readUploads(request: FastifyRequest): AsyncGenerator<Upload> {
  // The parser would wait for ever on a client that has left before it starts.
  if (request.raw.destroyed) throw new HttpError(400, "The upload was abandoned.");
  for await (const { filename, file } of withClientErrors(request.files()))
    yield { key: filename ?? "", bytes: withClientErrors(file) };
}

/** Turns any failure to read the body into a 400, because the client caused it. */
async function* withClientErrors<Part>(parts: AsyncIterable<Part>): AsyncGenerator<Part> {
  try {
    yield* parts;
  } catch (error) {
    throw new HttpError(400, `Send up to ${MAX_FILES} files as multipart form data (${(error as Error).message}).`);
  }
}
