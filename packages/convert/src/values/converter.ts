import { Origin, type Repair } from "../../kernel/codes.ts";
import type { RecordError } from "../errors.ts";

export { Origin };

/** Text, a double, or the integer that is stored: a decimal's unscaled digits, days, microseconds, or 0 and 1. */
export type Value = string | number | bigint;

/** A value as a column is offered it. */
export type FoundValue = readonly [text: string, origin: Origin];

/** Turns text into values of one type. It holds that type's rules and messages for every format. */
export interface Converter {
  /** Set if it has rules that the kernel lacks, so that the kernel must pass every value to it. */
  readonly needsHost?: boolean;
  /** Whether the type can be read from a JSON value of this kind. Text is always accepted. */
  accepts(origin: Origin): boolean;
  /** It adds to `repairs` any that changed the value. */
  convert(text: string, origin: Origin, repairs: Repair[]): Value | RecordError;
}
