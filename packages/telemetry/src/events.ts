import type { Counts } from "#convert";

/**
 * The events that feed both the log and the metrics. Every field is logged, so an event may hold names, positions,
 * codes and numbers, but never a cell's value or a secret.
 */
export type TelemetryEvent =
  | ({ event: "source_settled"; bytes: number; ms: number } & SourceFields & OutcomeFields)
  | ({ event: "job_retried"; attempt: number; attempts: number } & JobFields & ErrorFields)
  | ({ event: "job_dead_lettered"; attempts: number } & JobFields & ErrorFields)
  | ({ event: "job_isolated"; stalls: number } & JobFields)
  | ({ event: "job_handed_back" | "job_lock_lost" } & JobFields)
  | { event: "dataset_produced"; dataset: string; listed: number; enqueued: number; deferred: number; ms: number }
  | { event: "dataset_failed"; dataset: string; message: string }
  | { event: "events_started"; from: string }
  | { event: "event_received"; from: "http" | "sqs"; outcome: EventOutcome }
  | { event: "events_produced"; dataset: string; keys: number; enqueued: number; ms: number }
  | { event: "events_error"; message: string }
  | ({ event: "index_not_updated"; dataset: string } & ErrorFields)
  | { event: "drift_found"; dataset: string; message: string }
  | { event: "publisher_started"; redis: string | null; concurrency: number }
  | { event: "publisher_stopping" }
  | { event: "dataset_published"; dataset: string; changed: readonly string[]; ms: number }
  | ({ event: "publish_failed"; dataset: string; ms: number } & ErrorFields)
  | ({ event: "compaction_failed" | "cleanup_failed"; dataset: string; table: string } & ErrorFields)
  | ({ event: "notification_sent"; id: string; type: string } & ReceiverFields)
  | ({ event: "notification_failed"; id: string; type: string; message: string } & ReceiverFields)
  | ({ event: "notifications_delayed"; message: string } & ReceiverFields)
  | { event: "queue_full"; dataset: string }
  | { event: "queue_error"; message: string }
  | { event: "redis_lost" | "redis_restored"; redis: string }
  | { event: "console_started"; url: string; read_only: boolean }
  | ({ event: "console_change"; action: string; dataset: string; ids?: string[]; max_bad?: string } & RequestFields)
  | ({ event: "console_refused" | "console_failed"; status: number; message: string } & RequestFields)
  | { event: "worker_started"; redis: string; queue: string; concurrency: number }
  | { event: "worker_blocked" | "worker_unblocked" }
  | { event: "worker_stopping"; reason: "signal" | "empty" };

/** What became of a bucket's event. Its sender repeats one that was `postponed`. One that was `refused` was not read. */
export type EventOutcome = "accepted" | "ignored" | "malformed" | "postponed" | "refused";

export type Emit = (event: TelemetryEvent) => void;

interface SourceFields {
  dataset: string;
  /** The source's URL or path. */
  source: string;
}

interface JobFields extends SourceFields {
  id: string;
}

interface ReceiverFields {
  dataset: string;
  /** Its name. Its URL is a secret. */
  receiver: string;
}

interface RequestFields {
  /** The client's IP address. */
  client: string;
  /** The HTTP method and the route's pattern. The URL is not logged, because a client can put anything in it. */
  route: string;
}

interface ErrorFields {
  code: string;
  message: string;
}

type OutcomeFields =
  | { status: "loaded" | "duplicate" | "unchanged" | "valid"; load: string; counts: Counts }
  | ({ status: "quarantined"; line?: number | undefined; column?: string | null | undefined } & ErrorFields)
  | ({ status: "failed"; kind: string } & ErrorFields)
  | { status: "ignored" | "waiting" | "unmatched"; message: string };
