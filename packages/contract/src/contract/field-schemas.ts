// The forms of the values that several parts of a contract have.
import * as z from "zod";
import { refuse } from "../usage-error.ts";
import { checkedWith, listOf, parsedWith, rawScalar } from "../yaml/schema-builders.ts";
import type { CharacterRange, FieldPath } from "./column.ts";
import { fullMatchRegExp } from "./contract.ts";

export const STRING_OR_INTEGER = { type: ["string", "integer"] };

/** Splits a path at its dots. A name such as `Art.-Nr.` would have an empty part, so it is taken as a single key. */
export function parseFieldPath(text: string): FieldPath {
  const keys = text.split(".");
  return { text, keys: text === "." ? [] : keys.includes("") ? [text] : keys };
}

export const fieldPath = z.union([
  parsedWith(parseFieldPath, STRING_OR_INTEGER),
  listOf(rawScalar, 1).transform((keys): FieldPath => ({ text: keys.join("."), keys })),
]);

export const MAX_LINE_LENGTH = 1_000_000;

export const characterRange = parsedWith((text): CharacterRange => {
  const [, from, to = from] =
    /^(\d+)(?: *- *(\d+))?$/.exec(text) ?? refuse("write a range like 11-20, or one position");
  const [first, last] = [Number(from), Number(to)];
  if (first < 1 || last > MAX_LINE_LENGTH) refuse(`positions count from 1, up to ${MAX_LINE_LENGTH}`);
  if (last < first) refuse("ends before it starts: give the first and the last position, and not a length");
  return { start: first - 1, end: last };
}, STRING_OR_INTEGER);

export const regularExpression = checkedWith((source) => {
  try {
    fullMatchRegExp(source);
  } catch (error) {
    refuse(`not a valid regular expression (JavaScript's syntax): ${(error as Error).message.split(": ").at(-1)}`);
  }
});
