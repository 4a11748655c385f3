/** Says why a server cannot hold the queue, and what to do about it. Each reason follows the words "Redis at ADDRESS". */
import { ReplyError } from "ioredis";
import type { QueueConfig } from "#contract";

/** BullMQ starts on older versions, with a warning, but does not support them. */
const OLDEST_VERSION = "6.2";

const IS_SENTINEL =
  "is a Sentinel, which holds no data. List the Sentinels in queue.sentinels or REDIS_SENTINELS, " +
  "and give the primary's name as the host of queue.url or REDIS_URL.";

/** The braces are a hash tag, which keeps every key of the queues on one shard. */
export function keyPrefix({ name }: QueueConfig): string {
  return `{${name.replaceAll(/[{}]/g, "")}}`;
}

export function infoField(info: string, name: string): string | undefined {
  return new RegExp(`^${name}:(\\S+)`, "m").exec(info)?.[1];
}

/** Judges the reply to `INFO`. No process starts on such a server. */
export function whyUnfit(info: string): string | undefined {
  // The second name is Valkey's.
  if (infoField(info, "(?:redis|server)_mode") === "sentinel") return IS_SENTINEL;
  if (infoField(info, "role") === "slave") return "is a replica, which takes no jobs. Give the primary's address.";
  // An evicted list would strand its jobs, whose ids would then block the producer from adding them again.
  const policy = infoField(info, "maxmemory_policy") ?? "noeviction";
  if (policy !== "noeviction") return `may evict jobs: its maxmemory-policy is ${policy}. Set it to noeviction.`;
  return undefined;
}

/** Judges the reply to `INFO`. A process does start on such a server, but `doctor` reports it. */
export function whyUnhealthy(info: string): string | undefined {
  const version = infoField(info, "redis_version") ?? OLDEST_VERSION;
  if (version.localeCompare(OLDEST_VERSION, "en", { numeric: true }) < 0) {
    return `is version ${version}, which is too old. Upgrade it to ${OLDEST_VERSION} or later.`;
  }
  const maxBytes = Number(infoField(info, "maxmemory")) || Infinity;
  if (Number(infoField(info, "used_memory") ?? 0) < maxBytes) return undefined;
  return "is full, so no job can be added or taken. Raise its maxmemory.";
}

/** Explains an error of a connection or of its first commands. Undefined if the server gave no answer at all. */
export function whyRefused(error: NodeJS.ErrnoException, settings: QueueConfig): string | undefined {
  if (/CERT|SIGNATURE/.test(error.code ?? "")) {
    return (
      `has a certificate that is not trusted (${error.code}). ` +
      "Check the host's name, and name a private authority's file in NODE_EXTRA_CA_CERTS."
    );
  }
  const isReply: boolean = error instanceof ReplyError;
  if (!isReply) return undefined;
  // Only the start of a reply is shown, since the rest can quote the command and its password.
  const reply = error.message.split(/[,:]/)[0]!;
  if (/^(NOAUTH|WRONGPASS)/.test(reply)) {
    return "refused the login. Give its password in its URL, as redis://:PASSWORD@host.";
  }
  if (reply.startsWith("NOPERM")) {
    return `denies this user something that the queue needs (${reply}). Give the user this ACL: ${aclFor(settings)}`;
  }
  if (/^(CLUSTERDOWN|MOVED)/.test(reply)) {
    return (
      `is a cluster node that does not serve the queue's hash slot (${reply.split(" ")[0]}). ` +
      "Headrace follows no redirections, so use a Redis without cluster mode, or a proxy."
    );
  }
  if (/unknown command .select/i.test(reply)) return IS_SENTINEL;
  if (/unknown command .eval/i.test(reply)) {
    return "runs no Lua scripts, which the queue needs. Enable EVAL and EVALSHA.";
  }
  return `refused a command (${reply}).`;
}

function aclFor(settings: QueueConfig): string {
  return `~${keyPrefix(settings)}:* +@read +@write +@scripting +@connection +@transaction -@dangerous +info +select +time`;
}
