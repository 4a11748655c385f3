import type { FastifyError, FastifyInstance, FastifyRequest } from "fastify";
import type { z } from "zod";
import { UsageError } from "#contract";
import { LedgerError } from "#ledger";
import { QueueError } from "#queue";
import { LoadError } from "#runner";
import { StoreError } from "#store";
import type { Emit } from "#telemetry";

/** Thrown by a guard or a route to fail the request with this status and message. */
export class HttpError extends Error {
  readonly statusCode: number;

  constructor(statusCode: number, message: string) {
    super(message);
    this.statusCode = statusCode;
  }
}

/** The status for an error whose message is written for users, or undefined for any other error, which is a bug. */
function statusFor(error: FastifyError): number | undefined {
  // `HttpError` and Fastify's own errors carry their status.
  if (error.statusCode !== undefined) return error.statusCode;
  if (error instanceof UsageError) return 400;
  if (error instanceof LoadError) return 409;
  if (error instanceof LedgerError) return 500;
  return error instanceof StoreError || error instanceof QueueError ? 503 : undefined;
}

/** Checks a query or a body against its schema, and fails the request with 400 if it does not match. */
export function validate<Shape>(schema: z.ZodType<Shape>, input: unknown): Shape {
  const { data, error } = schema.safeParse(input);
  if (!error) return data;
  throw new HttpError(400, error.issues.map(({ path, message }) => [...path, message].join(": ")).join(". "));
}

export function requestLogFields({ ip, method, routeOptions }: FastifyRequest): { client: string; route: string } {
  return { client: ip, route: `${method} ${routeOptions.url ?? "(unknown)"}` };
}

/** Logs failures and denied requests. Every error response has the body `{ "error": { "message" } }`. */
export function installErrorHandler(app: FastifyInstance, emit: Emit): void {
  app.setErrorHandler((error: FastifyError, request, reply) => {
    const knownStatus = statusFor(error);
    const status = knownStatus ?? 500;
    const fields = { ...requestLogFields(request), status, message: error.message };
    if (status === 401 || status === 403) emit({ event: "console_refused", ...fields });
    // A cancelled request is not a failure. Node and the AWS SDK throw different classes for it, with one standard name.
    if (status >= 500 && error.name !== "AbortError") emit({ event: "console_failed", ...fields });
    if (status === 401) reply.header("www-authenticate", "Bearer");
    const message = knownStatus ? error.message : "The console failed. Its log says why.";
    return reply.code(status).type("application/json").removeHeader("content-disposition").send({ error: { message } });
  });
  surviveStrayErrors(app, emit);
}

/**
 * A promise that nothing awaits, or a stream with no listener, fails outside its request, and Node would end the process.
 * Going on is safe: the console holds only caches, and each of its writes survives being abandoned at any point.
 */
function surviveStrayErrors(app: FastifyInstance, emit: Emit): void {
  // Node raises an unhandled rejection as this event too.
  function log(error: Error): void {
    emit({ event: "console_failed", client: "(none)", route: "(none)", status: 500, message: error.message });
  }
  app.addHook("onListen", async () => void process.on("uncaughtException", log));
  app.addHook("onClose", async () => void process.off("uncaughtException", log));
}
