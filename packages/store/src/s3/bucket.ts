import { setTimeout } from "node:timers/promises";
import { isTransient, StoreError } from "../error.ts";
import type { S3Connection } from "./connection.ts";
import { s3Error, type S3Operation, timeoutError } from "./errors.ts";

type Signal = AbortSignal | undefined;
type Check = (signal: AbortSignal) => Promise<void>;
/** An SDK command, typed by its output alone. The SDK's own type has five parameters, so `sendOnce` casts to it. */
export type S3Command<Output> = { resolveMiddleware(...args: never[]): (args: never) => Promise<{ output: Output }> };

/** The timeouts and retries of each request. Longer outages are left to the queue's retries. */
export interface RetryPolicy {
  /** How many times in a row a request may fail. */
  attempts: number;
  /** The delay after the first failure. Each later delay is three times as long. */
  backoffMs: number;
  connectMs: number;
  /** How long a request or its response body may go without sending or receiving a byte. */
  idleMs: number;
  /** The deadline for a whole start-up check. */
  startUpMs: number;
}

export const DEFAULT_RETRY_POLICY: RetryPolicy = {
  attempts: 4,
  backoffMs: 100,
  connectMs: 5_000,
  idleMs: 30_000,
  startUpMs: 8_000,
};

/** A prefix of a bucket. Every request goes through this class, which retries it and converts its errors. */
export class Bucket {
  readonly name: string;
  /** The prefix is either empty or ends in `/`. */
  readonly prefix: string;
  /** Tells the bucket from one of the same name on another server. */
  readonly id: string;
  readonly retryPolicy: RetryPolicy;
  readonly #connection: S3Connection;

  constructor(name: string, prefix: string, connection: S3Connection, retryPolicy: RetryPolicy) {
    this.name = name;
    this.prefix = prefix && `${prefix}/`;
    this.id = `${name} on ${connection.service}`;
    this.retryPolicy = retryPolicy;
    this.#connection = connection;
  }

  url(key: string): string {
    return `s3://${this.name}/${this.prefix}${key}`;
  }

  operation(action: S3Operation["action"], key: string): S3Operation {
    return { action, url: this.url(key) };
  }

  address(key: string): { Bucket: string; Key: string } {
    // An empty key would address the bucket itself.
    if (key === "" || !key.isWellFormed()) {
      throw new StoreError("permanent", `${JSON.stringify(key)} cannot name an object in ${this.url("")}.`);
    }
    return { Bucket: this.name, Key: this.prefix + key };
  }

  /** Sends an idempotent request, and retries it after transient errors. */
  send<T>(operation: S3Operation, signal: Signal, command: S3Command<T>): Promise<T> {
    return this.withRetries(signal, () => this.sendOnce(operation, signal, command));
  }

  async sendOnce<T>(operation: S3Operation, signal: Signal, command: S3Command<T>): Promise<T> {
    try {
      signal?.throwIfAborted();
      return (await this.#connection.send(this.name, command as never, signal)) as T;
    } catch (error) {
      signal?.throwIfAborted();
      throw this.toStoreError(error, operation);
    }
  }

  toStoreError(error: unknown, operation: S3Operation): StoreError {
    return s3Error(error, operation, this.#connection.service);
  }

  async withRetries<T>(signal: Signal, attempt: (isRetry: boolean) => Promise<T>): Promise<T> {
    for (let failures = 0; ; ) {
      try {
        return await attempt(failures > 0);
      } catch (error) {
        await this.backOff(error, ++failures, signal);
      }
    }
  }

  /** Waits before the next attempt. Rethrows `error` if it is not transient or the attempts are used up. */
  async backOff(error: unknown, failures: number, signal: Signal): Promise<void> {
    signal?.throwIfAborted();
    const { attempts, backoffMs } = this.retryPolicy;
    if (!isTransient(error) || failures >= attempts) throw error;
    const delayMs = backoffMs * 3 ** (failures - 1) * (0.5 + Math.random() / 2);
    await setTimeout(delayMs, undefined, { signal }).catch(() => signal?.throwIfAborted());
  }

  /** Runs a check under one deadline for all its requests and credential lookups, because a person is waiting. */
  async checkAtStartUp(operation: S3Operation, signal: Signal, check: Check): Promise<void> {
    const finished = new AbortController();
    const deadline = setTimeout(this.retryPolicy.startUpMs, undefined, { signal: finished.signal }).then(() => {
      throw timeoutError(operation, this.#connection.service);
    });
    try {
      await Promise.race([deadline, check(AbortSignal.any(signal ? [signal, finished.signal] : [finished.signal]))]);
    } catch (error) {
      if (error instanceof StoreError) error.atStartUp = true;
      throw error;
    } finally {
      finished.abort();
    }
  }
}
