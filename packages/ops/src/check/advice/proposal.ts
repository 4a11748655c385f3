// A proposal is a guess at a cure. It is shown only if a trial bears it out, so a wrong one costs only time.
import { type Column, type Contract, createDecoder } from "#contract";
import type { Counts, FileLayout } from "#convert";
import { converterFor, Origin, RecordError, unwrapExcelText } from "#convert/sampling";
import { formatConverted } from "../scratch-parquet.ts";
import { type Edit, escapeSpaces, type Keys } from "./edit.ts";

interface Remarks {
  /** What a person must know or decide that no trial can show. */
  readonly caution?: string | undefined;
  /** It loses something that no count shows, such as digits. */
  readonly isLossy?: boolean | undefined;
  /** The values that did load may have been misread, so it is shown even if it changes them. */
  readonly mayCorrect?: boolean | undefined;
}

export interface Proposal extends Remarks {
  readonly edits: readonly Edit[];
}

export interface ColumnProposal extends Remarks {
  readonly keys: Keys;
}

/** The proposals of one tier are alternatives. A tier is tried only if none before it has a cure that loses nothing. */
export type Tiers<Item = Proposal> = readonly (readonly Item[])[];

export interface ColumnFacts {
  /** False when an earlier step has already found how to read other values of this column. */
  readonly isFirst: boolean;
  /** Whether every record of the source has the problem. */
  readonly isEveryRecord: boolean;
}

/** What is known of a source under one contract. */
export interface Situation {
  readonly contract: Contract;
  readonly layouts: readonly FileLayout[];
  readonly counts: Counts | null;
  readonly unknownFields: readonly string[];
  /**
   * The first bytes of the file with this name, or else of the first file, after decompression.
   * `skipsAscii` passes over the chunks that are all ASCII.
   */
  readonly readStart: (file?: string, options?: { readonly skipsAscii: boolean }) => Promise<Buffer>;
  /** The same for one sheet of a workbook, as CSV. */
  readonly readSheetStart: (file: string | undefined, sheet: string) => Promise<string>;
  readonly listSheets: (file: string | undefined) => Promise<string[]>;
}

const MAX_VALUE_LENGTH = 60;

export async function readStartAsText({ contract, readStart }: Situation, file?: string): Promise<string> {
  return createDecoder(contract.encoding).decode(await readStart(file));
}

/** Proposes keys under a section, or with `""` at the top level. */
export function setting(section: "csv" | "json" | "xlsx" | "", keys: Keys, remarks: Remarks = {}): Proposal {
  return { edits: [{ path: section ? [section] : [], keys }], ...remarks };
}

/** Writes a value for a note, in quotes if it has spaces, or it could be taken for null or for an escape. */
export function show(value: string | null): string {
  if (value === null) return "null";
  const text = value.length > MAX_VALUE_LENGTH ? `${value.slice(0, MAX_VALUE_LENGTH).toWellFormed()}…` : value;
  return /^$|\s|\\[a-z\\]|^[Nn](?:ull|ULL)$/.test(text) ? escapeSpaces(JSON.stringify(text)) : text;
}

export function joinCautions(cautions: readonly unknown[]): string | undefined {
  return cautions.filter((caution) => typeof caution === "string").join(" ") || undefined;
}

/** A list for a key that also takes one item by itself. */
export function oneOrList(items: Iterable<string>): string | string[] {
  const list = [...new Set(items)];
  return list.length === 1 ? list[0]! : list;
}

/** Returns what the column makes of a text, in canonical form and before its rules. Undefined if it cannot read it. */
export function valueReader(column: Column): (text: string) => string | null | undefined {
  const converter = converterFor(column, false);
  return (original) => {
    const trimmed = (column.trim ?? column.type !== "string") ? original.trim() : original;
    const text = (column.excelText ? unwrapExcelText(original.trim()) : null) ?? trimmed;
    if (column.nulls?.includes(text)) return null;
    const value = converter.convert(text, Origin.Cell, []);
    return value instanceof RecordError ? undefined : formatConverted(column, value);
  };
}

export function union(existing: readonly string[], added: readonly string[]): string[] {
  return [...new Set([...existing, ...added])];
}
