const MAX_LISTED = 40;

/** Ends a message about an unknown word: "Did you mean …?" if a choice is close, and then the list of choices. */
export function suggestChoices(word: string, choices: readonly string[]): string {
  if (choices.length === 0) return "There are none.";
  const list = `The choices are ${choices.slice(0, MAX_LISTED).join(", ")}${choices.length > MAX_LISTED ? ", …" : "."}`;
  const [nearest] = choices
    .map((choice) => ({ choice, edits: editDistance(word.toLowerCase().slice(0, 100), choice.toLowerCase()) }))
    .filter(({ choice, edits }) => edits <= Math.max(1, Math.floor(choice.length / 3)))
    .sort((a, b) => a.edits - b.edits);
  const stem = word.toLowerCase().replace(/\(.*/, ""); // SQL writes decimal(10,2)
  const likely = choices.find((choice) => choice === stem || SYNONYMS.get(choice)?.includes(stem)) ?? nearest?.choice;
  return likely === undefined ? list : `Did you mean ${likely}? ${list}`;
}

/** Whether a word differs from a name by one slip at most, in any letter case. */
export function isMisspelling(word: string, name: string): boolean {
  return editDistance(word.toLowerCase().slice(0, 100), name.toLowerCase()) <= (word.length > 2 ? 1 : 0);
}

/** The names that other tools use for our types and keys. */
const SYNONYMS = new Map([
  ["string", ["text", "str", "varchar"]],
  ["int64", ["int", "integer", "bigint", "long"]],
  ["decimal", ["number", "numeric", "money"]],
  ["double", ["float", "float64", "real"]],
  ["boolean", ["bool"]],
  ["timestamp", ["datetime", "timestamptz"]],
  ["ndjson", ["jsonl"]],
  ["csv", ["tsv"]],
  ["optional", ["nullable", "required"]],
  ["pattern", ["regex"]],
  ["delimiter", ["sep", "separator"]],
  ["key", ["primary_key", "unique"]],
]);

/** Counts the insertions, deletions, substitutions and swaps of adjacent characters that turn `a` into `b`. */
function editDistance(a: string, b: string): number {
  let older: number[] = [];
  let previous = Array.from({ length: b.length + 1 }, (_, j) => j);
  for (let i = 1; i <= a.length; i++) {
    const row = [i];
    for (let j = 1; j <= b.length; j++) {
      const replaced = previous[j - 1]! + (a[i - 1] === b[j - 1] ? 0 : 1);
      const swapped = i > 1 && j > 1 && a[i - 1] === b[j - 2] && a[i - 2] === b[j - 1] ? older[j - 2]! + 1 : Infinity;
      row.push(Math.min(previous[j]! + 1, row[j - 1]! + 1, replaced, swapped));
    }
    [older, previous] = [previous, row];
  }
  return previous[b.length]!;
}
