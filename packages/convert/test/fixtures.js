// Reads the cases in fixtures/*.yaml, and says which keys a case may have.
import { readdirSync, readFileSync } from "node:fs";
import { parse } from "yaml";
import { z } from "zod";
import { emptyCounts } from "#convert/sampling";

const folder = new URL("fixtures/", import.meta.url);

/** The cases of each file, by the file's name. */
export const FIXTURES = Object.fromEntries(
  readdirSync(folder).map((name) => [name, parse(readFileSync(new URL(name, folder), "utf8"), { maxAliasCount: -1 })]),
);

const mapOf = (value) => z.record(z.string(), value).optional();
const rows = z.array(z.array(z.unknown()));
const LOAD_EXPECTATIONS = ["rows", "tables", "counts", "manifest", "sql"];

export const caseSchema = z
  .strictObject({
    name: z.string(),
    // `columns` and the options in `table` make one table, `t`. `contract` has any other keys of the contract.
    columns: mapOf(z.unknown()),
    table: mapOf(z.unknown()),
    contract: mapOf(z.unknown()),
    // The input is `text` under the name `file`, or several `files`.
    text: z.string().optional(),
    file: z.string().optional(),
    files: mapOf(z.string()),
    // `encode` names a Buffer encoding, `gzip` makes a member of each NUL-separated part, and `cut` drops last bytes.
    encode: z.string().optional(),
    gzip: z.boolean().optional(),
    cut: z.int().optional(),
    // The outcome is `refused` with a file's error code, or the `rows` of `t` or of all `tables` as DuckDB prints them.
    refused: z.string().optional(),
    rows: rows.optional(),
    tables: mapOf(rows),
    // Any count but `read` and `loaded` must be 0 unless it is given.
    counts: z.partialRecord(z.enum(Object.keys(emptyCounts())), z.int()).optional(),
    // `manifest` is a part of what the manifest is made from, and `sql` maps queries to their first value.
    manifest: mapOf(z.unknown()),
    sql: mapOf(z.unknown()),
    // Each problem is [line, column, code], and `mentions` are words that the messages must hold.
    problems: z.array(z.tuple([z.int(), z.string().nullable(), z.string()])).optional(),
    mentions: z.array(z.string()).optional(),
  })
  .refine(
    (example) => !example.refused || LOAD_EXPECTATIONS.every((key) => !(key in example)),
    `A refused case cannot have ${LOAD_EXPECTATIONS.join(", ")}`,
  );
