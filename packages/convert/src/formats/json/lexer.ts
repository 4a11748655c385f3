/**
 * The grammar of RFC 8259, over bytes. Each method takes the position where something starts and returns the position
 * after it, or throws `JsonSyntaxError`. The text ends in a zero byte or a line end, which no rule accepts, so no
 * method needs to check for the end of the text.
 */
import type { Contract, Limits } from "#contract";
import { Byte, type ByteBuffer, endsLine, isBlank, isDigit, isLineEnd, startsWith } from "../../bytes.ts";
import { limitExceeded } from "../../errors.ts";

/** One is thrown at the end of every window, so each lexer makes a single instance and reuses it. */
export class JsonSyntaxError extends Error {
  at = 0;
  expected = "";
  /** Set if the text there is a bare `NaN` or `Infinity`. */
  isNonFinite = false;
}

export const MAYBE_NON_FINITE = "To read a bare NaN or Infinity, as Python writes them, set json.non_finite: true.";

const ESCAPES = Buffer.from('"\\/bfnrt');
const TRUE = Buffer.from("true");
const FALSE = Buffer.from("false");
const NULL = Buffer.from("null");
const NON_FINITE = ["NaN", "Infinity", "-Infinity"].map((word) => Buffer.from(word));

export class JsonLexer {
  readonly buffer: ByteBuffer;
  readonly isMultiline: boolean;
  /** The line that the lexer has reached. */
  line = 1;
  readonly #limits: Limits;
  readonly #allowsNonFinite: boolean;
  readonly #error = new JsonSyntaxError();

  /** Line ends count as white space only if the text `isMultiline`. */
  constructor(buffer: ByteBuffer, { limits, json }: Contract, isMultiline: boolean) {
    this.buffer = buffer;
    this.#limits = limits;
    this.isMultiline = isMultiline;
    this.#allowsNonFinite = json.nonFinite;
  }

