/** `headrace dlq`: lists, shows, replays and ignores dead letters. */
export {
  type DeadLetterDetails,
  type DeadLetterFilter,
  type ListedDeadLetter,
  listDeadLetters,
  readDetails,
  summarise,
} from "./list.ts";
export { ignoreDeadLetters, replay, unignore } from "./resolve.ts";
