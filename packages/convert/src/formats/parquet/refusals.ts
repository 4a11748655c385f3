import { FileError } from "../../errors.ts";

/** `cause` never holds a value, and so is never the message of a library's error. */
export function damaged(cause: string): FileError {
  return new FileError("bad_parquet", `The Parquet file is damaged: ${cause}.`, { detail: "Ask for it again." });
}

export function unsupported(feature: string): FileError {
  const detail = "Ask for it with the writer's default settings.";
  return new FileError("bad_parquet", `The Parquet file uses ${feature}, which is not supported.`, { detail });
}

export function encrypted(): FileError {
  return new FileError("bad_parquet", "The Parquet file is encrypted.", { detail: "Ask for it without encryption." });
}

/** These limits keep a conversion within its memory, so no option raises them. */
export function tooLarge(summary: string, detail: string): FileError {
  return new FileError("limit_exceeded", summary, { detail });
}

/** Runs a decoder. Decoders throw plain errors at bytes that they cannot read, and only the disk's have a `syscall`. */
export function decoding<T>(part: string, decode: () => T): T {
  try {
    return decode();
  } catch (error) {
    throw error instanceof FileError || "syscall" in (error as Error) ? error : damaged(`${part} cannot be decoded`);
  }
}
