// What drafting shares with conversion, so that both read bytes, names and values alike.
export { canonical } from "./csv/columns.ts";
export { payloadOf } from "./input/payload.ts";
export { FileError, RecordError } from "./errors.ts";
export { FileError as Refusal, RecordError as Fault } from "./errors.ts";
export { Origin } from "./values/converter.ts";
export { converterFor } from "./values/rules.ts";
