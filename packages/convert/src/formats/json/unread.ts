// The parts of a checked JSON value that the contract does not read.
import { REASONS_FIELD } from "#contract";
import { Byte } from "../../bytes.ts";
import type { Shape } from "../../records/shape.ts";
import { isContainer, type JsonLexer } from "./lexer.ts";
import { membersOf } from "./members.ts";

const MEMBERS_PER_JOIN = 4096;

/**
 * Returns those parts as JSON of the same structure, or null if there are none. Values keep their source text. An array
 * element with nothing left over is null, so that positions are kept. `chosen` has the shapes of elements with variants,
 * by where they start.
 */
export function unreadJson(
  shape: Shape,
  lexer: JsonLexer,
  start: number,
  chosen?: ReadonlyMap<number, Shape>,
): string | null {
  const { bytes } = lexer.buffer;
  if (!isReadInside(shape, bytes[start]!)) return null;
  const isObject = bytes[start] === Byte.OpenObject;
  // An array may have millions of members, which take far less memory once they are joined.
  const [joined, members]: [string[], string[]] = [[], []];
  let hasUnread = false;
  for (const { name, key, value } of membersOf(lexer, start)) {
    const child = (isObject ? null : (chosen?.get(value) ?? shape.element)) ?? shape.children.get(name);
    const unread = child
      ? unreadJson(child, lexer, value, chosen)
      : lexer.source(value, lexer.skipValue(bytes, value, 0));
    if (isObject && (unread === null || name === REASONS_FIELD)) continue;
    if (members.length === MEMBERS_PER_JOIN) joined.push(members.splice(0).join(","));
    members.push(isObject ? `${lexer.buffer.text(key, lexer.skipKey(bytes, key))}:${unread}` : (unread ?? "null"));
    hasUnread ||= unread !== null;
  }
  if (!hasUnread) return null;
  const inside = joined.concat(members).join(",");
  return isObject ? `{${inside}}` : `[${inside}]`;
}

/** Whether an unread part is, or holds, an array with an object in it. Without a `shape`, the whole value is unread. */
export function hasUnreadObjects(shape: Shape | undefined, lexer: JsonLexer, start: number): boolean {
  const { bytes } = lexer.buffer;
  if (!(shape ? isReadInside(shape, bytes[start]!) : isContainer(bytes[start]!))) return false;
  const isArray = bytes[start] === Byte.OpenArray;
  for (const { name, value } of membersOf(lexer, start)) {
    const child = (isArray ? shape?.element : null) ?? shape?.children.get(name);
    if ((isArray && !shape && bytes[value] === Byte.OpenObject) || hasUnreadObjects(child, lexer, value)) return true;
  }
  return false;
}

/** Whether the contract picks parts out of a value with this first byte, so that others may be left unread. */
function isReadInside(shape: Shape, first: number): boolean {
  if (shape.isCovered) return false;
  return first === Byte.OpenObject ? shape.children.size > 0 : first === Byte.OpenArray && shape.hasInnerShapes;
}
