// Checks the options at run time too. A misspelt `dryRun`, or a list that came out empty, must not widen a call.
import { resolve } from "node:path";
import * as z from "zod";
import { isS3Location } from "#contract";
import { HeadraceError } from "./api/errors.ts";
import type * as api from "./api/headrace.ts";

const flag = z.boolean().optional();
const names = z.array(z.string().min(1)).min(1, "cannot be an empty list");
const signal = z.instanceof(AbortSignal).optional();
const common = { datasets: names.optional(), signal };
const filter = { ...common, ids: names.optional(), code: z.string().optional(), since: z.date().optional() };

/** A schema for exactly the keys of `Options`. */
function optionsOf<Options>(shape: { [Key in keyof Options]-?: z.ZodType<Options[Key]> }): z.ZodType<Options> {
  return z.strictObject(shape) as z.ZodType<Options>;
}

export const schemas = {
  files: names.transform((files) => files.map((file) => (isS3Location(file) ? file : resolve(file)))),
  open: optionsOf<api.OpenOptions>({ queue: flag }),
  common: optionsOf<api.Options>(common),
  run: optionsOf<api.RunOptions>({
    ...common,
    concurrency: z.int().min(1).max(1000).optional(),
    retry: flag,
    onResult: z.custom<() => void>((value) => typeof value === "function", "must be a function").optional(),
  }),
  check: optionsOf<api.CheckOptions>({ dataset: z.string().optional(), signal }),
  deadLetters: optionsOf<api.DeadLetterOptions>(filter),
  replay: optionsOf<api.ReplayOptions>({
    ...filter,
    all: flag,
    maxBad: z.union([z.number(), z.templateLiteral([z.number(), "%"])], 'give a count, or one such as "5%"').optional(),
    dryRun: flag,
  })
    .refine(({ ids, code, since, all }) => all || (ids ?? code ?? since), "give ids, code, since or all")
    .refine(({ ids, all }) => !(ids && all), "give ids or all, not both")
    .refine(({ ids, maxBad }) => ids || maxBad === undefined, "maxBad is a decision about one file, so it needs ids"),
};

/** Throws an error that names the key. */
export function parse<T>(schema: z.ZodType<T>, value: unknown, name = "options"): T {
  const result = schema.safeParse(value);
  if (result.success) return result.data;
  const { path, message } = result.error.issues[0]!;
  throw new HeadraceError("usage", `${[name, ...path].join(".")}: ${message}`);
}