  syntaxError(at: number, expected: string, isNonFinite = false): JsonSyntaxError {
    return Object.assign(this.#error, { at, expected, isNonFinite });
  }

  skipSpace(bytes: Buffer, from: number): number {
    for (let at = from; ; at++) {
      const byte = bytes[at]!;
      if (isBlank(byte)) continue;
      if (!this.isMultiline || !isLineEnd(byte)) return at;
      if (endsLine(bytes, at)) this.line++;
    }
  }

  skipKey(bytes: Buffer, at: number): number {
    if (bytes[at] !== Byte.Quote) throw this.syntaxError(at, "a key in double quotes");
    return this.#skipString(bytes, at);
  }

  /** Goes from the end of a key to the start of its value. */
  skipColon(bytes: Buffer, from: number): number {
    const at = this.skipSpace(bytes, from);
    if (bytes[at] !== Byte.Colon) throw this.syntaxError(at, "a colon");
    return this.skipSpace(bytes, at + 1);
  }

  /** Goes from the end of a member to the next. At the closing bracket, it returns the position after it, negated. */
  nextMember(bytes: Buffer, from: number, close: number): number {
    const at = this.skipSpace(bytes, from);
    if (bytes[at] === Byte.Comma) return this.skipSpace(bytes, at + 1);
    if (bytes[at] === close) return -(at + 1);
    throw this.syntaxError(at, close === Byte.CloseArray ? "a comma or ]" : "a comma or }");
  }

  /** Like `nextMember`, but from after the opening bracket. `depth` counts this container and those around it. */
  firstMember(bytes: Buffer, from: number, close: number, depth: number): number {
    if (depth > this.#limits.depth) throw this.#limitExceeded("The JSON", "is nested too deeply", "depth");
    const at = this.skipSpace(bytes, from);
    return bytes[at] === close ? -(at + 1) : at;
  }

  checkKeyCount(keys: number): void {
    if (keys > this.#limits.fields) throw this.#limitExceeded("An object", "has too many keys", "fields");
  }

  /** Checks the syntax of any value, and keeps nothing. `depth` counts the containers around it. */
  skipValue(bytes: Buffer, start: number, depth: number): number {
    const first = bytes[start]!;
    if (first === Byte.Quote) return this.#skipString(bytes, start);
    if (first === Byte.OpenObject) {
      let at = this.firstMember(bytes, start + 1, Byte.CloseObject, depth + 1);
      for (let keys = 1; at >= 0; keys++) {
        this.checkKeyCount(keys);
        const value = this.skipColon(bytes, this.skipKey(bytes, at));
        at = this.nextMember(bytes, this.skipValue(bytes, value, depth + 1), Byte.CloseObject);
      }
      return -at;
    }
    if (first === Byte.OpenArray) {
      let at = this.firstMember(bytes, start + 1, Byte.CloseArray, depth + 1);
      while (at >= 0) at = this.nextMember(bytes, this.skipValue(bytes, at, depth + 1), Byte.CloseArray);
      return -at;
    }
    if (isNonFinite(bytes, start)) return this.#skipNonFinite(bytes, start);
    if (first === Byte.Minus || isDigit(first)) return this.#skipNumber(bytes, start);
    const word = first === Byte.T ? TRUE : first === Byte.F ? FALSE : NULL;
    for (let i = 0; i < word.length; i++)
      if (bytes[start + i] !== word[i]) throw this.syntaxError(start + i, "a value");
    return start + word.length;
  }

  /** Runs `work`, which reads ahead or reads again, without counting the lines that it passes. */
  peek<T>(work: () => T): T {
    const { line } = this;
    const result = work();
    this.line = line;
    return result;
  }

  /** The text of a checked value, to be stored. A bare `NaN` or `Infinity` gains quotes, so that the text is JSON. */
  source(start: number, end: number): string {
    const { buffer } = this;
    let [text, from] = ["", start];
    for (let at = this.#allowsNonFinite ? start : end; at < end; ) {
      if (buffer.bytes[at] === Byte.Quote) at = this.#skipString(buffer.bytes, at);
      else if (isNonFinite(buffer.bytes, at)) {
        const wordEnd = this.#skipNonFinite(buffer.bytes, at);
        text += `${buffer.text(from, at)}"${buffer.text(at, wordEnd)}"`;
        from = at = wordEnd;
      } else at++;
    }
    return text + buffer.text(from, end);
  }

  /** Decodes a string whose syntax has been checked. The positions include its quotes. */
  decodeString(start: number, end: number): string {
    const inside = this.buffer.text(start + 1, end - 1);
    return inside.includes("\\") ? (JSON.parse(`"${inside}"`) as string) : inside;
  }

  #skipString(bytes: Buffer, open: number): number {
    let at = open + 1;
    for (let byte = bytes[at]!; byte !== Byte.Quote; byte = bytes[at]!) {
      at = byte === Byte.Backslash || byte < Byte.Space ? this.#skipEscape(bytes, at) : at + 1;
    }
    return at + 1;
  }

  #skipEscape(bytes: Buffer, at: number): number {
    if (bytes[at] !== Byte.Backslash)
      throw this.syntaxError(at, "a closing quote before any line end or control character");
    if (ESCAPES.includes(bytes[at + 1]!)) return at + 2;
    if (bytes[at + 1] !== Byte.U) throw this.syntaxError(at + 1, "a known escape");
    for (let i = at + 2; i < at + 6; i++) if (!isHex(bytes[i]!)) throw this.syntaxError(i, "four hexadecimal digits");
    return at + 6;
  }

  #skipNonFinite(bytes: Buffer, start: number): number {
    const word = NON_FINITE.find((word) => word[0] === bytes[start])!;
    if (!startsWith(bytes, start, word))
      throw this.syntaxError(start + word.findIndex((byte, at) => byte !== bytes[start + at]), "a value");
    if (!this.#allowsNonFinite) throw this.syntaxError(start, "a value", true);
    return start + word.length;
  }

  #skipNumber(bytes: Buffer, start: number): number {
    let at = bytes[start] === Byte.Minus ? start + 1 : start;
    at = bytes[at] === Byte.Zero ? at + 1 : this.#skipDigits(bytes, at);
    if (bytes[at] === Byte.Dot) at = this.#skipDigits(bytes, at + 1);
    if ((bytes[at]! | Byte.Lower) !== Byte.E) return at;
    return this.#skipDigits(bytes, bytes[at + 1] === Byte.Plus || bytes[at + 1] === Byte.Minus ? at + 2 : at + 1);
  }

  #skipDigits(bytes: Buffer, start: number): number {
    let at = start;
    while (isDigit(bytes[at]!)) at++;
    if (at === start) throw this.syntaxError(at, "a digit");
    return at;
  }

  #limitExceeded(subject: string, problem: string, name: "depth" | "fields"): Error {
    return limitExceeded(`${subject} at line ${this.line} ${problem}`, name, this.#limits[name], { line: this.line });
  }
}

export function isContainer(first: number): boolean {
  return first === Byte.OpenObject || first === Byte.OpenArray;
}

/** Whether the value at `start` begins as `NaN`, `Infinity` or `-Infinity` does, and as no valid JSON does. */
export function isNonFinite(bytes: Buffer, start: number): boolean {
  const first = bytes[start];
  return first === Byte.CapitalN || (first === Byte.Minus ? bytes[start + 1] : first) === Byte.CapitalI;
}

function isHex(byte: number): boolean {
  return isDigit(byte) || ((byte | Byte.Lower) >= Byte.A && (byte | Byte.Lower) <= Byte.F);
}
