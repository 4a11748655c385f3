import { Origin, type Repair } from "../../kernel/codes.ts";
import type { RecordError } from "../errors.ts";

export { Origin };

/** Text, a double, or the integer that is stored: unscaled digits, days, microseconds, or 0 and 1. */
export type Value = string | number | bigint;

/** Owns the rules and the messages of one type, for every format. */
export interface Converter {
  /** Whether the type can come from a JSON value of this kind. Text is always tried. */
  takes(origin: Origin): boolean;
  /** Adds to `repairs` those that changed the value. */
  convert(text: string, origin: Origin, repairs: Repair[]): Value | RecordError;
}
