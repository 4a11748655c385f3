// Reads the cases in fixtures/*.yaml, and says which keys a case may have.
import { readdirSync, readFileSync } from "node:fs";
import { parse } from "yaml";
import { z } from "zod";
import { emptyCounts } from "#convert/sampling";

const folder = new URL("fixtures/", import.meta.url);

/** The cases of each file, by the file's name. */
export const FIXTURES = Object.fromEntries(
  readdirSync(folder)
    .filter((name) => name.endsWith(".yaml"))
    .map((name) => [name, parse(readFileSync(new URL(name, folder), "utf8"), { maxAliasCount: -1 })]),
);

/** The bytes of one of a case's `files` that is not given as text. */
export function readBinary({ copy, hex }) {
  return copy ? readFileSync(new URL(copy, folder)) : Buffer.from(hex, "hex");
}

const binary = z.union([z.strictObject({ copy: z.string() }), z.strictObject({ hex: z.string() })]);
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
    // The input is `text` under the name `file`, or several `files`. One of those may be bytes in `{ hex }`, or a
    // `{ copy }` of a file, such as `files/sales.xlsx`.
    text: z.string().optional(),
    file: z.string().optional(),
    files: mapOf(z.union([z.string(), binary])),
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
