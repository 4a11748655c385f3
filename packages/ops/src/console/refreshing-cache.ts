/** A listing that takes no longer than this is simply repeated for each request. */
const QUICK_MS = 750;
/** After a slower listing, the next waits this many times its duration, so that open pages cannot keep the store busy. */
const IDLE_FACTOR = 5;

export interface Cached<T> {
  readonly value: T;
  /** When the listing began, in milliseconds since 1970. It reflects everything that happened before then. */
  readonly asOf: number;
}

/** A stale-while-revalidate cache of one listing. A small store is always seen as it is, and a large one with no wait. */
export class RefreshingCache<T> {
  readonly #list: () => Promise<T>;
  #last: (Cached<T> & { readonly ms: number }) | undefined;
  #running: Promise<Cached<T>> | undefined;
  #invalidatedAt = 0;

  constructor(list: () => Promise<T>) {
    this.#list = list;
  }

  /** With `fresh`, it waits for a listing that begins no earlier than this call. */
  async get(fresh = false): Promise<Cached<T>> {
    const last = this.#last;
    if (fresh || !last || last.ms <= QUICK_MS) return this.#notOlderThan(fresh ? Date.now() : this.#invalidatedAt);
    const isDue = last.asOf < this.#invalidatedAt || Date.now() > last.asOf + (1 + IDLE_FACTOR) * last.ms;
    if (isDue) this.prefetch();
    return last;
  }

  get hasValue(): boolean {
    return this.#last !== undefined;
  }

  /** Starts a listing unless one is running. A failure drops the cached value, so the next caller waits and gets its error. */
  prefetch(): void {
    this.#refresh().catch(() => {});
  }

  invalidate(): void {
    this.#invalidatedAt = Date.now();
  }

  async #notOlderThan(time: number): Promise<Cached<T>> {
    const listing = await this.#refresh();
    return listing.asOf < time ? this.#refresh() : listing;
  }

  #refresh(): Promise<Cached<T>> {
    return (this.#running ??= this.#load().finally(() => {
      this.#running = undefined;
    }));
  }

  async #load(): Promise<Cached<T>> {
    const asOf = Date.now();
    try {
      const value = await this.#list();
      this.#last = { value, asOf, ms: Date.now() - asOf };
      return this.#last;
    } catch (error) {
      this.#last = undefined;
      throw error;
    }
  }
}
