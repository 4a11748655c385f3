import { DEFAULT_LIMITS } from "#contract";
import type { InputFile } from "../../conversion.ts";
import { readPayload } from "../../input/payload.ts";
import { withSpooled } from "../../input/spool.ts";
import type { Field, Struct } from "./schema.ts";

const BOUNDS = { scanBytes: 64 * 1024, rowGroupBytes: 16 * 1024 * 1024 };

/** Lends `use` a file's schema and its lines of JSON, for a draft. Throws a `FileError` if it cannot be read. */
export async function sampleParquet(
  input: InputFile,
  scratch: string,
  use: (root: Struct, lines: Iterable<Buffer>) => Promise<void>,
): Promise<void> {
  const { ParquetFile } = await import("./file.ts");
  const style = { mapsAsLists: new Set<Field>(), jsonAsText: new Set<Field>() };
  return withSpooled(readPayload(input, DEFAULT_LIMITS), scratch, (spooled) => {
    const file = new ParquetFile(spooled, DEFAULT_LIMITS);
    return use(file.root, file.lines(file.root, style, scratch, BOUNDS));
  });
}
