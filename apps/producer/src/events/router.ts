import type { Dataset } from "#dataset";
import { relevanceFilter } from "#discover";
import type { Queues } from "#queue";
import type { Emit } from "#telemetry";
import { Bursts } from "./bursts.ts";
import type { BucketEvent } from "./messages.ts";

export interface RouterOptions {
  readonly datasets: readonly Dataset[];
  readonly queues: Queues;
  readonly produceBurst: (dataset: Dataset, keys: ReadonlySet<string>) => Promise<void>;
  readonly signal: AbortSignal;
  readonly emit: Emit;
}

interface Route {
  /** The input's URL, with a slash at its end. */
  readonly prefix: string;
  readonly isRelevant: (key: string) => boolean;
  readonly bursts: Bursts;
}

/** Hands each event to every dataset that it concerns. Each has its own bursts, so none waits for another's trouble. */
export class EventRouter {
  readonly #routes: readonly Route[];
  readonly #queues: Queues;
  readonly #emit: Emit;

  constructor({ datasets, queues, produceBurst, signal, emit }: RouterOptions) {
    this.#queues = queues;
    this.#emit = emit;
    this.#routes = datasets.map((dataset) => ({
      prefix: `${dataset.input.location}/`,
      isRelevant: relevanceFilter(dataset),
      bursts: new Bursts({
        produce: (keys) => produceBurst(dataset, keys),
        onError: ({ message }, willRetry) =>
          emit(
            willRetry
              ? { event: "events_error", message }
              : { event: "dataset_failed", dataset: dataset.name, message },
          ),
        signal,
      }),
    }));
  }

  /** False if the sender had better keep these events, and send them again later. */
  canAccept(events: readonly BucketEvent[]): boolean {
    const isConnected = this.#queues.redis.status === "ready";
    return events.flatMap((event) => this.#hintsOf(event)).every(({ bursts }) => isConnected && bursts.isAccepting);
  }

  /** Resolves to true once every job that the events need is in the queue, or to false if any was given up. */
  async accept(events: readonly BucketEvent[], from: "http" | "sqs"): Promise<boolean> {
    const produced = events.flatMap((event) => {
      const hints = this.#hintsOf(event);
      const outcome = event === "malformed" ? event : hints.length > 0 ? "accepted" : "ignored";
      this.#emit({ event: "event_received", from, outcome });
      return hints.map(({ bursts, key }) => bursts.add(key));
    });
    return (await Promise.all(produced)).every(Boolean);
  }

  #hintsOf(event: BucketEvent): { bursts: Bursts; key: string }[] {
    if (event === "malformed") return [];
    return this.#routes.flatMap(({ prefix, isRelevant, bursts }) => {
      const keys = event.filter((url) => url.startsWith(prefix)).map((url) => url.slice(prefix.length));
      return keys.filter(isRelevant).map((key) => ({ bursts, key }));
    });
  }
}
