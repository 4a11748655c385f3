/**
 * Finds a file's digest in the text of a checksum. Tools differ in all but the digest itself, so this looks for words of
 * 64 or 32 hex digits, and for names only to choose among several.
 */
import { createDecoder } from "#contract";

/** `sha256sum` starts a line with a backslash if it has escaped the name. */
const DIGEST = /(?<=^\\?|[\s=:,;"'])(?:[0-9a-f]{64}|[0-9a-f]{32})(?=$|[\s,;"'])/g;
/** Before Windows 10, certutil put a space between bytes. */
const SPACED_BYTES = /^[0-9a-f]{2}(?: [0-9a-f]{2})+$/;

interface Entry {
  readonly digest: string;
  /** The line that has its file's name, if any line has. */
  readonly label: string;
}

export function algorithmOf(digest: string): "sha256" | "md5" {
  return digest.length === 64 ? "sha256" : "md5";
}

/**
 * The digests that a checksum gives for the file with this key, in lower case, and only its SHA-256 if it gives an MD5
 * too. A list that has been appended to may give several. A lone digest counts whatever name it has, since files are
 * renamed on their way.
 */
export function findDigests(checksum: Uint8Array, key: string): string[] {
  const entries = parseEntries(checksum);
  const parts = key.normalize().toLowerCase().split("/");
  // The longest end of the key that is named decides, so `a/x.csv` is not judged by the line of `b/x.csv`.
  for (let start = 0; start < parts.length; start++) {
    const named = entries.filter(({ label }) => hasName(label, parts.slice(start).join("/")));
    if (named.length > 0) return strongest(named);
  }
  const digests = strongest(entries);
  return digests.length === 1 ? digests : [];
}

function parseEntries(bytes: Uint8Array): Entry[] {
  const encoding = bytes[0] === 0xff || bytes[1] === 0 ? "utf-16le" : bytes[0] === 0xfe ? "utf-16be" : "utf-8";
  const lines = createDecoder(encoding)
    .decode(bytes)
    .normalize()
    .toLowerCase()
    .split(/[\r\n]+|\0/)
    .map((line) => line.trim())
    .map((line) => (SPACED_BYTES.test(line) ? line.replaceAll(" ", "") : line));
  return lines.flatMap((line, index) =>
    Array.from(line.matchAll(DIGEST), ([digest]) => {
      // certutil names the file on the line above, and PowerShell's Format-List on the line below.
      const label = lines[line === digest ? index - 1 : /^hash\s*:/.test(line) ? index + 1 : index] ?? "";
      return { digest, label: label.replaceAll("\\", "/") };
    }),
  );
}

function hasName(label: string, name: string): boolean {
  const escaped = name.replace(/[$()*+.?[\\\]^{|}]/g, String.raw`\$&`);
  return new RegExp(String.raw`(?:^|[\s*(/,;"'])${escaped}(?:$|[\s):,;"'])`).test(label);
}

function strongest(entries: readonly Entry[]): string[] {
  const { sha256, md5 = [] } = Object.groupBy(new Set(entries.map(({ digest }) => digest)), algorithmOf);
  return sha256 ?? md5;
}
