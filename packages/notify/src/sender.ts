/** Fills one receiver's outbox for one dataset, and empties it in order. No sender waits for another. */
import { setTimeout as sleep } from "node:timers/promises";
import type { Endpoint, Receiver } from "#contract";
import type { Dataset } from "#dataset";
import { failureOf } from "#runner";
import type { Emit } from "#telemetry";
import { createNotification, type News, type Notification } from "./notification.ts";
import { Outbox, type OutboxState, type Topic } from "./outbox.ts";
import { MAX_RETRY_AFTER_MS, post, type PostFailure } from "./post.ts";

export interface SendOptions {
  readonly signal: AbortSignal;
  readonly emit: Emit;
  /**
   * A command sends before it ends. It waits this long for an answer, and starts no request after this long. Without it,
   * as in a process that keeps running, sending goes on in the background until the signal is aborted.
   */
  readonly waitMs?: number | undefined;
}

/** Compares what a receiver was last told with the present. Undefined if nothing has changed. */
export type FindNews<Told> = (told: Told | undefined) => Promise<News<Told> | undefined> | News<Told> | undefined;

/** A full outbox takes nothing more. Once there is room, one notification covers all that happened meanwhile. */
const MAX_PENDING: Readonly<Record<Topic, number>> = { health: 100, published: 1 };
/** Other senders keep away for this long. Most receivers answer sooner, and a sender that dies delays little. */
const CLAIM_MS = 3000;
const FIRST_RETRY_MS = 5000;
const MAX_RETRY_MS = 300_000;

export class Sender<Told> {
  readonly receiver: Receiver;
  readonly #dataset: string;
  readonly #topic: Topic;
  readonly #outbox: Outbox<Told>;
  readonly #options: SendOptions;
  /** The news that a full outbox had no room for. */
  #postponed: FindNews<Told> | undefined;
  #isDue = false;
  #isSending = false;

  constructor({ name, ledger }: Dataset, topic: Topic, receiver: Receiver, options: SendOptions) {
    this.receiver = receiver;
    this.#dataset = name;
    this.#topic = topic;
    this.#outbox = new Outbox(ledger, topic, receiver.name);
    this.#options = options;
  }

