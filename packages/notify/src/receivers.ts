/** What can be asked about a config's receivers without sending them news. */
import type { Receiver } from "#contract";
import type { Dataset } from "#dataset";
import type { Ledger } from "#ledger";
import type { Abortable } from "#store";
import type { DatasetStats } from "#telemetry";
import { createNotification } from "./notification.ts";
import { Outbox, type Topic } from "./outbox.ts";
import { type PostFailure, post } from "./post.ts";

/** An outbox remembers what it has read, which halves the requests of a process that keeps asking. */
const outboxes = new WeakMap<Ledger, readonly (readonly [receiver: string, outbox: Outbox<unknown>])[]>();

export function receiversOf({ settings }: Dataset, topic: Topic): Receiver[] {
  if (topic === "health") return settings.notify.filter(({ on }) => on.some((type) => type !== "published"));
  return settings.notify.filter(({ on }) => settings.publish && on.includes("published"));
}

/** One entry for each receiver that has notifications waiting. It needs no secret. */
export async function readUndelivered(dataset: Dataset, options: Abortable): Promise<DatasetStats["undelivered"]> {
  const { ledger } = dataset;
  const open = (topic: Topic): [string, Outbox<unknown>][] =>
    receiversOf(dataset, topic).map(({ name }) => [name, new Outbox(ledger, topic, name)]);
  if (!outboxes.has(ledger)) outboxes.set(ledger, [...open("health"), ...open("published")]);
  const found = await Promise.all(
    outboxes.get(ledger)!.map(async ([receiver, outbox]) => {
      const { pending = [], failure } = (await outbox.read(options)) ?? {};
      return pending[0] ? [{ receiver, count: pending.length, since: pending[0].time, failure: failure ?? null }] : [];
    }),
  );
  const oldestFirst = found.flat().sort((a, b) => Date.parse(a.since) - Date.parse(b.since));
  return Array.from(Map.groupBy(oldestFirst, ({ receiver }) => receiver).values(), ([older, newer]) => ({
    ...older!,
    count: older!.count + (newer?.count ?? 0),
  }));
}

/** Resolves to undefined if the receiver accepted it. Nothing is stored. */
export function sendTest(receiver: Receiver, options: Abortable): Promise<PostFailure | undefined> {
  const notification = createNotification(null, { type: "test", data: { receiver: receiver.name } });
  return post(receiver.resolve(), notification, options);
}
