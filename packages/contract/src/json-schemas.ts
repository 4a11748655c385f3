import * as z from "zod";
import { configSchema } from "./config/schema.ts";
import { contractSchema } from "./contract/schema.ts";

/** The files of `schemas/`, by name. They describe each key for editors, but not the rules that involve several keys. */
export function jsonSchemas(): Record<string, string> {
  const render = (title: string, schema: z.ZodType): string => {
    const { $schema, ...rest } = z.toJSONSchema(schema, { io: "input", target: "draft-7" });
    return `${JSON.stringify({ $schema, title, ...rest }, null, 2)}\n`;
  };
  return {
    "contract.schema.json": render("Headrace contract", contractSchema),
    "config.schema.json": render("Headrace configuration", configSchema),
  };
}
