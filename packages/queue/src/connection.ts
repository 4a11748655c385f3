import { Redis, type RedisOptions, ReplyError } from "ioredis";
import { checkRedisUrl, UsageError } from "#contract";
import type { Emit } from "#telemetry";

const START_UP_MS = 5000;

/** Nothing answered at the address, as opposed to a Redis that answered and refused. */
export class RedisUnreachable extends UsageError {}

/** The server and database of a URL, without its user, password or query. */
export function addressOf(url: string): string {
  const { protocol, host, pathname } = new URL(url);
  return `${protocol}//${host}${pathname === "/" ? "" : pathname}`;
}

/**
 * Connects within seconds or throws the reason, where BullMQ alone would wait for ever. Once connected, it reconnects by
 * itself after any outage.
 */
export async function connect(url: string, options: RedisOptions, emit: Emit): Promise<Redis> {
  // `queue.url` is checked with the config. REDIS_URL may be meant for another program, so it is checked only when used.
  checkRedisUrl(url, "REDIS_URL");
  const address = addressOf(url);
  const { protocol, hostname } = new URL(url);
  const redis = new Redis(url, {
    lazyConnect: true,
    maxRetriesPerRequest: null,
    // Drops a connection whose peer has silently gone. BullMQ never blocks for more than ten seconds.
    socketTimeout: 30_000,
    retryStrategy: (times) => Math.min(times * 100, 2000),
    // After a failover the old primary stays up, as a replica.
    reconnectOnError: (error) => error.message.startsWith("READONLY") && 2,
    // Managed services choose their certificate by the server's name, which Node sends only when it is told to.
    ...(protocol === "rediss:" && /[a-z]$/i.test(hostname) && { tls: { servername: hostname } }),
    ...options,
  });

  const failure = Promise.withResolvers<never>();
  const deadline = setTimeout(() => failure.reject(new Error(`no answer in ${START_UP_MS / 1000} s`)), START_UP_MS);
  redis.on("error", failure.reject);
  let info: string;
  try {
    info = await Promise.race([failure.promise, redis.connect().then(() => redis.info())]);
  } catch (error) {
    redis.disconnect();
    throw connectionError(error as Error, address);
  } finally {
    clearTimeout(deadline);
  }

  const problem = whyUnfit(info);
  if (problem) {
    redis.disconnect();
    throw new UsageError(`Redis at ${address} ${problem}`);
  }
  reportOutages(redis, address, emit);
  return redis;
}

/** Runs the start-up checks without writing a key. Resolves to the server's address. */
export async function checkRedis(url: string): Promise<string> {
  const redis = await connect(url, { commandTimeout: START_UP_MS }, () => {});
  const info = await redis.info("memory").finally(() => redis.disconnect());
  const maxBytes = Number(infoField(info, "maxmemory")) || Infinity;
  if (Number(infoField(info, "used_memory") ?? 0) < maxBytes) return addressOf(url);
  throw new UsageError(`Redis at ${addressOf(url)} is full, so no job can be added or taken. Raise its maxmemory.`);
}

function whyUnfit(info: string): string | undefined {
  if (infoField(info, "role") === "slave") return "is a replica, which takes no jobs. Give the primary's address.";
  // An evicted list would strand its jobs, whose ids would then block the producer from adding them again.
  const policy = infoField(info, "maxmemory_policy") ?? "noeviction";
  if (policy !== "noeviction") return `may evict jobs: its maxmemory-policy is ${policy}. Set it to noeviction.`;
  return undefined;
}

function infoField(info: string, name: string): string | undefined {
  return new RegExp(`^${name}:(\\S+)`, "m").exec(info)?.[1];
}

function connectionError(error: NodeJS.ErrnoException, address: string): UsageError {
  if (/^(NOAUTH|WRONGPASS)/.test(error.message)) {
    return new UsageError(
      `Redis at ${address} refused the login. Give its password in queue.url or REDIS_URL, as redis://:PASSWORD@host.`,
    );
  }
  // Only the start of a reply is shown, since the rest can quote the command and its password.
  const isReply: boolean = error instanceof ReplyError;
  if (isReply) {
    return new UsageError(
      `Redis at ${address} refused the connection (${error.message.split(/[,:]/)[0]}). Check queue.url or REDIS_URL.`,
    );
  }
  if (/CERT|SIGNATURE/.test(error.code ?? "")) {
    return new UsageError(
      `The certificate of Redis at ${address} is not trusted (${error.code}). ` +
        "Check the host's name, and name a private authority's file in NODE_EXTRA_CA_CERTS.",
    );
  }
  return new RedisUnreachable(
    `Cannot reach Redis at ${address} (${error.code ?? error.message}). ` +
      "Start it, or set queue.url or REDIS_URL (rediss:// for TLS).",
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
