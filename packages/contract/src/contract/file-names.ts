// What a file's name says: its format and compression, from the suffix, and the values that a path pattern captures.
import { refuse } from "../usage-error.ts";
import type { Contract, Format } from "./contract.ts";

const FORMAT_BY_SUFFIX = new Map<string, Format>([
  ["csv", "csv"],
  ["tsv", "csv"],
  ["json", "json"],
  ["ndjson", "ndjson"],
  ["jsonl", "ndjson"],
  ["xlsx", "xlsx"],
  ["xlsm", "xlsx"],
  ["parquet", "parquet"],
]);

const BINARY_FORMATS: readonly Format[] = ["xlsx", "parquet"];
const DEFAULT_FORMATS: readonly Format[] = ["csv", "json", "ndjson"];

export type Codec = "gzip" | "zstd" | "bzip2";

const CODEC_BY_SUFFIX = new Map<string, Codec>([
  ["gz", "gzip"],
  ["zst", "zstd"],
  ["bz2", "bzip2"],
]);

const KNOWN_SUFFIXES = [...FORMAT_BY_SUFFIX.keys(), ...CODEC_BY_SUFFIX.keys(), "zip"];
const LAST_KNOWN_SUFFIX = new RegExp(`^(.*\\.(?:${KNOWN_SUFFIXES.join("|")}))([.~][^/]*|)$`, "is");

const ARCHIVES = ["zip", "tar", "tgz", "tbz2", "7z", "rar", "bz2", "xz", "lz4"];
const WORKBOOKS = ["xlsb", "xls", "ods", "numbers"];
const UNREAD_SUFFIXES = new Set([...ARCHIVES, ...WORKBOOKS]);

export function compressionOf(name: string): Codec | null {
  return CODEC_BY_SUFFIX.get(suffixOf(name)) ?? null;
}

/** The compression that a file's first four bytes show. No text starts with them, as it could with bzip2's `BZh`. */
export function compressionByFirstBytes(start: Uint8Array): Codec | null {
  const hex = Buffer.from(start.subarray(0, 4)).toString("hex");
  // The second form of zstd is a skippable frame, with which pzstd starts a file.
  return hex.startsWith("1f8b") ? "gzip" : /^(?:28b52ffd|5.2a4d18)/.test(hex) ? "zstd" : null;
}

export function withoutCompression(name: string): string {
  return compressionOf(name) === null ? name : name.slice(0, name.lastIndexOf("."));
}

/**
 * The format in which to read a file of this name, or null if the contract does not read it. A vendor may send one table
 * both as text and as a workbook, so a suffix of the one kind is never read as the other.
 */
export function formatOf({ formats }: Pick<Contract, "formats">, name: string): Format | null {
  if (UNREAD_SUFFIXES.has(suffixOf(withoutCompression(name)))) return null;
  const named = formatBySuffix(name);
  const only = formats.length === 1 ? formats[0]! : null;
  // Fixed-width files have no suffix of their own.
  if (named === null) return only ?? (formats.includes("fixed") ? "fixed" : null);
  if (only && isTextFormat(only) && isTextFormat(named)) return only;
  return (formats.length > 0 ? formats : DEFAULT_FORMATS).includes(named) ? named : null;
}

/**
 * The format in which to read a file that proves to hold fixed rejects, or null if its name rules that out. Only text
 * has room for the marks, so the rejects of any other format are CSV, even under their source's name.
 */
export function formatOfFix(contract: Pick<Contract, "formats">, name: string): Format | null {
  const format = formatOf(contract, name);
  if (format !== null) return isTextFormat(format) ? format : "csv";
  const hasCsvRejects = contract.formats.some((one) => !isTextFormat(one));
  return hasCsvRejects && formatBySuffix(name) === "csv" ? "csv" : null;
}

/** The suffixes that name a format, and whose files the contract reads. */
export function suffixesRead(contract: Pick<Contract, "formats">): string[] {
  return [...FORMAT_BY_SUFFIX.keys()].filter((suffix) => formatOf(contract, `.${suffix}`) !== null);
}

export function formatBySuffix(name: string): Format | null {
  return FORMAT_BY_SUFFIX.get(suffixOf(withoutCompression(name))) ?? null;
}

export function isTextFormat(format: Format): boolean {
  return !BINARY_FORMATS.includes(format);
}

/**
 * Cuts off what follows a name's last known suffix, as in `a.csv.bak`, `a.csv.gz.sha256` or `a.csv~`. Such a file is
 * more likely a copy or a checksum than a delivery. Returns null if nothing follows, or only numbers, as in `a.csv.001`.
 */
