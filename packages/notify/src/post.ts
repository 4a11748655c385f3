/** One attempt to deliver a notification. A URL is a secret and an answer may quote it, so a failure has neither. */
import { createHmac } from "node:crypto";
import { request as requestHttp, STATUS_CODES } from "node:http";
import { request as requestHttps } from "node:https";
import type { Endpoint } from "#contract";
import { type Abortable, createAgents } from "#store";
import type { Notification } from "./notification.ts";
import { formatForSlack } from "./slack.ts";

export interface PostFailure {
  readonly message: string;
  readonly retryAfterMs?: number | undefined;
  /** Whether the answer may be about this one body, so that the receiver might accept another. */
  readonly isRefusal?: true | undefined;
}

export const MAX_RETRY_AFTER_MS = 3_600_000;
/** Bad Request, Conflict (as for a repeat), Content Too Large and Unprocessable Content. */
const REFUSALS = new Set([400, 409, 413, 422]);

export interface PostOptions extends Abortable {
  /** Standard Webhooks recommends 15 to 30 seconds. */
  readonly timeoutMs?: number | undefined;
}

/** Resolves to undefined if the receiver accepted it. It follows no redirect, and rejects only if it is aborted. */
export async function post(
  { kind, url, key }: Endpoint,
  notification: Notification,
  { signal, timeoutMs = 15_000 }: PostOptions,
): Promise<PostFailure | undefined> {
  const body = JSON.stringify(kind === "slack" ? formatForSlack(notification) : notification);
  const timestamp = Math.floor(Date.now() / 1000);
  const headers = {
    "content-type": "application/json",
    "user-agent": "headrace",
    "webhook-id": notification.id,
    "webhook-timestamp": timestamp,
    ...(key && { "webhook-signature": sign(key, notification.id, timestamp, body) }),
  };
  const timeout = AbortSignal.timeout(timeoutMs);
  try {
    return await new Promise((resolve, reject) => {
      const { httpAgent, httpsAgent } = createAgents();
      const [request, agent] = url.protocol === "https:" ? [requestHttps, httpsAgent] : [requestHttp, httpAgent];
      const stop = AbortSignal.any(signal ? [signal, timeout] : [timeout]);
      // Node does not abort a request that is waiting for a proxy's tunnel.
      stop.addEventListener("abort", reject);
      request(url, { method: "POST", headers, agent, signal: stop }, (response) => {
        resolve(judge(response.statusCode!, response.headers["retry-after"]));
        response.destroy();
      })
        .on("error", reject)
        .end(body);
    });
  } catch (error) {
    signal?.throwIfAborted();
    if (timeout.aborted) return { message: "It did not answer in time." };
    const { code, name, message } = error as NodeJS.ErrnoException;
    return { message: name === "StoreError" ? message : `It could not be reached (${code ?? name}).` };
  }
}

/** The `webhook-signature` header of Standard Webhooks. */
export function sign(key: Uint8Array, id: string, timestamp: number, body: string): string {
  return `v1,${createHmac("sha256", key).update(`${id}.${timestamp}.${body}`).digest("base64")}`;
}

function judge(status: number, retryAfter = ""): PostFailure | undefined {
  if (status >= 200 && status < 300) return undefined;
  const answer = `It answered ${status} ${STATUS_CODES[status] ?? ""}`.trimEnd();
  const ms = /^\d+$/.test(retryAfter) ? Number(retryAfter) * 1000 : Date.parse(retryAfter) - Date.now();
  return {
    message: status >= 300 && status < 400 ? `${answer}, and redirects are not followed.` : `${answer}.`,
    retryAfterMs: ms > 0 ? Math.min(ms, MAX_RETRY_AFTER_MS) : undefined,
    isRefusal: REFUSALS.has(status) || undefined,
  };
}
