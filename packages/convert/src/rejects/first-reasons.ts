// Tells which source's format a file of fixed rejects has, where its name cannot.
import { type Contract, createDecoder, type Format, formatOfFix } from "#contract";
import type { InputFile } from "../conversion.ts";
import { splitReasons } from "../formats/fixed/rejects-template.ts";
import { readPayload } from "../input/payload.ts";
import { findMark } from "./mark.ts";

/** A spreadsheet's cell holds no more. */
const MAX_REASONS_LENGTH = 32_767;

/** Returns the line that has a file's first mark, or at least its reasons. Null if there is no mark. */
export async function readFirstReasons(file: InputFile, { encoding, limits }: Contract): Promise<string | null> {
  const decoder = createDecoder(encoding);
  let text = "";
  for await (const chunk of readPayload(file, limits)) {
    text = text.slice(-MAX_REASONS_LENGTH) + decoder.decode(chunk, { stream: true });
    if (findMark(text)) return text.split(/[\r\n]/).find(findMark)!;
  }
  return null;
}

/** Beside other formats, fixed width takes every unknown suffix, so its rejects and CSV's are easily misnamed. */
export async function readFormatOfFix(contract: Contract, file: InputFile): Promise<Format | null> {
  const named = formatOfFix(contract, file.name);
  const isInDoubt = contract.formats.length > 1 && contract.formats.includes("fixed");
  const line = isInDoubt && (named === "fixed" || named === "csv") ? await readFirstReasons(file, contract) : null;
  if (line === null) return named;
  return splitReasons(line)[1] === "" ? "csv" : "fixed";
}
