import { EventEmitter, once } from "node:events";
import { onTestFinished } from "vitest";
import { Backlog, Queues, work } from "#queue";
import { freshQueueName, redisUrl } from "../../../test/support/servers.js";

export function settingsFor(overrides) {
  const timing = { attempts: 3, backoffMs: 5, lockMs: 30_000 };
  return { declared: true, url: redisUrl, name: freshQueueName(), ...timing, ...overrides };
}

export async function openQueues(settings, emit = () => {}) {
  const queues = await Queues.open(settings, emit, { waitOutOutages: true });
  onTestFinished(() => queues.close());
  return queues;
}

export function jobData(id, dataset = "tickets") {
  return { job: { id, dataset, version: 1, revision: 0, source: { key: id } }, url: `/in/${id}` };
}

export async function enqueue(queues, ids, dataset) {
  const writer = (await Backlog.read(queues)).writer();
  for (const id of ids) await writer.add(jobData(id, dataset));
  await writer.flush();
}

export const LOADED = { status: "loaded" };

export function failure(kind) {
  return { status: "failed", error: { kind, code: `${kind}_code`, message: `${kind} message` } };
}

/** What a handler does while it converts a file that never ends. */
export async function untilAborted(signal) {
  if (!signal.aborted) await once(signal, "abort");
  throw signal.reason;
}

/** A worker in this process, on a connection of its own. `seen(name)` resolves once it has emitted such an event. */
export async function startWorker(settings, handle, options) {
  const events = [];
  const news = new EventEmitter();
  const emit = (event) => {
    events.push(event);
    news.emit(event.event);
  };
  const stopper = new AbortController();
  const queues = await openQueues(settings, emit);
  const done = work(queues, { handle, concurrency: 4, graceMs: 1, emit, signal: stopper.signal, ...options });
  const stop = () => {
    stopper.abort();
    return done;
  };
  onTestFinished(stop);
  return {
    queues,
    events,
    done,
    stop,
    seen: async (name) => events.some(({ event }) => event === name) || once(news, name),
  };
}

export async function drain(settings, handle, options) {
  const worker = await startWorker(settings, handle, { untilEmpty: true, ...options });
  await worker.done;
  return worker.events;
}
