// Proposes encodings. Most bytes are valid in several, so no trial can choose: the words that they give must look real.
import { isUtf8 } from "node:buffer";
import { createDecoder } from "#contract";
import { type Proposal, type Situation, setting } from "./proposal.ts";

/** Of those that read as well, the first wins. `rare` finds what one can hold, but what text in it seldom has. */
const LEGACY_ENCODINGS: readonly { encoding: string; rare?: RegExp; rareBytes?: RegExp }[] = [
  { encoding: "windows-1252" },
  { encoding: "windows-1250" },
  { encoding: "windows-1254" },
  { encoding: "windows-1251" },
  { encoding: "windows-1253", rare: /ς\p{L}|\p{Ll}{3}σ$/u },
  { encoding: "macintosh" },
  { encoding: "shift_jis", rare: /[\uff61-\uff9f]\p{sc=Han}|\p{sc=Han}[\uff61-\uff9f]|[\uff61-\uff64]/u },
  { encoding: "euc-kr", rare: /[\p{sc=Han}\u3040-\u30ff\u3130-\u318f]/u, rareBytes: /[\x80-\xa0]/ },
  { encoding: "gb18030", rare: /[\u3040-\u30ff]/, rareBytes: /[\x80-\xa0]/ },
  { encoding: "big5", rareBytes: /[\x80-\xa0]/ },
];
const OTHER_ALPHABET = String.raw`[\p{L}--\p{sc=Latin}--\p{sc=Common}]`;
const GARBLED = new RegExp(
  [
    String.raw`[[\p{C}\ufffd]--\xad]`,
    // A sign before a letter, or punctuation inside a word.
    String.raw`[[\p{S}\p{No}¶§†‡]--[\p{ASCII}°´]]\p{L}|\p{L}[°×÷]\p{L}|\p{sc=Latin}[\p{P}--[\p{ASCII}’–—…·]]\p{sc=Latin}`,
    // A capital inside a word.
    String.raw`\p{Ll}[\p{Lu}--\p{ASCII}]|\p{L}[\p{Lu}--\p{ASCII}][\p{Ll}--ß]|^[\p{Ll}--[\p{ASCII}µ]]\p{Lu}`,
    // Nothing but accents, or two alphabets.
    String.raw`[\p{sc=Latin}--\p{ASCII}]{4}|${OTHER_ALPHABET}[a-z]|[a-z]${OTHER_ALPHABET}`,
  ].join("|"),
  "v",
);
/** Where bytes are read as Latin-1. It takes in the ASCII signs that may be the second byte of a character. */
const WORD = /[@-~\x80-\xff]+/g;
const MAX_WORDS = 500;
const MAX_WORD_BYTES = 200;
const MAX_SHARE_GARBLED = 1 / 4;
/** A few words of any encoding are valid UTF-8 by chance. */
const MAX_SHARE_UTF8 = 1 / 20;

export async function proposeEncodings({ readStart }: Situation, file?: string): Promise<Proposal[]> {
  const hex = (await readStart(file)).toString("hex", 0, 4);
  const unicode = /^(fffe|..00..00)/.test(hex) ? "utf-16le" : /^(feff|00..00)/.test(hex) ? "utf-16be" : null;
  if (unicode || hex.startsWith("efbbbf")) return [setting("", { encoding: unicode ?? "utf-8" })];
  const text = (await readStart(file, { skipsAscii: true })).toString("latin1");
  const foreign = (text.match(WORD) ?? []).filter((word) => word.length <= MAX_WORD_BYTES && /[\x80-\xff]/.test(word));
  const words = [...new Set(foreign)].slice(0, MAX_WORDS).map((word) => Buffer.from(word, "latin1"));
  // Any other encoding would garble the UTF-8 in a file that has some.
  const inUtf8 = words.filter((word) => isUtf8(word) && !GARBLED.test(word.toString()));
  if (inUtf8.length >= words.length * MAX_SHARE_UTF8) return [setting("", { encoding: "utf-8" })];

  const readings = LEGACY_ENCODINGS.map(({ encoding, rare, rareBytes }) => {
    const decoder = createDecoder(encoding);
    const read = words.map((word) => decoder.decode(word));
    const isGarbled = (word: string, at: number): boolean =>
      GARBLED.test(word) || Boolean(rare?.test(word) || rareBytes?.test(words[at]!.toString("latin1")));
    return { encoding, read, garbled: read.filter(isGarbled).length };
  });
  const fewest = Math.min(words.length * MAX_SHARE_GARBLED, ...readings.map(({ garbled }) => garbled));
  const likely = readings.filter(({ garbled }) => garbled <= fewest);
  const distinct = [...Map.groupBy(likely, ({ read }) => read.join()).values()].map((same) => same[0]!);
  // The word that is shown must tell the choices apart.
  const telling = words.findIndex((_, at) => new Set(distinct.map(({ read }) => read[at])).size === distinct.length);
  return distinct.map(({ encoding, read }) => {
    const word = JSON.stringify(read[Math.max(0, telling)]);
    return setting("", { encoding }, { caution: `Under it, the file has ${word}. Take it only if that looks right.` });
  });
}
