/**
 * An event is only a hint to look at a key. Nothing else in it is believed, and the store is asked what the key holds.
 * So an event that is lost, repeated, late or false changes only how soon a source is found.
 */
import { UsageError } from "#contract";
import { EventRouter, type RouterOptions } from "./router.ts";
import type { WebhookOptions } from "./webhook.ts";

export interface EventOptions {
  readonly webhook?: WebhookOptions | undefined;
  /** The URL of a queue. */
  readonly sqs?: string | undefined;
}

/** Starts taking events, if any are asked for. Resolves to a function to await once the signal has been aborted. */
export async function takeEvents(options: EventOptions & RouterOptions): Promise<() => Promise<void>> {
  const { webhook, sqs, datasets } = options;
  const closers: (() => Promise<void>)[] = [];
  async function close(): Promise<void> {
    await Promise.all(closers.map((closeOne) => closeOne()));
  }
  if (webhook === undefined && sqs === undefined) return close;
  if (datasets.every(({ input }) => input.kind === "folder")) {
    throw new UsageError("Events come from buckets, and every input is a folder. Use --every alone.");
  }

  const router = new EventRouter(options);
  try {
    if (webhook) closers.push(await (await import("./webhook.ts")).serveWebhook(webhook, router, options));
    if (sqs !== undefined) closers.push(await (await import("./sqs.ts")).readSqs(sqs, router, options));
  } catch (error) {
    await close();
    throw error;
  }
  return close;
}
