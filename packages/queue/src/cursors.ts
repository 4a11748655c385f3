import type { Redis } from "ioredis";

/**
 * The last key that each dataset's unfinished pass has dealt with. A cursor only says where the next pass starts, and
 * that pass still wraps round to every key. So a cursor that is lost, old or wrong loses nothing.
 */
export class Cursors {
  readonly #redis: Redis;
  readonly #key: string;
  readonly #call: <T>(reply: Promise<T>) => Promise<T>;

  constructor(redis: Redis, key: string, call: <T>(reply: Promise<T>) => Promise<T>) {
    this.#redis = redis;
    this.#key = key;
    this.#call = call;
  }

  async read(dataset: string): Promise<string | undefined> {
    return (await this.#call(this.#redis.hget(this.#key, dataset))) ?? undefined;
  }

  /** Without a key, the next pass starts at the first one. */
  async write(dataset: string, key: string | undefined): Promise<void> {
    const redis = this.#redis;
    await this.#call(key === undefined ? redis.hdel(this.#key, dataset) : redis.hset(this.#key, dataset, key));
  }
}
