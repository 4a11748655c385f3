/**
 * Authentication, and the defences against cross-site requests and DNS rebinding.
 *
 * The token is sent only in a header that the page's own script must set. There is no cookie, so a browser adds no
 * credentials to a request from another site. There is no CORS header, so no other site can read a response.
 */
import { hash, timingSafeEqual } from "node:crypto";
import { isIP } from "node:net";
import type { FastifyInstance, FastifyRequest } from "fastify";
import { UsageError } from "#contract";
import { HttpError } from "./errors.ts";

declare module "fastify" {
  interface FastifyContextConfig {
    /** Set on a POST route that changes nothing. */
    allowWhenReadOnly?: boolean;
  }
}

const SECURITY_HEADERS = {
  "content-security-policy":
    "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; connect-src 'self'; base-uri 'none'; " +
    "form-action 'none'; frame-ancestors 'none'; require-trusted-types-for 'script'; trusted-types 'none'",
  "cross-origin-resource-policy": "same-origin",
  "referrer-policy": "no-referrer",
  "x-content-type-options": "nosniff",
  "cache-control": "no-store",
};

const MIN_PUBLIC_TOKEN_LENGTH = 16;

export function checkToken(token: string, host: string): void {
  if (!/^[!-~]+$/.test(token)) throw new UsageError("HEADRACE_CONSOLE_TOKEN may hold only visible ASCII characters.");
  if (token.length >= MIN_PUBLIC_TOKEN_LENGTH || /^(localhost|::1|127(\.\d+){3})$/.test(host)) return;
  throw new UsageError(
    `Others can reach ${host}, so HEADRACE_CONSOLE_TOKEN needs at least ${MIN_PUBLIC_TOKEN_LENGTH} characters.`,
  );
}

/**
 * Sets the security headers, and refuses unknown host names. In DNS rebinding, a site points its own name at this
 * machine to become the same origin. It cannot do that with an IP address, so any address is accepted.
 */
export function guardAllRoutes(app: FastifyInstance, allowedHosts: ReadonlySet<string>): void {
  app.addHook("onRequest", async (request, reply) => {
    reply.headers(SECURITY_HEADERS);
    const name = request.hostname.toLowerCase().replace(/^\[(.*)\]$/, "$1");
    if (isIP(name) || allowedHosts.has(name)) return;
    throw new HttpError(403, "This host name is not allowed. To allow it, start the console with --allow-host NAME.");
  });
}

interface ApiGuardOptions {
  readonly token: string;
  readonly allowedHosts: ReadonlySet<string>;
  readonly readOnly: boolean;
}

/** Checks the token, the request's origin and read-only mode, before any body is read. */
export function guardApi(api: FastifyInstance, { token, allowedHosts, readOnly }: ApiGuardOptions): void {
  // Hashes all have the same length, so the comparison takes the same time for every guess.
  const digest = (text: string): Buffer => hash("sha256", text, "buffer");
  const expected = digest(token);
  api.addHook("onRequest", async (request) => {
    const given = /^Bearer +(\S+)$/i.exec(request.headers.authorization ?? "")?.[1] ?? "";
    if (!timingSafeEqual(digest(given), expected)) {
      throw new HttpError(401, "This needs the console's token, in the header Authorization: Bearer TOKEN.");
    }
    if (isCrossSite(request, allowedHosts)) throw new HttpError(403, "Requests from other sites are refused.");
    const isWrite = !["GET", "HEAD"].includes(request.method) && !request.routeOptions.config.allowWhenReadOnly;
    if (isWrite && readOnly) throw new HttpError(403, "This console is read-only.");
  });
}

/** Browsers send `Sec-Fetch-Site` only over TLS or to loopback, so `Origin` is the fallback. Scripts send neither. */
function isCrossSite({ headers, host }: FastifyRequest, allowedHosts: ReadonlySet<string>): boolean {
  const site = headers["sec-fetch-site"];
  if (site !== undefined) return site !== "same-origin" && site !== "none";
  if (headers.origin === undefined) return false;
  const origin = URL.parse(headers.origin);
  // A proxy may have replaced `Host` with its own name, so an origin among the allowed hosts is accepted too.
  return !origin || (origin.host !== host && (origin.hostname === "localhost" || !allowedHosts.has(origin.hostname)));
}
