// Writes text back in the encoding that it was read from, so that it decodes to the same characters again.
import { createMultibyteEncoder } from "@exodus/bytes/multi-byte.js";
import { createSinglebyteEncoder } from "@exodus/bytes/single-byte.js";
import { createDecoder } from "#contract";

type Encode = (text: string) => Uint8Array;

const MULTIBYTE = ["big5", "euc-jp", "euc-kr", "gb18030", "gbk", "iso-2022-jp", "shift_jis"];
/** Big5 has four codes for a letter together with its accent. */
const CHARACTERS = /[Êê][\u0304\u030c]|./gsu;

/**
 * A character that the encoding lacks becomes `?`. It can come only from a message, and never from a record. The bytes
 * of a text that ends in ASCII may be followed by those of any other text.
 */
export function createEncoder(encoding: string): Encode {
  if (encoding === "utf-8") return (text) => Buffer.from(text);
  if (encoding === "utf-16le") return (text) => Buffer.from(text, "utf16le");
  if (encoding === "utf-16be") return (text) => Buffer.from(text, "utf16le").swap16();
  const standard = standardEncoder(encoding);
  let codes: Map<string, Uint8Array> | undefined;
  return (text) => {
    const whole = attempt(standard, text);
    if (whole) return whole;
    codes ??= listCodes(encoding);
    const characters = new Set(text.matchAll(CHARACTERS).map(([character]) => character));
    const lacking = new Set([...characters].filter((character) => !attempt(standard, character)));
    const parts: Uint8Array[] = [];
    let start = 0;
    for (const { 0: character, index } of text.matchAll(CHARACTERS)) {
      if (!lacking.has(character)) continue;
      parts.push(standard(text.slice(start, index)), codes.get(character) ?? Buffer.from("?"));
      start = index + character.length;
    }
    return Buffer.concat([...parts, standard(text.slice(start))]);
  };
}

function standardEncoder(encoding: string): Encode {
  if (!MULTIBYTE.includes(encoding)) return createSinglebyteEncoder(encoding);
  // GBK is decoded as GB18030, of which it is a part.
  const encode = createMultibyteEncoder(encoding === "gbk" ? "gb18030" : encoding);
  if (encoding !== "iso-2022-jp") return encode;
  // This encoder would turn half-width katakana into full-width, so they are written in their own mode.
  const narrow = (run: string): string => run.replace(/./g, (kana) => String.fromCharCode(kana.charCodeAt(0) - 0xff40));
  // After ¥ or ‾ it would also stay in their mode, so that a text which ends in ASCII could end in a change of mode.
  const ordinary = (run: string): string =>
    Buffer.concat(run.split(/(?<=[¥‾])/).map((part) => encode(part))).toString("latin1");
  return (text) => {
    const runs = text.split(/([\uff61-\uff9f]+)/);
    const coded = runs.map((run, at) => (at % 2 ? `\x1b(I${narrow(run)}\x1b(B` : ordinary(run)));
    // A change of mode may not follow another.
    return Buffer.from(coded.join("").replaceAll("\x1b(B\x1b", "\x1b"), "latin1");
  };
}

function attempt(encode: Encode, text: string): Uint8Array | null {
  try {
    return encode(text);
  } catch {
    return null;
  }
}

/**
 * Maps characters to their codes of two or three bytes. WHATWG's encoders refuse thousands of characters that its
 * decoders give: Hong Kong's in Big5, JIS X 0212 in EUC-JP, and private ones in Shift_JIS.
 */
function listCodes(encoding: string): Map<string, Uint8Array> {
  const decoder = createDecoder(encoding);
  const codes = new Map<string, Uint8Array>();
  for (const prefix of encoding === "euc-jp" ? [[], [0x8f]] : [[]]) {
    for (let pair = 0x8140; pair < 0xff00; pair++) {
      const code = Uint8Array.of(...prefix, pair >> 8, pair & 0xff);
      codes.set(decoder.decode(code), code);
    }
  }
  codes.delete("\uFFFD");
  return codes;
}
