/**
 * The grammar of RFC 8259 over bytes. Each method takes the position where a thing starts and returns the position after
 * it, or throws `Malformed`. The text ends in a zero or a line end, which fits nowhere, so nothing checks for its end.
 */
import type { Limits } from "#contract";
import { Byte, endsLine, isBlank, isDigit, isLineEnd } from "../byte.ts";
import { limitExceeded } from "../errors.ts";
import type { Slab } from "../slab.ts";

/** Thrown at the end of every window, so each lexer makes one and reuses it. */
export class Malformed extends Error {
  at = 0;
  expected = "";
}

const ESCAPES = Buffer.from('"\\/bfnrt');
const TRUE = Buffer.from("true");
const FALSE = Buffer.from("false");
const NULL = Buffer.from("null");

export class Lexer {
  readonly slab: Slab;
  /** The line that the lexer has reached. */
  line = 1;
  private readonly limits: Limits;
  private readonly multiline: boolean;
  private readonly malformed = new Malformed();

  /** Line ends are white space only in text that is `multiline`. */
  constructor(slab: Slab, limits: Limits, multiline: boolean) {
    this.slab = slab;
    this.limits = limits;
    this.multiline = multiline;
  }

  fail(at: number, expected: string): Malformed {
    this.malformed.at = at;
    this.malformed.expected = expected;
    return this.malformed;
  }

  space(bytes: Buffer, from: number): number {
    for (let at = from; ; at++) {
      const byte = bytes[at]!;
      if (isBlank(byte)) continue;
      if (!this.multiline || !isLineEnd(byte)) return at;
      if (endsLine(bytes, at)) this.line++;
    }
  }

  /** From after a key to its value. */
  colon(bytes: Buffer, from: number): number {
    const at = this.space(bytes, from);
    if (bytes[at] !== Byte.Colon) throw this.fail(at, "a colon");
    return this.space(bytes, at + 1);
  }

  /** From after a member of an object or array to the next member; or, negated, to after the closing bracket. */
  nextMember(bytes: Buffer, from: number, close: number): number {
    const at = this.space(bytes, from);
    if (bytes[at] === Byte.Comma) return this.space(bytes, at + 1);
    if (bytes[at] === close) return -(at + 1);
    throw this.fail(at, close === Byte.CloseArray ? "a comma or ]" : "a comma or }");
  }

  /** The same, from after the opening bracket. `depth` counts this container and those around it. */
  firstMember(bytes: Buffer, from: number, close: number, depth: number): number {
    if (depth > this.limits.depth) throw this.tooDeep();
    const at = this.space(bytes, from);
    return bytes[at] === close ? -(at + 1) : at;
  }

  countKeys(keys: number): void {
    if (keys > this.limits.fields) throw this.tooWide();
  }

  key(bytes: Buffer, at: number): number {
    if (bytes[at] !== Byte.Quote) throw this.fail(at, "a key in double quotes");
    return this.string(bytes, at);
  }

  /** Any value, checked but not kept. `depth` counts the containers around it. */
  skip(bytes: Buffer, start: number, depth: number): number {
    const first = bytes[start]!;
    if (first === Byte.Quote) return this.string(bytes, start);
    if (first === Byte.OpenObject) {
      let at = this.firstMember(bytes, start + 1, Byte.CloseObject, depth + 1);
      for (let keys = 1; at >= 0; keys++) {
        this.countKeys(keys);
        const value = this.colon(bytes, this.key(bytes, at));
        at = this.nextMember(bytes, this.skip(bytes, value, depth + 1), Byte.CloseObject);
      }
      return -at;
    }
    if (first === Byte.OpenArray) {
      let at = this.firstMember(bytes, start + 1, Byte.CloseArray, depth + 1);
      while (at >= 0) at = this.nextMember(bytes, this.skip(bytes, at, depth + 1), Byte.CloseArray);
      return -at;
    }
    if (first === Byte.Minus || isDigit(first)) return this.number(bytes, start);
    const word = first === Byte.T ? TRUE : first === Byte.F ? FALSE : NULL;
    for (let i = 0; i < word.length; i++) if (bytes[start + i] !== word[i]) throw this.fail(start + i, "a value");
    return start + word.length;
  }

  /** The text of a string that has been checked, given with its quotes. */
  text(start: number, end: number): string {
    const inside = this.slab.text(start + 1, end - 1);
    return inside.includes("\\") ? (JSON.parse(`"${inside}"`) as string) : inside;
  }

  private string(bytes: Buffer, open: number): number {
    let at = open + 1;
    for (let byte = bytes[at]!; byte !== Byte.Quote; byte = bytes[at]!) {
      at = byte === Byte.Backslash || byte < Byte.Space ? this.escape(bytes, at) : at + 1;
    }
    return at + 1;
  }

  private escape(bytes: Buffer, at: number): number {
    if (bytes[at] !== Byte.Backslash) throw this.fail(at, "a closing quote before any line end or control character");
    if (ESCAPES.includes(bytes[at + 1]!)) return at + 2;
    if (bytes[at + 1] !== Byte.U) throw this.fail(at + 1, "a known escape");
    for (let i = at + 2; i < at + 6; i++) if (!isHexDigit(bytes[i]!)) throw this.fail(i, "four hexadecimal digits");
    return at + 6;
  }

  private number(bytes: Buffer, start: number): number {
    let at = bytes[start] === Byte.Minus ? start + 1 : start;
    at = bytes[at] === Byte.Zero ? at + 1 : this.digits(bytes, at);
    if (bytes[at] === Byte.Dot) at = this.digits(bytes, at + 1);
    if ((bytes[at]! | Byte.Lower) !== Byte.E) return at;
    return this.digits(bytes, bytes[at + 1] === Byte.Plus || bytes[at + 1] === Byte.Minus ? at + 2 : at + 1);
  }

  private digits(bytes: Buffer, start: number): number {
    let at = start;
    while (isDigit(bytes[at]!)) at++;
    if (at === start) throw this.fail(at, "a digit");
    return at;
  }

  private tooDeep(): Error {
    return limitExceeded(`The JSON at line ${this.line} is nested too deeply`, "depth", this.limits.depth, {
      line: this.line,
    });
  }

  private tooWide(): Error {
    return limitExceeded(`An object at line ${this.line} has too many keys`, "fields", this.limits.fields, {
      line: this.line,
    });
  }
}

function isHexDigit(byte: number): boolean {
  return isDigit(byte) || ((byte | Byte.Lower) >= Byte.A && (byte | Byte.Lower) <= Byte.F);
}
