/**
 * Takes events from an SQS queue. A message is deleted only once every job that it needs is queued. Any other message
 * returns after its visibility timeout. One that cannot be understood is deleted, since it never will be.
 */
import { setTimeout as sleep } from "node:timers/promises";
import { DeleteMessageCommand, type Message, ReceiveMessageCommand, SQSClient } from "@aws-sdk/client-sqs";
import pLimit from "p-limit";
import { UsageError } from "#contract";
import { awsHttpOptions } from "#store";
import type { Emit } from "#telemetry";
import { parseMessage } from "./messages.ts";
import type { EventRouter } from "./router.ts";

const LONG_POLL_SECONDS = 20;
const START_UP_MS = 10_000;
const RETRY_DELAY_MS = 5000;
/** It goes on receiving while messages wait for their jobs, so that bursts can form, until it holds this many. */
const MAX_HELD_MESSAGES = 2000;
const CONCURRENT_DELETES = 16;

/** Resolves once the queue has answered. Its result, awaited after the signal is aborted, closes the client. */
export async function readSqs(
  QueueUrl: string,
  router: EventRouter,
  { signal, emit }: { readonly signal: AbortSignal; readonly emit: Emit },
): Promise<() => Promise<void>> {
  const client = clientFor(QueueUrl);
  const limit = pLimit(CONCURRENT_DELETES);
  /** By message id, the newest receipt handle. A message that is held for long is received again, with a new one. */
  const held = new Map<string, string>();
  let isFailing = false;

  function report(action: string, error: Error): void {
    if (!isFailing && !signal.aborted) emit({ event: "events_error", message: failure(action, QueueUrl, error) });
    isFailing = true;
  }

  async function take({ MessageId: id, ReceiptHandle, Body = "" }: Message): Promise<void> {
    const isRepeat = held.has(id!);
    held.set(id!, ReceiptHandle!);
    if (isRepeat) return;
    if (await router.accept(parseMessage(Body) ?? ["malformed"], "sqs")) {
      const remove = (): Promise<unknown> =>
        client.send(new DeleteMessageCommand({ QueueUrl, ReceiptHandle: held.get(id!) }), { abortSignal: signal });
      await limit(remove).catch((error: Error) => report("delete from", error));
    }
    held.delete(id!);
  }

  async function receive(WaitTimeSeconds: number, abortSignal: AbortSignal): Promise<void> {
    const command = new ReceiveMessageCommand({ QueueUrl, MaxNumberOfMessages: 10, WaitTimeSeconds });
    const { Messages = [] } = await client.send(command, { abortSignal });
    isFailing = false;
    for (const message of Messages) void take(message);
  }

  async function keepReceiving(): Promise<void> {
    const pause = (ms: number): Promise<void> => sleep(ms, undefined, { signal }).catch(() => {});
    while (!signal.aborted) {
      try {
        await (held.size < MAX_HELD_MESSAGES ? receive(LONG_POLL_SECONDS, signal) : pause(100));
      } catch (error) {
        report("read", error as Error);
        await pause(RETRY_DELAY_MS);
      }
    }
  }

  try {
    await receive(0, AbortSignal.any([signal, AbortSignal.timeout(START_UP_MS)]));
  } catch (error) {
    client.destroy();
    signal.throwIfAborted();
    throw new UsageError(failure("read", QueueUrl, error as Error));
  }
  emit({ event: "events_started", from: QueueUrl });
  const receiving = keepReceiving();
  return () => receiving.finally(() => client.destroy());
}

/** A queue may be in another region than the bucket, so its URL gives both the endpoint and the region. */
function clientFor(queueUrl: string): SQSClient {
  const url = URL.parse(queueUrl);
  if (!url || !/^https?:$/.test(url.protocol) || url.username || url.password) {
    throw new UsageError("--sqs needs a queue's URL, such as https://sqs.eu-west-1.amazonaws.com/111122223333/NAME.");
  }
  return new SQSClient({
    endpoint: process.env.AWS_ENDPOINT_URL_SQS || url.origin,
    useQueueUrlAsEndpoint: false,
    region: /(?:^|\.)sqs(?:-fips)?\.([a-z]+(?:-[a-z]+)+-\d+)\./.exec(url.hostname)?.[1],
    ...awsHttpOptions({ connectionTimeout: 5000, socketTimeout: (LONG_POLL_SECONDS + 10) * 1000 }),
  });
}

function failure(action: string, queueUrl: string, { name, code, message }: NodeJS.ErrnoException): string {
  const reason = name === "AbortError" ? "no answer" : (code ?? `${name}: ${message.split("\n", 1)[0]}`);
  return (
    `Cannot ${action} the SQS queue ${queueUrl} (${reason}). ` +
    "Check its URL, and that the credentials allow sqs:ReceiveMessage and sqs:DeleteMessage."
  );
}
