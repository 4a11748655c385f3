// The forms of the values that several parts of a contract have.
import { z } from "zod";
import { refuse } from "../usage-error.ts";
import { checkedWith, listOf, parsedWith, rawScalar } from "../yaml/schema-builders.ts";
import type { FieldPath } from "./column.ts";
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

export const regularExpression = checkedWith((source) => {
  try {
    fullMatchRegExp(source);
  } catch (error) {
    refuse(`not a valid regular expression (JavaScript's syntax): ${(error as Error).message.split(": ").at(-1)}`);
  }
});
