// JSON's scalars, as columns are offered them.
import type { FieldPath } from "#contract";
import { Byte } from "../../bytes.ts";
import { type FoundValue, Origin } from "../../values/converter.ts";
import { isContainer, isNonFinite, type JsonLexer } from "./lexer.ts";
import { findPlace } from "./members.ts";

/** The origin of a checked scalar that is not null. */
export function scalarOrigin(bytes: Buffer, start: number): Origin {
  const first = bytes[start];
  if (first === Byte.Quote) return Origin.JsonString;
  if (first === Byte.T || first === Byte.F) return Origin.JsonBoolean;
  // A bare `NaN` is neither a JSON number nor a JSON string, so it is read as a cell is, which any column may take.
  return isNonFinite(bytes, start) ? Origin.Cell : Origin.JsonNumber;
}

/** Looks ahead for the scalars at these places in the value at `start`. Something must follow that value. */
export function findScalars(
  lexer: JsonLexer,
  start: number,
  places: readonly Pick<FieldPath, "keys">[],
  depth = 0,
): FoundValue[] {
  const { bytes } = lexer.buffer;
  const find = (keys: readonly string[]): FoundValue[] => {
    const at = findPlace(lexer, start, keys, depth);
    if (at < 0 || isContainer(bytes[at]!)) return [];
    const end = lexer.skipValue(bytes, at, depth);
    // The rest of a number may not have arrived.
    if (bytes[end] === 0) throw lexer.syntaxError(end, "a comma or a closing bracket");
    if (bytes[at] === Byte.N) return [];
    const origin = scalarOrigin(bytes, at);
    return [[origin === Origin.JsonString ? lexer.decodeString(at, end) : lexer.buffer.text(at, end), origin]];
  };
  return places.flatMap(({ keys }) => lexer.peek(() => find(keys)));
}
