// Looks into a JSON value member by member. This is slower than the walker, and is for what happens once or rarely.
import { Byte } from "../../bytes.ts";
import { isContainer, type JsonLexer } from "./lexer.ts";

/** One member of an object or an array. An element's name is its index, and its `key` is the same as `value`. */
interface JsonMember {
  readonly name: string;
  /** The positions where its key and its value start. */
  readonly key: number;
  readonly value: number;
}

/** Yields each member of the object or array at `start`, before it checks that member's value. */
export function* membersOf(lexer: JsonLexer, start: number, depth = 0): Generator<JsonMember> {
  const { bytes } = lexer.buffer;
  const isObject = bytes[start] === Byte.OpenObject;
  const close = isObject ? Byte.CloseObject : Byte.CloseArray;
  for (let at = lexer.firstMember(bytes, start + 1, close, depth + 1), index = 0; at >= 0; index++) {
    const keyEnd = isObject ? lexer.skipKey(bytes, at) : at;
    const name = isObject ? lexer.decodeString(at, keyEnd) : String(index);
    const value = isObject ? lexer.skipColon(bytes, keyEnd) : at;
    yield { name, key: at, value };
    at = lexer.nextMember(bytes, lexer.skipValue(bytes, value, depth + 1), close);
  }
}

/** Returns the position of what the value at `start` has at these keys, or -1. It reads no further than it must. */
export function findPlace(lexer: JsonLexer, start: number, [key, ...rest]: readonly string[], depth = 0): number {
  if (key === undefined) return start;
  const { bytes } = lexer.buffer;
  if (!isContainer(bytes[start]!)) {
    // This throws if the value has not arrived, and so its kind is not known yet.
    lexer.skipValue(bytes, start, depth);
    return -1;
  }
  for (const { name, value } of membersOf(lexer, start, depth))
    if (name === key) return findPlace(lexer, value, rest, depth + 1);
  return -1;
}

export function hasPlace(lexer: JsonLexer, start: number, keys: readonly string[]): boolean {
  return findPlace(lexer, start, keys) >= 0;
}
