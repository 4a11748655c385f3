export { Backlog } from "./backlog.ts";
export { checkRedis, RedisUnreachable } from "./connection.ts";
export { type DeadLetter, letterFromStorage } from "./dead-letter.ts";
export type { Handler } from "./processor.ts";
export { type Produced, produce, readQueueState } from "./produce.ts";
export { type JobData, QueueError, Queues } from "./queues.ts";
export { work } from "./work.ts";
