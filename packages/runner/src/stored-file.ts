import { buffer } from "node:stream/consumers";
import type { S3Settings } from "#contract";
import type { InputFile, LoadedRows } from "#convert";
import type { RangeReader } from "#convert/conversion";
import { type Abortable, type ObjectVersion, openStore, type Store } from "#store";

/** A file to convert, as plain data from which any thread can open it. */
export interface StoredFile extends Omit<InputFile, "open" | "openRanges"> {
  readonly location: string;
  /** The key is required, so that no caller forgets the settings of a location that has some. */
  readonly s3: S3Settings | undefined;
  readonly object: ObjectVersion;
  /** Set for a copy in the archive, which is gzipped unless its name gives another compression. */
  readonly archived?: boolean;
}

/** The rows that a file of fixed rejects is checked against, as plain data. */
export interface StoredRows extends Omit<LoadedRows, "tables"> {
  readonly tables: Readonly<Record<string, StoredFile>>;
}

/** With `borrow`, the reader must have its thread to itself. A stream is closed when its reader stops. */
export function openStoredFile(
  { location, s3, object, archived, ...file }: StoredFile,
  { signal, borrow }: Abortable & { readonly borrow?: boolean } = {},
): InputFile & Required<Pick<InputFile, "openRanges">> {
  return {
    ...file,
    async open() {
      const bytes = await (await openStore(location, s3)).read(object, { signal, borrow });
      return { bytes, size: bytes.version.size, contentEncoding: archived ? "gzip" : bytes.contentEncoding };
    },
    openRanges: async () => rangesOf(await openStore(location, s3), object, { signal }),
  };
}

/** Lets a Parquet reader take an object a row group at a time. */
export function rangesOf(store: Store, object: ObjectVersion, { signal }: Abortable): RangeReader {
  return { size: object.size, read: async (start, end) => buffer(await store.read(object, { start, end, signal })) };
}
