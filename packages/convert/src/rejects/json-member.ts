/** Holds the text of a record that is not an object. It is no contract's field, so that record stays bad until fixed. */
const RECORD_FIELD = "_rejected_record";
const PIECE_LENGTH = 2 ** 16;

/**
 * Adds a member to the text of a record, which need not be valid JSON, and yields the result in pieces. Anything but an
 * object is put inside one.
 */
export function* withFirstMember(raw: string, name: string, json: string): Generator<string> {
  yield `{"${name}":${json}${/^\{\s*\}/.test(raw) ? "" : ","}`;
  if (raw.startsWith("{")) return yield raw.slice(1);
  yield `"${RECORD_FIELD}":`;
  yield* quoteInPieces(raw);
  yield "}";
}

/** Yields a text as a JSON string, in pieces, because escapes can make a huge text six times as long. */
export function* quoteInPieces(text: string): Generator<string> {
  yield '"';
  for (let start = 0, end; start < text.length; start = end) {
    end = start + PIECE_LENGTH;
    if (text.codePointAt(end - 1)! > 0xffff) end++;
    yield JSON.stringify(text.slice(start, end)).slice(1, -1);
  }
  yield '"';
}
