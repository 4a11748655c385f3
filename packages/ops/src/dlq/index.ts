/** `headrace dlq`: lists, shows, replays and ignores dead letters. */
export * from "./list.ts";
export * from "./replay-state.ts";
export * from "./resolve.ts";
