import type { InputFormat } from "../format.ts";
import { readFixedRejects } from "./fixed-rejects.ts";
import { rejectsTemplate } from "./rejects-template.ts";
import { readFirstTypeNote } from "./type-note.ts";

export const parquetFormat: InputFormat = {
  // Other formats need not wait for hyparquet to load.
  read: async (context) => (await import("./read.ts")).readParquet(context),
  rejectsTemplate,
};

/** Returns the format of CSV, able also to read the fixed rejects of Parquet. Only their notes tell them apart. */
export function withParquetRejects(csv: InputFormat): InputFormat {
  return {
    ...csv,
    async read(context) {
      const mayBeParquet = context.tally.isFix && context.contract.formats.includes("parquet");
      const note = mayBeParquet ? await readFirstTypeNote(context) : null;
      return note ? readFixedRejects(context, note) : csv.read(context);
    },
  };
}
