/**
 * Lends the threads that no file needs to the large files in progress, one segment at a time. So a file that arrives
 * waits for a thread no longer than one segment takes.
 *
 * The main thread only passes each offer on. A segment's text and rows stay in shared memory, and its result goes back
 * on a channel of its own. If that channel closes first, the offer was declined or its thread has died.
 */
import { MessageChannel, type MessagePort } from "node:worker_threads";
import type { Segment, SegmentedFile, SegmentResult, SpareThreads } from "#convert";

export interface Offer {
  readonly file: SegmentedFile;
  readonly segment: Segment;
  readonly reply: MessagePort;
}

/** A conversion thread's end of the arrangement. */
export interface LenderLink {
  readonly port: MessagePort;
  /** In shared memory: how many spare threads each file may use. */
  readonly share: Int32Array;
}

export function spareThreadsOf({ port, share }: LenderLink): SpareThreads {
  return {
    get count() {
      return Atomics.load(share, 0);
    },
    convert(file, segment) {
      const { port1: replies, port2: reply } = new MessageChannel();
      port.postMessage({ file, segment, reply } satisfies Offer, [reply]);
      return new Promise((resolve) => {
        replies.once("message", (result: SegmentResult | null) => resolve(result));
        replies.once("close", () => resolve(undefined));
      });
    },
  };
}

/** The main thread's end. */
export class ThreadLender {
  readonly #size: number;
  readonly #run: (offer: Offer, signal: AbortSignal) => Promise<unknown>;
  readonly #share = new Int32Array(new SharedArrayBuffer(4));
  readonly #waiting: { readonly offer: Offer; readonly signal: AbortSignal }[] = [];
  #files = 0;
  #lent = 0;

  constructor(size: number, run: (offer: Offer, signal: AbortSignal) => Promise<unknown>) {
    this.#size = size;
    this.#run = run;
  }

  /** Counts a file that starts or stops needing a thread of its own. */
  countFiles(change: 1 | -1): void {
    this.#files += change;
    const spare = Math.max(0, this.#size - this.#files);
    Atomics.store(this.#share, 0, Math.ceil(spare / Math.max(1, this.#files)));
    this.#lend();
  }

  /** Takes the offers of one file until the signal aborts, which also kills any thread that is still working for it. */
  link(signal: AbortSignal): LenderLink {
    const { port1: offers, port2: port } = new MessageChannel();
    offers.on("message", (offer: Offer) => {
      this.#waiting.push({ offer, signal });
      this.#lend();
    });
    signal.addEventListener("abort", () => offers.close());
    return { port, share: this.#share };
  }

  #lend(): void {
    const spare = this.#size - this.#files;
    // An offer that waited while files hold every thread would stall its own file.
    if (spare <= 0) for (const { offer } of this.#waiting.splice(0)) offer.reply.close();
    while (this.#waiting.length > 0 && this.#lent < spare) {
      const { offer, signal } = this.#waiting.shift()!;
      this.#lent++;
      void this.#run(offer, signal)
        .catch(() => offer.reply.close())
        .finally(() => {
          this.#lent--;
          this.#lend();
        });
    }
  }
}
