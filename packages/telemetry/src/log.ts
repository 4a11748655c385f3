import { escapeControls } from "./escape-controls.ts";
import type { Emit, TelemetryEvent } from "./events.ts";

/** The levels, from the most verbose to the least. */
export const LOG_LEVELS = ["debug", "info", "warn", "error", "silent"] as const;
export type LogLevel = (typeof LOG_LEVELS)[number];

const LEVEL_BY_STATUS = {
  loaded: "info",
  duplicate: "info",
  valid: "debug",
  unchanged: "debug",
  ignored: "debug",
  waiting: "debug",
  unmatched: "debug",
  quarantined: "warn",
  failed: "error",
} as const;

const LEVEL_BY_OUTCOME = {
  accepted: "debug",
  ignored: "debug",
  postponed: "debug",
  malformed: "warn",
  refused: "warn",
} as const;

/** Returns an event's log level and headline. A headline has no variable text, so logs can be grouped by it. */
export function describeEvent(event: TelemetryEvent): [level: Exclude<LogLevel, "silent">, headline: string] {
  switch (event.event) {
    case "source_settled":
      return [LEVEL_BY_STATUS[event.status], event.status];
    case "job_retried":
      return ["warn", "will retry"];
    case "job_dead_lettered":
      return ["error", "dead-lettered"];
    case "job_isolated":
      return ["warn", "stalled before, so it runs alone"];
    case "job_handed_back":
      return ["info", "handed back to the queue"];
    case "job_lock_lost":
      return ["warn", "lost its lock, and is left to another worker"];
    case "dataset_produced":
      return ["info", "listed"];
    case "dataset_failed":
      return ["error", "dataset unavailable"];
    case "events_started":
      return ["info", "taking events"];
    case "event_received":
      return [LEVEL_BY_OUTCOME[event.outcome], `event ${event.outcome}`];
    case "events_produced":
      return [event.enqueued > 0 ? "info" : "debug", "looked up"];
    case "events_error":
      return ["error", "events are delayed"];
    case "index_not_updated":
      return ["warn", "could not update the index, so reading costs more"];
    case "drift_found":
      return ["warn", "drift"];
    case "publisher_started":
      return ["info", "publisher started"];
    case "publisher_stopping":
      return ["info", "publisher stopping"];
    case "dataset_published":
      return event.changed.length > 0 ? ["info", "published"] : ["debug", "nothing to publish"];
    case "publish_failed":
      return ["error", "could not publish, and will try again"];
    case "compaction_failed":
      return ["warn", "could not compact a table, which is right all the same"];
    case "cleanup_failed":
      return ["warn", "could not delete a table's old files, which prune will"];
    case "notification_sent":
      return ["info", "notified"];
    case "notification_failed":
      return ["warn", "a notification was not accepted, and will be sent again"];
    case "notifications_delayed":
      return ["error", "could not send notifications"];
    case "queue_full":
      return ["info", "the queue is full, waiting for workers"];
    case "queue_error":
      return ["error", "queue error"];
    case "redis_lost":
      return ["warn", "Redis is unreachable, reconnecting"];
    case "redis_restored":
      return ["info", "Redis is back"];
    case "console_started":
      return ["info", "console started"];
    case "console_change":
      return ["info", "changed from the console"];
    case "console_refused":
      return ["warn", "request refused"];
    case "console_failed":
      return ["error", "request failed"];
    case "worker_started":
      return ["info", "worker started"];
    case "worker_blocked":
      return ["warn", "Redis refuses to give this process jobs"];
    case "worker_unblocked":
      return ["info", "Redis gives this process jobs again"];
    case "worker_stopping":
      return ["info", "worker stopping"];
  }
}

/** Logs events as JSON lines on stderr. Writes are synchronous, so a worker that is killed loses no lines. */
export async function openLog(level: LogLevel): Promise<Emit> {
  const { default: pino } = await import("pino");
  const log = pino(
    {
      level,
      timestamp: pino.stdTimeFunctions.isoTime,
      formatters: { level: (label) => ({ level: label }) },
      hooks: { streamWrite: (line) => `${escapeControls(line.trimEnd())}\n` },
    },
    pino.destination({ fd: 2, sync: true }),
  );
  return (event) => {
    const [severity, headline] = describeEvent(event);
    log[severity](event, headline);
  };
}
