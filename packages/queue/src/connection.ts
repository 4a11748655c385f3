import { Redis, type RedisOptions } from "ioredis";
import { checkRedisUrl, checkSentinelUrls, type QueueConfig, UsageError } from "#contract";
import type { Abortable } from "#store";
import type { Emit } from "#telemetry";
import {
  addressOptions,
  keepDatabase,
  reconnectOnError,
  SENTINEL_TIMEOUT_MS,
  sentinelOptions,
  watchRole,
} from "./failover.ts";
import { keyPrefix, whyRefused, whyUnfit, whyUnhealthy } from "./server-checks.ts";
import { untilAborted } from "./until-aborted.ts";

const START_UP_MS = 5000;
const NO_SENTINEL = "All sentinels are unreachable";

/** Nothing answered at the address, as opposed to a Redis that answered and refused. */
export class RedisUnreachable extends UsageError {}

/** The server and database of a URL, without its user, password or query. */
export function addressOf(url: string): string {
  const { protocol, host, pathname } = new URL(url);
  return `${protocol}//${host}${pathname === "/" ? "" : pathname}`;
}

/** True for an error of the connection itself, which reports its own outages. ioredis gives these no class. */
export function isOutage(error: Error): boolean {
  return "syscall" in error || ["Socket timeout", NO_SENTINEL].some((start) => error.message.startsWith(start));
}

/**
 * Connects within seconds or throws the reason, where BullMQ alone would wait for ever. Once connected, it reconnects by
 * itself after any outage or failover.
 */
export async function connect(
  settings: QueueConfig,
  options: RedisOptions,
  emit: Emit,
  { signal }: Abortable = {},
): Promise<Redis> {
  const { url, sentinels } = settings;
  // The config's own keys are checked with it. These variables may be meant for another program, so they are checked
  // only when they are used.
  checkRedisUrl(url, "REDIS_URL");
  if (sentinels) checkSentinelUrls(sentinels, "REDIS_SENTINELS");

  let hasStarted = false;
  const redis = new Redis(url, {
    lazyConnect: true,
    maxRetriesPerRequest: null,
    // Drops a connection whose peer has silently gone. BullMQ never blocks for more than ten seconds.
    socketTimeout: 30_000,
    // After `disconnect`, a peer that does not answer keeps the process alive for this long.
    disconnectTimeout: 100,
    retryStrategy: (times) => Math.min(times * 100, 2000),
    reconnectOnError,
    ...(sentinels ? sentinelOptions(url, sentinels) : addressOptions(url, () => hasStarted)),
    ...options,
  });
  try {
    checkAutoscaler(settings, redis.options.db ?? 0);
    const starting = startUp(redis, START_UP_MS + (sentinels?.length ?? 0) * SENTINEL_TIMEOUT_MS, async () => {
      refuseIf(whyUnfit(await redis.info()), url);
      // This fails for a user who may not run scripts, and on a cluster node that does not have the queue's keys.
      await redis.eval("return 1", 1, probeKey(settings));
    });
    await untilAborted(starting, { signal });
  } catch (error) {
    redis.disconnect();
    signal?.throwIfAborted();
    const { message } = error as Error;
    if (sentinels && message.startsWith(NO_SENTINEL)) await checkSentinels(settings, sentinels);
    throw explain(error as Error, url, settings);
  }
  hasStarted = true;
  keepDatabase(redis);
  watchRole(redis);
  reportOutages(redis, addressOf(url), emit);
  return redis;
}

/** Runs the start-up checks, and those that would otherwise fail later. It writes no key. Resolves to the address. */
export async function checkRedis(settings: QueueConfig): Promise<string> {
  const redis = await connect(settings, { commandTimeout: START_UP_MS }, () => {});
  try {
    refuseIf(whyUnhealthy(await redis.info()), settings.url);
    // The key does not exist, so these change nothing. They need the rights to write, and to wait for a job.
    await Promise.all([redis.del(probeKey(settings)), redis.bzpopmin(probeKey(settings), 0.01)]);
  } catch (error) {
    throw explain(error as Error, settings.url, settings);
  } finally {
    redis.disconnect();
  }
  return addressOf(settings.url);
}

function probeKey(settings: QueueConfig): string {
  return `${keyPrefix(settings)}:probe`;
}

/** An autoscaler that counts another queue's jobs sees none, and would keep the workers at zero with no error. */
function checkAutoscaler(settings: QueueConfig, database: number): void {
  const { autoscaler, name } = settings;
  const keys = `${keyPrefix(settings)}:${name}:`;
  if (!autoscaler || (autoscaler.database === database && autoscaler.key.startsWith(keys))) return;
  throw new UsageError(
    `The autoscaler watches ${autoscaler.key} in database ${autoscaler.database}, but the jobs are under ${keys} in ` +
      `database ${database}, so it would start no worker. Change its triggers' listName and databaseIndex.`,
  );
}

/** Connects and runs `check`. Rejects at the connection's first error, or at the deadline. */
async function startUp(redis: Redis, deadlineMs: number, check: () => Promise<void>): Promise<void> {
  const failure = Promise.withResolvers<never>();
  const deadline = setTimeout(() => failure.reject(new Error(`no answer in ${deadlineMs / 1000} s`)), deadlineMs);
  redis.on("error", failure.reject);
  await Promise.race([failure.promise, redis.connect().then(check)]).finally(() => clearTimeout(deadline));
}

/** ioredis does not say why no Sentinel named the primary. This asks each again, and throws the most telling reason. */
async function checkSentinels(settings: QueueConfig, urls: readonly string[]): Promise<void> {
  const { hostname: name } = new URL(settings.url);
  async function ask(url: string): Promise<void> {
    const sentinel = new Redis(url, { lazyConnect: true, enableReadyCheck: false });
    try {
      await startUp(sentinel, SENTINEL_TIMEOUT_MS, async () => {
        if (await sentinel.call("sentinel", "get-master-addr-by-name", name)) return;
        refuseIf(`knows no primary named ${name}. Give its name as the host of queue.url or REDIS_URL.`, url);
      });
    } catch (error) {
      throw explain(error as Error, url, settings);
    } finally {
      sentinel.disconnect();
    }
  }
  await Promise.any(urls.map(ask)).catch(({ errors }: AggregateError) => {
    throw errors.find((error) => !(error instanceof RedisUnreachable)) ?? errors[0];
  });
}

function refuseIf(reason: string | undefined, url: string): void {
  if (reason) throw new UsageError(`Redis at ${addressOf(url)} ${reason}`);
}

function explain(error: NodeJS.ErrnoException, url: string, settings: QueueConfig): UsageError {
  if (error instanceof UsageError) return error;
  const reason = whyRefused(error, settings);
  if (reason) return new UsageError(`Redis at ${addressOf(url)} ${reason}`);
  const setting = url === settings.url ? "queue.url or REDIS_URL" : "queue.sentinels or REDIS_SENTINELS";
  return new RedisUnreachable(
    `Cannot reach Redis at ${addressOf(url)} (${error.code ?? error.message}). ` +
      `Start it, or set ${setting} (rediss:// for TLS).`,
  );
}

/** Emits one event for each outage, however many attempts it takes to reconnect. */
function reportOutages(redis: Redis, address: string, emit: Emit): void {
  redis.once("reconnecting", () => {
    emit({ event: "redis_lost", redis: address });
    redis.once("ready", () => {
      emit({ event: "redis_restored", redis: address });
      reportOutages(redis, address, emit);
    });
  });
}
