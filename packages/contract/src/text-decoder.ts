import { createRequire } from "node:module";
import { TextDecoder } from "node:util";

/**
 * Makes a WHATWG decoder, and throws a RangeError if `label` names no encoding. Node's own decoders change thousands of
 * Korean and Big5 characters, so only UTF-8 is left to Node. The library is loaded on first use, to spare start-up.
 */
export function createDecoder(label: string, options?: { readonly fatal: boolean }): TextDecoder {
  if (label === "utf-8") return new TextDecoder(label, options);
  const library = createRequire(import.meta.url)("@exodus/bytes/encoding.js") as { TextDecoder: typeof TextDecoder };
  return new library.TextDecoder(label, options);
}
