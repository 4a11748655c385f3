// The parts that both schemas are made of. Each reads text, since that is all that the YAML tree holds, and its metadata
// tells JSON Schema which types an editor's own YAML parser will see.
import { z } from "zod";
import { offer } from "./choices.ts";
import { parseDuration } from "./quantities.ts";
import { refuse, UsageError } from "./usage-error.ts";

const scalar = z.string({ error: "must be one value, not a list or a map. Put quotes around one with { } or [ ]" });

export const text = scalar.min(1, "cannot be empty");

/** A value that stays as it is spelt, though it may look like a number, a flag or null. */
export const spelt = scalar.meta({ type: ["string", "number", "boolean", "null"] });

/** Text that `read` turns into a value, or refuses with a UsageError. */
export function readBy<T>(read: (value: string) => T, json: Record<string, unknown> = {}): z.ZodType<T, string> {
  return scalar.meta(json).transform((input, context) => {
    try {
      if (input === "") throw new UsageError("cannot be empty");
      return read(input);
    } catch (error) {
      if (!(error instanceof UsageError)) throw error;
      context.issues.push({ code: "custom", message: error.message, input });
      return z.NEVER;
    }
  });
}

/** Text that stays as it is, once `check` has not thrown. */
export function checkedBy(check: (value: string) => unknown): z.ZodType<string, string> {
  return readBy((value) => {
    check(value);
    return value;
  });
}

export { refuse };

export const flag = readBy(
  (value) => /^true$/i.test(value) || (/^false$/i.test(value) ? false : refuse("must be true or false")),
  { type: "boolean" },
);

export const duration = readBy(parseDuration);

export function whole(minimum: number, maximum = Number.MAX_SAFE_INTEGER): z.ZodType<number, string> {
  const range = maximum === Number.MAX_SAFE_INTEGER ? `${minimum} or more` : `from ${minimum} to ${maximum}`;
  return readBy(
    (value) => {
      const number = /^\d+$/.test(value) ? Number(value) : Number.NaN;
      return number >= minimum && number <= maximum ? number : refuse(`must be a whole number, ${range}`);
    },
    { type: "integer", minimum, maximum },
  );
}

export function oneOf<const Choice extends string>(...choices: Choice[]): z.ZodType<Choice, string> {
  return readBy(
    (value) => choices.find((choice) => choice === value) ?? refuse(`"${value}" is unknown. ${offer(value, choices)}`),
    { enum: choices },
  );
}

export function listOf<Item extends z.ZodType>(item: Item, least = 0): z.ZodArray<Item> {
  const list = z.array(item, { error: "must be a list, such as [a, b]" });
  return least === 0 ? list : list.min(least, "cannot be an empty list");
}

/** A map whose keys the user names. */
export function named<Value extends z.ZodType>(value: Value, key = text): z.ZodRecord<z.ZodString, Value> {
  return z.record(key, value, { error: "must be a map, with one name: value on each line" });
}

/** A map of known keys. */
export function keys<Shape extends z.ZodRawShape>(shape: Shape): z.ZodObject<Shape, z.core.$strict> {
  const known = Object.keys(shape);
  return z.strictObject(shape, {
    error: (issue) =>
      issue.code === "unrecognized_keys"
        ? `unknown key. ${offer(issue.keys[0]!, known)}`
        : `must be a map, with keys among ${known.join(", ")}`,
  });
}

/** An optional key, with the sentence that an editor shows for it. */
export function may<Schema extends z.ZodType>(schema: Schema, description: string): z.ZodOptional<Schema> {
  return schema.optional().describe(description);
}
