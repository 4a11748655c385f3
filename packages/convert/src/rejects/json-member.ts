/** Holds the text of a record that is not an object. It is no contract's field, so that record stays bad until fixed. */
const RECORD_FIELD = "_rejected_record";

/** Adds a member to the text of a record, which need not be valid JSON. Anything but an object is put inside one. */
export function withFirstMember(raw: string, name: string, json: string): string {
  const rest = raw.startsWith("{") ? raw.slice(1) : `"${RECORD_FIELD}":${JSON.stringify(raw)}}`;
  return `{"${name}":${json}${/^\{\s*\}/.test(raw) ? "" : ","}${rest}`;
}
