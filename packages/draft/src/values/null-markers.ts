/** What databases, data frames and statistics offices write for a missing value. */
const NULL_MARKER = /^(?:#?N\/?A|n\.a\.|null|nil|none|nan|nat|<NA>|\\N|[-–—:?/…]|--|\.{1,3})$/i;
const MAX_MARKER_LENGTH = 5;
/** What MySQL writes for a missing date. */
const ZERO_DATE = /^0000-00-00(?: 00:00:00)?$/;
/** Whether a marker may start with each ASCII character. Most values are ruled out by this alone. */
const MAY_START = Array.from({ length: 128 }, (_, code) => !/[1-9a-mo-z]/i.test(String.fromCharCode(code)));

export function isNullMarker(text: string): boolean {
  if (MAY_START[text.charCodeAt(0)] === false) return false;
  return text.length <= MAX_MARKER_LENGTH ? NULL_MARKER.test(text) : text[0] === "0" && ZERO_DATE.test(text);
}
