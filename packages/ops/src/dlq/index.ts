/** `headrace dlq`: lists, shows, replays and ignores dead letters. */
export * from "./list.ts";
export * from "./resolve.ts";