  /** Stores the news that the receiver has asked for, and discards what waits if it is outdated. False if that failed. */
  async record(findNews: FindNews<Told>, isOutdated?: (told: Told) => boolean): Promise<boolean> {
    let hasPending = false;
    const change = async (state?: OutboxState<Told>): Promise<OutboxState<Told> | undefined> => {
      const kept = !state || isOutdated?.(state.told) ? [] : state.pending.filter((each) => this.#isWanted(each));
      this.#postponed = kept.length >= MAX_PENDING[this.#topic] ? findNews : undefined;
      const news = this.#postponed ? undefined : await findNews(state?.told);
      const added = news?.contents.filter((each) => this.#isWanted(each)) ?? [];
      hasPending = kept.length + added.length > 0;
      if (!news) return state && kept.length < state.pending.length ? { told: state.told, pending: kept } : undefined;
      const pending = [...kept, ...added.map((content) => createNotification(this.#dataset, content))];
      return { ...(kept.length > 0 && state), told: news.told, pending };
    };
    const recording = this.#outbox.update(change, this.#options).then(() => {
      this.#isDue ||= hasPending;
      return true;
    });
    return (await this.#logFailure(recording)) ?? false;
  }

  /** Sends what `record` has found pending. It never rejects. */
  async send(): Promise<void> {
    const { waitMs } = this.#options;
    if (!this.#isDue || this.#isSending) return;
    this.#isSending = true;
    const sending = this.#logFailure(this.#sendAll(performance.now() + (waitMs ?? Infinity)));
    void sending.finally(() => (this.#isSending = false));
    if (waitMs !== undefined) await sending;
  }

  /** One attempt, for when the store has failed. True if the receiver accepted it. */
  async sendUnstored(notification: Notification): Promise<boolean> {
    const attempt = async (): Promise<boolean> => !(await this.#post(this.receiver.resolve(), notification));
    return this.#isWanted(notification) && ((await this.#logFailure(attempt())) ?? false);
  }

  async #sendAll(deadline: number): Promise<void> {
    const { signal } = this.#options;
    const endpoint = this.receiver.resolve();
    for (let failures = 0; performance.now() < deadline; ) {
      this.#isDue = false;
      const outcome = await this.#sendFirst(endpoint, deadline);
      if (outcome === "empty" && this.#postponed) await this.record(this.#postponed);
      if (outcome === "empty" && !this.#isDue) return;
      // A command has no time for a backoff, and leaves the retry to the next one.
      if (outcome === "failed" && deadline < Infinity) return;
      if (outcome === "sent") failures = 0;
      const backoff = outcome === "failed" ? Math.min(MAX_RETRY_MS, FIRST_RETRY_MS * 2 ** failures++) : 0;
      const waitMs = typeof outcome === "number" ? outcome : backoff * (1 - Math.random() / 4);
      if (performance.now() + waitMs > deadline) return;
      if (waitMs > 0) await sleep(waitMs, undefined, { signal });
    }
  }

  /** A number is how many milliseconds to wait before the next attempt. */
  async #sendFirst(endpoint: Endpoint, deadline: number): Promise<"empty" | "sent" | "failed" | number> {
    let found: OutboxState<Told> | undefined;
    let waitMs = 0;
    const isClaimed = await this.#outbox.update((state) => {
      found = state;
      waitMs = (state?.not_before ?? 0) - Date.now();
      // Only a wrong clock gives a longer wait.
      const mustWait = waitMs > 0 && waitMs <= MAX_RETRY_AFTER_MS;
      return state?.pending[0] && !mustWait ? { ...state, not_before: Date.now() + CLAIM_MS } : undefined;
    }, this.#options);
    const [first, ...later] = found?.pending ?? [];
    if (!first) return "empty";
    if (!isClaimed) return waitMs;

    let failure = await this.#post(endpoint, first);
    // A body that is refused twice must not hold up the rest for ever. Yet it is dropped only once the receiver accepts
    // a later one, since some answer 400 to everything while a secret is wrong.
    const mayTryLater = failure?.message === found!.failure?.message;
    const tried = [first];
    for (const next of mayTryLater ? later : []) {
      if (!failure?.isRefusal || performance.now() > deadline) break;
      tried.push(next);
      failure = await this.#post(endpoint, next);
    }
    const message = "It is dropped, since the receiver refuses it and has accepted a later one.";
    for (const dropped of failure ? [] : tried.slice(0, -1)) this.#logAttempt(dropped, { message });
    await this.#outbox.update((state) => {
      if (!state || state.pending[0]?.id !== first.id) return undefined;
      const untried = state.pending.filter(({ id }) => !tried.some((each) => each.id === id));
      if (!failure) return { told: state.told, pending: untried };
      const not_before = failure.retryAfterMs && Date.now() + failure.retryAfterMs;
      return { ...state, not_before, failure: { at: new Date(Date.now()).toISOString(), message: failure.message } };
    }, this.#options);
    return failure ? (failure.retryAfterMs ?? "failed") : "sent";
  }

  async #post(endpoint: Endpoint, notification: Notification): Promise<PostFailure | undefined> {
    const { signal, waitMs: timeoutMs } = this.#options;
    const failure = await post(endpoint, notification, { signal, timeoutMs });
    this.#logAttempt(notification, failure);
    return failure;
  }

  #isWanted({ type }: Pick<Notification, "type">): boolean {
    return this.receiver.on.some((wanted) => wanted === type);
  }

  #logAttempt({ id, type }: Notification, failure: PostFailure | undefined): void {
    const fields = { dataset: this.#dataset, receiver: this.receiver.name, id, type };
    if (failure) this.#options.emit({ event: "notification_failed", ...fields, message: failure.message });
    else this.#options.emit({ event: "notification_sent", ...fields });
  }

  /** Turns an error into a log event. What it interrupted is taken up again after the next `record`. */
  async #logFailure<T>(work: Promise<T>): Promise<T | undefined> {
    const { signal, emit } = this.#options;
    try {
      return await work;
    } catch (error) {
      const { message } = (error as Error).name === "UsageError" ? (error as Error) : failureOf(error);
      const fields = { dataset: this.#dataset, receiver: this.receiver.name, message };
      if (!signal.aborted) emit({ event: "notifications_delayed", ...fields });
      return undefined;
    }
  }
}
