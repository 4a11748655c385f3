/**
 * Takes events at `POST /events`. It answers before their jobs are queued, because MinIO sends the next event only after
 * an answer, and no burst could otherwise form. An event that is lost in a crash is made up for by the first pass.
 */
import { hash, timingSafeEqual } from "node:crypto";
import Fastify, { type FastifyError, type FastifyReply } from "fastify";
import { UsageError } from "#contract";
import { type Emit, listenHost } from "#telemetry";
import { parseMessage } from "./messages.ts";
import type { EventRouter } from "./router.ts";

const MAX_BODY_BYTES = 1024 * 1024;
const REQUEST_TIMEOUT_MS = 10_000;

export interface WebhookOptions {
  readonly host: string;
  readonly port: number;
  readonly token: string;
}

/** Resolves, once the server is listening, to a function that closes it. */
export async function serveWebhook(
  { host, port, token }: WebhookOptions,
  router: EventRouter,
  { emit }: { readonly emit: Emit },
): Promise<() => Promise<void>> {
  const app = Fastify({ bodyLimit: MAX_BODY_BYTES, requestTimeout: REQUEST_TIMEOUT_MS, forceCloseConnections: true });
  function decline(
    reply: FastifyReply,
    outcome: "refused" | "malformed" | "postponed",
    status: number,
    message: string,
  ): FastifyReply {
    emit({ event: "event_received", from: "http", outcome });
    return reply.code(status).send(`${message}\n`);
  }

  // Hashes all have the same length, so the comparison takes the same time for every guess.
  const digest = (text: string): Buffer => hash("sha256", text, "buffer");
  const expected = digest(token);
  app.addHook("onRequest", (request, reply, next) => {
    const given = /^Bearer +(\S+)$/i.exec(request.headers.authorization ?? "")?.[1] ?? "";
    if (timingSafeEqual(digest(given), expected)) return next();
    reply.headers({ "www-authenticate": "Bearer", connection: "close" });
    decline(reply, "refused", 401, "This needs HEADRACE_EVENTS_TOKEN, in the header Authorization: Bearer TOKEN.");
  });

  // Senders disagree about the content type, so every body is read as text.
  app.removeAllContentTypeParsers();
  app.addContentTypeParser("*", { parseAs: "string" }, (_, body, done) => done(null, body));
  app.setErrorHandler(({ statusCode = 500 }: FastifyError, _, reply) =>
    decline(reply, "refused", statusCode, statusCode === 413 ? "The limit is 1 MiB." : "The request cannot be read."),
  );
  app.post<{ Body: string | undefined }>("/events", ({ body = "" }, reply) => {
    const events = parseMessage(body);
    if (!events) return decline(reply, "malformed", 400, "This is not an event of S3, MinIO, SNS or EventBridge.");
    if (!router.canAccept(events)) {
      return decline(reply.header("retry-after", 5), "postponed", 503, "No job can be queued now. Send it again.");
    }
    void router.accept(events, "http");
    return reply.code(202).send();
  });

  const address = await app.listen({ host: listenHost(host), port }).catch(({ code }: NodeJS.ErrnoException) => {
    throw new UsageError(`Cannot take events on ${host}:${port} (${code}). Change --listen or --listen-host.`);
  });
  emit({ event: "events_started", from: `${address}/events` });
  return () => app.close();
}
