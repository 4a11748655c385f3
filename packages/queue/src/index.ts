export { Backlog } from "./backlog.ts";
export { checkRedis, RedisUnreachable } from "./connection.ts";
export { type DeadLetter, readDeadLetter } from "./dead-letters.ts";
export type { LastEventTime } from "./last-event-times.ts";
export { type ProduceCounts, produce, produceKeys, readQueueState } from "./produce.ts";
export { type JobData, QueueError, Queues } from "./queues.ts";
export type { JobHandler } from "./retries/processor.ts";
export { work } from "./work.ts";
