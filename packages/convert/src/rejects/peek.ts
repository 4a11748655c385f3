import { type Contract, createDecoder, isZipName, REASONS_FIELD } from "#contract";
import type { InputFile } from "../conversion.ts";
import { readIntactPayload } from "../input/prefix.ts";
import { findMark, type RejectsOwner } from "./mark.ts";

const HEAD_BYTES = 64 * 1024;
/** This is longer than any mark, so one that spans two chunks is still found. */
const OVERLAP = 1024;
/** The name as a whole cell or key. In a longer name, or in JSON inside a string, it belongs to the vendor's data. */
const FIELD = new RegExp(String.raw`(?<!\w|\\"|"")${REASONS_FIELD}\W`);

/**
 * Says which load a file of fixed rejects belongs to, by its first mark. It returns null for any other file, and reads
 * only the head of one that does not name `_rejected_because` there. It parses no format, so a conversion has the last
 * word: under `fix`, `isRejectsFile` is false for a file that only quotes a mark among its values.
 */
export async function peekRejectsOwner(
  file: InputFile,
  { encoding, limits }: Pick<Contract, "encoding" | "limits">,
): Promise<RejectsOwner | null> {
  // A member that is not compressed would show its marks. A conversion refuses such a zip.
  if (isZipName(file.name)) return null;
  const decoder = createDecoder(encoding);
  let [text, headBytes, hasField] = ["", 0, false];
  for await (const chunk of readIntactPayload(file, limits)) {
    for (let at = 0; at < chunk.length; ) {
      const part = chunk.subarray(at, hasField ? undefined : at + HEAD_BYTES - headBytes);
      at += part.length;
      headBytes += part.length;
      text = text.slice(-OVERLAP) + decoder.decode(part, { stream: true });
      if (!hasField) {
        const start = text.search(FIELD);
        hasField = start >= 0;
        if (hasField) text = text.slice(start);
        else if (headBytes >= HEAD_BYTES) return null;
      }
      const mark = hasField && findMark(text);
      if (mark) return { load: mark.load, table: mark.table };
    }
  }
  return null;
}
