// One value may be as long as a record, and some of V8's string operations take many times that much memory.

const PIECES_PER_JOIN = 4096;

/**
 * Replaces each match of a global pattern, which must not match an empty text. `String.replace` lists all the matches
 * first, which takes 60 times the size of a cell that is full of escapes.
 */
export function replaceEach(text: string, pattern: RegExp, replace: (match: string, at: number) => string): string {
  let [result, from] = ["", 0];
  const pieces: string[] = [];
  pattern.lastIndex = 0;
  for (let match; (match = pattern.exec(text)); from = pattern.lastIndex) {
    if (pieces.push(text.slice(from, match.index), replace(match[0], match.index)) < PIECES_PER_JOIN) continue;
    result += pieces.splice(0).join("");
  }
  return result + pieces.join("") + text.slice(from);
}

/** Yields the parts between the matches of a global pattern, without making a list of them. */
export function* splitEach(text: string, separator: RegExp): Generator<string> {
  let from = 0;
  for (const { 0: match, index } of text.matchAll(separator)) {
    yield text.slice(from, index);
    from = index + match.length;
  }
  yield text.slice(from);
}

export function countOf(text: string, part: string): number {
  let count = 0;
  for (let at = text.indexOf(part); at >= 0; at = text.indexOf(part, at + part.length)) count++;
  return count;
}

/** Returns a well-formed copy of a text's start. A mere slice would keep the whole text alive. */
export function copyStart(text: string, length: number): string {
  return Buffer.from(text.slice(0, length)).toString();
}

/** `length` would count an emoji twice. */
export function countCodePoints(text: string): number {
  let count = text.length;
  for (let at = 0; at < text.length; at++) if ((text.charCodeAt(at) & 0xfc00) === 0xdc00) count--;
  return count;
}

/** How many characters escapes add to a text in a JSON string. */
export function countJsonEscapes(text: string): number {
  let count = 0;
  for (let at = 0; at < text.length; at++) {
    const character = text[at]!;
    if (character < " ") count += "\b\t\n\f\r".includes(character) ? 1 : 5;
    else if (character === '"' || character === "\\") count++;
  }
  return count;
}
