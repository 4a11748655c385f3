export { withdrawForErasure } from "./erasure.ts";
export type { Observation, ObservedLetter } from "./health-news.ts";
export { HealthNotifier } from "./health-notifier.ts";
export { PublishNotifier } from "./publish-notifier.ts";
export { readUndelivered, receiversOf, sendTest } from "./receivers.ts";
export type { SendOptions } from "./sender.ts";
