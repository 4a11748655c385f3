import type { Budget } from "./contract/contract.ts";
import { refuse } from "./usage-error.ts";

const MILLISECONDS = new Map(Object.entries({ ms: 1, s: 1e3, m: 6e4, h: 36e5, d: 864e5, w: 6048e5 }));
const BYTES = new Map([
  ...Object.entries({ "": 1, b: 1, kb: 1e3, mb: 1e6, gb: 1e9, tb: 1e12 }),
  ...Object.entries({ kib: 2 ** 10, mib: 2 ** 20, gib: 2 ** 30, tib: 2 ** 40 }),
]);

/** Parses a `max_bad` value: a count of records (`10`) or a percentage of them (`0.1%`). */
export function parseBudget(text: string): Budget {
  if (/^\d{1,15}$/.test(text)) return { count: Number(text) };
  const percent = /^(\d+(?:\.\d+)?) ?%$/.exec(text)?.[1];
  if (percent !== undefined && Number(percent) <= 100) return { percent };
  return refuse(`"${text}" is not a budget: give a count such as 10, or a percentage up to 100% such as 0.1%`);
}

/** Writes a budget as it appears in a contract or a manifest. */
export function formatBudget(budget: Budget): number | string {
  return "count" in budget ? budget.count : `${budget.percent}%`;
}

/** Returns a positive number of milliseconds. */
export function parseDuration(text: string): number {
  return parseQuantity(
    text,
    MILLISECONDS,
    "a duration: give a number above 0 and one of ms, s, m, h, d or w, such as 30s",
  );
}

/** Returns a positive number of bytes. */
export function parseSize(text: string): number {
  const expected = "a size: give bytes, or a number and KB, MB, GB, TB, KiB, MiB, GiB or TiB";
  return parseQuantity(text.toLowerCase(), BYTES, expected);
}

function parseQuantity(text: string, units: ReadonlyMap<string, number>, expected: string): number {
  const [, amount, unit = ""] = /^(\d+(?:\.\d+)?) ?([a-z]*)$/.exec(text) ?? [];
  const value = Math.round(Number(amount) * (units.get(unit) ?? Number.NaN));
  if (Number.isSafeInteger(value) && value > 0) return value;
  return refuse(`"${text}" is not ${expected}`);
}
