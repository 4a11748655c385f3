/**
 * Keeps a connection on the primary. After a failover the old primary stays up as a replica, and keeps its connections.
 * Its address may also lead to it for a while, until DNS or a proxy catches up. So a connection is dropped as soon as
 * its server turns out to be a replica, and does not become ready again until it reaches a primary.
 */
import type { Redis, RedisOptions } from "ioredis";
import { StandaloneConnector } from "ioredis/built/connectors/index.js";
import { infoField } from "./server-checks.ts";

const ROLE_CHECK_MS = 5000;

/** How long each Sentinel has to name the primary, before the next one is asked. */
export const SENTINEL_TIMEOUT_MS = 2000;

/** Before Redis 7, a script's error has the code in its middle: `ERR Error running script … -READONLY You can't …`. */
const REPLICA_ERROR = /(?:^|\s-)(?:READONLY|MASTERDOWN|UNBLOCKED) /;

/** With 2, ioredis reconnects and sends the command again. That is safe, since a replica has written nothing. */
export const reconnectOnError: RedisOptions["reconnectOnError"] = (error) => REPLICA_ERROR.test(error.message) && 2;

/** For one address. A replica is accepted until `hasStarted`, so that the start-up checks can name it. */
export function addressOptions(url: string, hasStarted: () => boolean): RedisOptions {
  const { protocol, hostname } = new URL(url);
  return {
    Connector: class extends StandaloneConnector {
      constructor(options: unknown) {
        super(options as RedisOptions);
      }

      override check(info: { role?: string }): boolean {
        return info.role !== "slave" || !hasStarted();
      }
    },
    // Managed services choose their certificate by the server's name, which Node sends only when it is told to.
    ...(protocol === "rediss:" && /[a-z]$/i.test(hostname) && { tls: { servername: hostname } }),
  };
}

/** The host of `url` is the primary's name. The Sentinels share a login and a scheme, and ioredis refuses replicas. */
export function sentinelOptions(url: string, sentinelUrls: readonly string[]): RedisOptions {
  const primary = new URL(url);
  const sentinels = sentinelUrls.map((text) => new URL(text));
  const { protocol, username, password } = sentinels[0]!;
  return {
    name: primary.hostname,
    enableTLSForSentinelMode: primary.protocol === "rediss:",
    sentinels: sentinels.map(({ hostname, port }) => ({ host: hostname.replace(/^\[|\]$/g, ""), port: Number(port) })),
    sentinelUsername: decodeURIComponent(username),
    sentinelPassword: decodeURIComponent(password),
    ...(protocol === "rediss:" && { sentinelTLS: {} }),
    sentinelCommandTimeout: SENTINEL_TIMEOUT_MS,
    sentinelReconnectStrategy: () => SENTINEL_TIMEOUT_MS,
    // The old primary goes on taking writes, which are then lost, for seconds after the Sentinels announce a new one.
    failoverDetector: true,
    // Sentinels remember peers that have gone, whose addresses may belong to other pods by now.
    updateSentinels: false,
  };
}

/**
 * If `SELECT` is refused while reconnecting, ioredis carries on in database 0, where a worker would be ready and see no
 * jobs. So this reconnects until the database is granted.
 */
export function keepDatabase(redis: Redis): void {
  redis.on("error", (error: Error & { command?: { name: string } }) => {
    if (error.command?.name === "select") redis.disconnect(true);
  });
}

/** A process that is idle or only reads, as the monitor does, gets no error from a replica. So it has to ask. */
export function watchRole(redis: Redis): void {
  async function checkRole(): Promise<void> {
    if (redis.status !== "ready") return;
    const role = infoField(await redis.info("replication"), "role");
    if (role === "slave" && redis.status === "ready") redis.disconnect(true);
  }
  const timer = setInterval(() => void checkRole().catch(() => {}), ROLE_CHECK_MS).unref();
  redis.once("end", () => clearInterval(timer));
}
