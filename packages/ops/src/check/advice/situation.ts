// Gathers what proposals may know of a source.
import { isAscii } from "node:buffer";
import { DEFAULT_LIMITS } from "#contract";
import type { Accepted, FileLayout, InputFile } from "#convert";
import { FileError, readPayload } from "#convert/sampling";
import type { StoredFile } from "#runner";
import { unlessGone } from "#store";
import { withProblemFile } from "../problem-file.ts";
import { peekAtSheets, withSheetAsCsv } from "../sheets.ts";
import type { Situation } from "./proposal.ts";
import type { Subject } from "./trials.ts";

const START_BYTES = 1024 * 1024;
const MAX_BYTES_SCANNED = 100e6;
const USUAL_EXPANSION = 10;

export function situationOf(
  { spec, signal }: Subject,
  layouts: readonly FileLayout[],
  conversion?: Accepted,
): Situation {
  const withFile = <T>(name: string | undefined, use: (file: InputFile) => Promise<T>): Promise<T | undefined> =>
    unlessGone(() => withProblemFile(spec.files, name, spec.contractFile.contract, { signal }, use));
  async function readStart(file: InputFile, skipsAscii = false): Promise<Buffer> {
    const chunks: Buffer[] = [];
    let [kept, scanned] = [0, 0];
    try {
      for await (const chunk of readPayload(file, DEFAULT_LIMITS)) {
        if ((scanned += chunk.length) > MAX_BYTES_SCANNED) break;
        if (skipsAscii && isAscii(chunk)) continue;
        chunks.push(Buffer.from(chunk));
        if ((kept += chunk.length) >= START_BYTES) break;
      }
    } catch (error) {
      if (!(error instanceof FileError)) throw error;
    }
    return Buffer.concat(chunks);
  }
  return {
    contract: spec.contractFile.contract,
    layouts,
    counts: conversion?.counts ?? null,
    unknownFields: conversion?.unknownFields ?? [],
    readStart: async (name, options) =>
      (await withFile(name, (file) => readStart(file, options?.skipsAscii))) ?? Buffer.alloc(0),
    readSheetStart: async (name, sheet) =>
      (await withFile(name, (file) => withSheetAsCsv(file, sheet, readStart)))?.toString() ?? "",
    listSheets: async (name) =>
      (await withFile(name, (file) => peekAtSheets(file, async (sheets) => sheets.map((one) => one.name)))) ?? [],
  };
}

/** Estimates the size of a source after decompression. */
export function estimateBytes(files: readonly StoredFile[]): number {
  const expansion = (name: string): number => (/\.(?:gz|zst|bz2|zip|xls[xm])$/i.test(name) ? USUAL_EXPANSION : 1);
  return files.reduce((sum, { name, object }) => sum + object.size * expansion(name), 0);
}
