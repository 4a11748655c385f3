import { basename, dirname } from "node:path";
import { withoutCompression } from "#contract";

const TRANSLITERATIONS: Readonly<Record<string, string>> = {
  "%": " pct ",
  "€": " eur ",
  "£": " gbp ",
  "#": " no ",
  "'": "",
  "’": "",
  ß: "ss",
  æ: "ae",
  ø: "o",
  ł: "l",
};
/** Words in a file's name that identify one delivery, and not the dataset. */
const DELIVERY_WORD = /^(?:|\d.*|week|part|v\d+|q[1-4])$/;
const MAX_NAME_LENGTH = 80;

/** `Charge (€)` gives `charge_eur`, and `pickupDateTime` gives `pickup_date_time`. The result may be empty. */
export function snakeCase(text: string): string {
  return text
    .replace(/(?<=\p{Ll})(?=\p{Lu})|(?<=\p{Lu})(?=\p{Lu}\p{Ll}{2})/gu, " ")
    .normalize("NFKD")
    .toLowerCase()
    .replace(/(?<=[a-z])\p{M}+/gu, "")
    .normalize()
    .replace(/[%€£#'’ßæøł]/g, (character) => TRANSLITERATIONS[character]!)
    .slice(0, MAX_NAME_LENGTH)
    .replace(/[^\p{L}\p{N}\p{M}]+/gu, " ")
    .trim()
    .replaceAll(" ", "_");
}

/** Makes a name that SQL accepts without quotes. `customer.customer_id` gives `customer_id`. */
export function columnNameFor(keys: readonly string[]): string {
  const words = keys.map(snakeCase).filter((word) => word !== "");
  const name = words.filter((word, index) => !words[index + 1]?.startsWith(`${word}_`)).join("_");
  if (/^(?:1[89]|2[01])\d\d$/.test(name)) return `year_${name}`;
  return /^\p{N}/u.test(name) ? `col_${name}` : name || "unnamed";
}

/** Makes a name for a table or a dataset, which must be ASCII. The result may be empty. */
export function tableNameFor(text: string): string {
  return snakeCase(text)
    .replace(/[^a-z\d]+/g, "_")
    .replace(/^[^a-z]+|_$/g, "");
}

/** Joins the words that all the file names share, without dates and serial numbers. It falls back on folder names. */
export function datasetNameFor(paths: readonly string[]): string {
  const stems = paths.map((path) => withoutCompression(basename(path)).replace(/\.[^.]*$/, ""));
  for (const names of [stems, paths.map((path) => basename(dirname(path)))]) {
    const [first = [], ...others] = names.map((name) => tableNameFor(name).split("_"));
    const shared = first.filter((word) => !DELIVERY_WORD.test(word) && others.every((words) => words.includes(word)));
    if (shared.length > 0) return shared.join("_");
  }
  return "records";
}

/** The first of `name`, `name_2`, `name_3`… that is not taken. */
export function uniqueName(name: string, isTaken: (name: string) => boolean): string {
  let candidate = name;
  for (let number = 2; isTaken(candidate); number++) candidate = `${name}_${number}`;
  return candidate;
}

export function singular(name: string): string {
  return name.replace(/ies$/, "y").replace(/(?<=[^su_])s$/, "");
}
