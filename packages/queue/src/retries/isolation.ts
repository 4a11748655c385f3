/** A readers-writer lock for jobs: they run side by side, but a job that must run alone waits for all the others. */
export class Isolation {
  readonly #jobs = new Set<{ alone: boolean; done: Promise<void> }>();

  /** Whether a job is running alone, or waiting to. */
  get isExclusive(): boolean {
    return this.#jobs.values().some((entry) => entry.alone);
  }

  async run<T>(alone: boolean, work: () => Promise<T>): Promise<T> {
    const before = [...this.#jobs].filter((other) => alone || other.alone);
    const { promise: done, resolve: markDone } = Promise.withResolvers<void>();
    const entry = { alone, done };
    this.#jobs.add(entry);
    try {
      await Promise.all(before.map((other) => other.done));
      return await work();
    } finally {
      this.#jobs.delete(entry);
      markDone();
    }
  }
}
