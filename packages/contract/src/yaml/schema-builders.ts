// The zod building blocks of the contract and config schemas. Every scalar arrives as text, because the YAML tree holds
// nothing else. The metadata tells JSON Schema which types an editor's own YAML parser will see instead.
import * as z from "zod";
import { refuse, UsageError } from "../usage-error.ts";
import { suggestChoices } from "./suggestions.ts";

const scalar = z.string({ error: "must be one value, not a list or a map. Put quotes around one with { } or [ ]" });

export const nonEmptyText = scalar.min(1, "cannot be empty");

/** A scalar that is kept exactly as it is written, even if it looks like a number, a boolean or null. */
export const rawScalar = scalar.meta({ type: ["string", "number", "boolean", "null"] });

/** Text that `parse` turns into a value. A UsageError from `parse` becomes a validation issue. */
export function parsedWith<T>(parse: (text: string) => T, jsonSchema = {}): z.ZodType<T, string> {
  return scalar.meta(jsonSchema).transform((input, context) => {
    try {
      return input === "" ? refuse("cannot be empty") : parse(input);
    } catch (error) {
      if (!(error instanceof UsageError)) throw error;
      context.issues.push({ code: "custom", message: error.message, input });
      return z.NEVER;
    }
  });
}

/** Text that is kept unchanged if `check` does not throw. */
export function checkedWith(check: (text: string) => unknown): z.ZodType<string, string> {
  return parsedWith((text) => {
    check(text);
    return text;
  });
}

/** A size or a duration with an upper limit, which is written in the same form, such as `256MB`. */
export function atMost(parse: (text: string) => number, max: string, jsonSchema = {}): z.ZodType<number, string> {
  return parsedWith((text) => (parse(text) <= parse(max) ? parse(text) : refuse(`can be ${max} at most`)), jsonSchema);
}

export const boolean = parsedWith(
  (text) => /^true$/i.test(text) || (/^false$/i.test(text) ? false : refuse("must be true or false")),
  { type: "boolean" },
);

export function integer(minimum: number, maximum = Number.MAX_SAFE_INTEGER): z.ZodType<number, string> {
  const range = maximum === Number.MAX_SAFE_INTEGER ? `${minimum} or more` : `from ${minimum} to ${maximum}`;
  const parse = (text: string): number => {
    const number = /^\d+$/.test(text) ? Number(text) : Number.NaN;
    return number >= minimum && number <= maximum ? number : refuse(`must be a whole number, ${range}`);
  };
  return parsedWith(parse, { type: "integer", minimum, maximum });
}

export function oneOf<const Choice extends string>(...choices: Choice[]): z.ZodType<Choice, string> {
  const parse = (text: string): Choice =>
    choices.find((choice) => choice === text) ?? refuse(`"${text}" is unknown. ${suggestChoices(text, choices)}`);
  return parsedWith(parse, { enum: choices });
}

export function listOf<Item extends z.ZodType>(item: Item, minLength = 0): z.ZodArray<Item> {
  const list = z.array(item, { error: "must be a list, such as [a, b]" });
  return minLength === 0 ? list : list.min(minLength, "cannot be an empty list");
}

/** One item, or a list of them. */
export function oneOrList<Item extends string>(
  item: z.ZodType<Item, string>,
  minLength = 0,
): z.ZodType<Item[], unknown> {
  return z.union([item.transform((one) => [one]), listOf(item, minLength)]);
}

/** A map whose keys the user chooses, such as the names of columns. */
export function mapOf<Value extends z.ZodType>(value: Value, key = nonEmptyText): z.ZodRecord<z.ZodString, Value> {
  return z.record(key, value, { error: "must be a map, with one name: value on each line" });
}

/** A map with a fixed set of keys. Any other key is an error. */
export function strictMap<Shape extends z.ZodRawShape>(shape: Shape): z.ZodObject<Shape, z.core.$strict> {
  const knownKeys = Object.keys(shape);
  return z.strictObject(shape, {
    error: (issue) =>
      issue.code === "unrecognized_keys"
        ? `unknown key. ${suggestChoices(issue.keys[0]!, knownKeys)}`
        : `must be a map, with keys among ${knownKeys.join(", ")}`,
  });
}

/** An optional key, with the description that an editor shows for it. */
export function optional<Schema extends z.ZodType>(schema: Schema, description: string): z.ZodOptional<Schema> {
  return schema.optional().describe(description);
}
