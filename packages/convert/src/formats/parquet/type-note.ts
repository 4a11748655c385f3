/**
 * A CSV cell has no type, and `1.250` means one thing as a typed decimal and may mean another as text. So each rejected
 * row of Parquet has a note before its mark, such as `[parquet text=amount typed=sales.day:time]`, with whatever its
 * cells do not show. Most have nothing to say, and are `[parquet]`.
 */
import { unescape } from "node:querystring";
import type { Column, Contract } from "#contract";
import type { Spelling, Spellings } from "../../conversion.ts";
import { FileError } from "../../errors.ts";
import { readFirstReasons } from "../../rejects/first-reasons.ts";
import type { ReadContext } from "../format.ts";

export interface TypeNote {
  /** The fields that are text, even if they look like a number or like JSON. */
  readonly texts: readonly string[];
  /** The fields in which an empty cell is the empty text, and not null. A spreadsheet would drop its quotes. */
  readonly empties: readonly string[];
  readonly spellings: Spellings;
}

/** A cell that is not text is written as JSON, and starts in one of these ways. */
export const LIKE_JSON = /^(?:[[{]|(?:true|false|-?(?:0|[1-9]\d*)(?:\.\d+)?(?:[eE][+-]?\d+)?)$)/;

const NOTE = /\[parquet((?: (?:text|empty|typed)=[\w%.:,!~*'()-]*)*)\] \[load /;
const SPELLING = /^(?:time|float|other|decimal\d{1,3})$/;

export function formatTypeNote({ texts, empties, spellings }: TypeNote): string {
  const lists = {
    text: texts.map(encodeURIComponent),
    empty: empties.map(encodeURIComponent),
    typed: Object.entries(spellings).map(([column, list]) => [encodeURIComponent(column), ...list].join(":")),
  };
  const parts = Object.entries(lists).flatMap(([key, list]) => (list.length > 0 ? `${key}=${list.join()}` : []));
  return `[${["parquet", ...parts].join(" ")}]`;
}

export function findTypeNote(reasons: string): TypeNote | null {
  const found = NOTE.exec(reasons);
  if (!found) return null;
  const parts = new Map(found[1]!.split(" ").map((part) => part.split("=") as [string, string]));
  const listOf = (key: string): string[] => parts.get(key)?.split(",") ?? [];
  const namesOf = (key: string): string[] => listOf(key).map((name) => unescape(name));
  const spellings = listOf("typed").map((entry) => {
    const [column, ...list] = entry.split(":");
    return [unescape(column!), list.filter((one) => SPELLING.test(one)) as Spelling[]];
  });
  return { texts: namesOf("text"), empties: namesOf("empty"), spellings: Object.fromEntries(spellings) };
}

/** Reads a file of fixed rejects up to its first mark. Returns null unless they are rows of Parquet. */
export async function readFirstTypeNote({ file, contract }: ReadContext): Promise<TypeNote | null> {
  const text = await readFirstReasons(file, contract);
  return text === null ? null : (findTypeNote(text) ?? assumeTypeNote(contract));
}

/** Rejects that have lost their notes are still Parquet's, if the contract reads nothing else. */
function assumeTypeNote({ formats, tables }: Contract): TypeNote | null {
  if (formats.length > 1) return null;
  const hasNotation = ({ thousands, decimalMark, impliedDecimals, formats: patterns }: Column): boolean =>
    thousands !== null || decimalMark === "," || impliedDecimals > 0 || patterns.some((one) => one !== "iso");
  if (!tables.some(({ columns }) => columns.some(hasNotation))) return { texts: [], empties: [], spellings: {} };
  const detail = "Put back all the text in square brackets as headrace rejects wrote it.";
  throw new FileError("bad_rejects", "The rows have lost the note that says which of their values are typed.", {
    detail,
  });
}
