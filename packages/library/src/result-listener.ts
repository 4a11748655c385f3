import { once } from "node:events";
import type { RunOptions } from "./api/headrace.ts";
import type { FileResult } from "./api/results.ts";

/** Calls the user's `onResult`, which may be async. Whatever it throws or rejects with stops the call. */
export class ResultListener {
  readonly #onResult: RunOptions["onResult"];
  readonly #stop: AbortController;
  readonly #pending = new Set<Promise<unknown>>();

  constructor(onResult: RunOptions["onResult"], stop: AbortController) {
    this.#onResult = onResult;
    this.#stop = stop;
  }

  tell(result: FileResult): void {
    const onResult = this.#onResult;
    if (!onResult || this.#stop.signal.aborted) return;
    const telling = new Promise((resolve) => resolve(onResult(result)))
      .catch((error: unknown) => this.#stop.abort(error))
      .finally(() => this.#pending.delete(telling));
    this.#pending.add(telling);
  }

  /** A stopped call waits no longer, because a callback may itself be waiting for `close`. */
  async finish(): Promise<void> {
    const { signal } = this.#stop;
    if (!signal.aborted) await Promise.race([Promise.all(this.#pending), once(signal, "abort")]);
  }
}
