// Says whether a field's name may be a new form of another's. A false alarm quarantines a file, so names are compared
// by their words: `discount` is not near `count`, nor `address1` near `address2`.

/** A shorter word that differs by a letter is usually another word. */
const MIN_MISSPELT_LENGTH = 6;
/** So many fields end in one of these that the words before it make another field: `name` and `file_name`. */
const GENERIC_WORDS = new Set("id key name type code date time status url value count number".split(" "));
/** These make a field about another one: `has_discount`. */
const FLAG_WORDS = new Set(["is", "has", "no"]);
/** These make a number about an array: `total_discounts`. */
const COUNT_WORDS = new Set("total sum count num number n min max".split(" "));
/** Without one of these at its end, a name is that of a flag or an object: `cancelled_at` and `cancelled`. */
const LINK_WORDS = new Set(["at", "on", "by", "id"]);

/** Whether the names differ only in letter case, separators, a plural, or one slip in a long word. */
export function isSameName(expected: string, found: string): boolean {
  const [a, b] = [wordsOf(expected), wordsOf(found)];
  if (a.length === 0 || b.length === 0) return false;
  if (a.join("") === b.join("")) return true;
  const differing = a.flatMap((word, at) => (word === b[at] ? [] : [at]));
  return a.length === b.length && differing.length === 1 && isSameWord(a[differing[0]!]!, b[differing[0]!]!);
}

/** Also true if `found` has gained up to two words at one end, or has lost its last word. */
export function isNearName(expected: string, found: string): boolean {
  if (isSameName(expected, found)) return true;
  const [a, b] = [wordsOf(expected), wordsOf(found)];
  if (a.length === 0 || b.length === 0) return false;
  const gained = b.length - a.length;
  if (gained === -1) return hasAt(a, b, 0) && !isNumber(a.at(-1)!) && !LINK_WORDS.has(a.at(-1)!);
  if (gained < 1 || gained > 2) return false;
  if (hasAt(b, a, 0)) return !b.slice(a.length).every(isNumber);
  return hasAt(b, a, gained) && !FLAG_WORDS.has(b[0]!) && !(a.length === 1 && GENERIC_WORDS.has(a[0]!));
}

/** An absent array often leaves a count that is named after it, so it may only gain words in front: `line_items`. */
export function isNearArrayName(expected: string, found: string): boolean {
  if (isSameName(expected, found)) return true;
  const [a, b] = [wordsOf(expected), wordsOf(found)];
  return isNearName(expected, found) && a.at(-1) === b.at(-1) && !COUNT_WORDS.has(b[0]!);
}

/** Splits `discountAmount`, `DISCOUNT_AMOUNT` and `Discount amount` alike. Digits are a word of their own. */
function wordsOf(name: string): string[] {
  const words = name.normalize().match(/\p{Lu}+(?!\p{Ll})|\p{Lu}?[\p{Ll}\p{Lo}\p{Lm}\p{M}]+|\p{N}+/gu) ?? [];
  return words.map((word) => word.toLowerCase());
}

function hasAt(words: readonly string[], part: readonly string[], start: number): boolean {
  return part.every((word, at) => word === words[start + at]);
}

function isNumber(word: string): boolean {
  return /^\p{N}/u.test(word);
}

/** A plural, or a long word with one letter dropped or two swapped. A changed letter usually makes another word. */
function isSameWord(a: string, b: string): boolean {
  const [short, long] = a.length <= b.length ? [a, b] : [b, a];
  if (isNumber(short) || short.length < 2) return false;
  if ([`${short}s`, `${short}es`, short.replace(/y$/, "ies")].includes(long)) return true;
  if (long.length < MIN_MISSPELT_LENGTH) return false;
  let at = 0;
  while (short[at] === long[at]) at++;
  // A new first letter makes another word too: `amount` and `mount`.
  if (at === 0) return false;
  const swapped = long.slice(0, at) + (long[at + 1] ?? "") + long[at] + long.slice(at + 2);
  return short === swapped || short === long.slice(0, at) + long.slice(at + 1);
}