export function withoutTrailingSuffix(name: string): string | null {
  const [, known, rest] = LAST_KNOWN_SUFFIX.exec(withoutCompression(name)) ?? [];
  return known === undefined || /^(?:\.\d+)*$/.test(rest!) ? null : known;
}

function suffixOf(name: string): string {
  const dot = name.lastIndexOf(".");
  return dot < 0 ? "" : name.slice(dot + 1).toLowerCase();
}

type PatternPart =
  | { readonly kind: "literal"; readonly text: string }
  | { readonly kind: "capture"; readonly name: string; readonly repeated: boolean }
  | { readonly kind: "*" | "**" | "**/" };

const compiledPatterns = new Map<string, readonly PatternPart[]>();

/**
 * Returns what a contract's `path` or a table's `file` captures from a key, or null if the key does not match. Captures
 * are lazy and wildcards are greedy. A name that appears twice must capture the same text both times.
 */
export function matchPath(pattern: string, key: string): Record<string, string> | null {
  const parts = compileCached(pattern);
  const text = compressionOf(pattern) === null ? withoutCompression(key) : key;
  const captured = new Map<string, string>();
  // Remembering failed states keeps `*a*a*a*a*b` from taking exponential time, as it would in a regular expression.
  const failedStates = new Set<number | string>();

  /** `repeats` holds the values of repeated captures so far. The rest of the match depends on them. */
  function matches(index: number, start: number, repeats: string): boolean {
    const part = parts[index];
    if (part === undefined) return start === text.length;
    const fixed = part.kind === "literal" ? part.text : part.kind === "capture" ? captured.get(part.name) : undefined;
    if (fixed !== undefined) return text.startsWith(fixed, start) && matches(index + 1, start + fixed.length, repeats);

    const state = repeats === "" ? start * parts.length + index : `${start},${index}${repeats}`;
    if (failedStates.has(state)) return false;
    const slash = part.kind === "capture" || part.kind === "*" ? text.indexOf("/", start) : -1;
    const limit = slash < 0 ? text.length : slash;
    if (part.kind === "capture") {
      for (let end = start + 1; end <= limit; end++) {
        const value = text.slice(start, end);
        captured.set(part.name, value);
        if (matches(index + 1, end, part.repeated ? `${repeats}/${value}` : repeats)) return true;
      }
      captured.delete(part.name);
    } else {
      for (let end = limit; end >= start; end--) {
        const canEndHere = part.kind !== "**/" || end === start || text[end - 1] === "/";
        if (canEndHere && matches(index + 1, end, repeats)) return true;
      }
    }
    failedStates.add(state);
    return false;
  }

  return matches(0, 0, "") ? Object.fromEntries(captured) : null;
}

/** The names that a pattern captures. Throws a UsageError if the pattern is invalid. */
export function captureNames(pattern: string): string[] {
  return [...new Set(compileCached(pattern).flatMap((part) => (part.kind === "capture" ? [part.name] : [])))];
}

function compileCached(pattern: string): readonly PatternPart[] {
  let parts = compiledPatterns.get(pattern);
  if (parts === undefined) compiledPatterns.set(pattern, (parts = compile(pattern)));
  return parts;
}

function compile(pattern: string): PatternPart[] {
  if (/^\.{0,2}\/|\/$/.test(pattern)) {
    refuse("a pattern names files below the input, so it cannot start with / or ./, or end with /");
  }
  // A stored contract may have a pattern that ends in `.bz2`, which matches only such files.
  if (/\.(?:gz|zst)$/i.test(pattern)) {
    refuse("leave out .gz and .zst: a pattern matches a file whether it is compressed or not");
  }
  if (/[}*]\{|\}\*|\*{3}/.test(pattern)) {
    refuse("put some text between two captures or wildcards, so that it is clear where the first ends");
  }
  const pieces = pattern.split(/(\{[A-Za-z_]\w*\}|(?<=^|\/)\*\*\/|\*\*?)/).filter((piece) => piece !== "");
  return pieces.map((piece): PatternPart => {
    if (piece === "*" || piece === "**" || piece === "**/") return { kind: piece };
    if (!/[{}]/.test(piece)) return { kind: "literal", text: piece };
    if (!/^\{[A-Za-z_]\w*\}$/.test(piece)) {
      refuse("braces hold the name of a capture, in letters, digits and _, such as {day}");
    }
    return { kind: "capture", name: piece.slice(1, -1), repeated: pieces.indexOf(piece) < pieces.lastIndexOf(piece) };
  });
}
