import * as fc from "fast-check";
import { describe, expect, test } from "vitest";
import {
  compressionOf,
  formatBudget,
  formatOf,
  fullMatchRegExp,
  matchPath,
  parseBudget,
  parseDatePattern,
  parseDuration,
} from "#contract";
import { usageErrorOf } from "./support.js";

describe("path patterns", () => {
  test.each([
    ["{day}/store_{store}.csv", "2026-03-01/store_017.csv", { day: "2026-03-01", store: "017" }],
    ["{day}/store_{store}.csv", "2026-03-01/store_017.csv.GZ", { day: "2026-03-01", store: "017" }],
    ["{day}/store_{store}.csv", "old/2026-03-01/store_017.csv", null],
    ["{day}/store_{store}.csv", "2026-03-01/store_.csv", null],
    ["a.csv", "aXcsv", null],
    ["**/{name}.csv", "a.csv.zst", { name: "a" }],
    ["**/{name}.csv", "x/y\nz/a.csv", { name: "a" }],
    ["{day}/**", "mon/a/b.csv", { day: "mon" }],
    ["*_{day}.csv", "sales_north_mon.csv", { day: "mon" }],
    ["{store}_*.csv", "017_export_final.csv", { store: "017" }],
    ["{batch}/orders_{batch}.csv", "a_b/orders_a_b.csv", { batch: "a_b" }],
    ["{batch}/orders_{batch}.csv", "mon/orders_tue.csv", null],
  ])("%s on %j", (pattern, key, captures) => expect(matchPath(pattern, key)).toEqual(captures));

  test("a capture may have any name", () => {
    expect(Object.entries(matchPath("{__proto__}.csv", "a.csv"))).toEqual([["__proto__", "a"]]);
  });

  test("a pattern on which a regular expression would backtrack exponentially finishes", () => {
    expect(matchPath(`${"*a".repeat(12)}{x}b`, "a".repeat(1000))).toBeNull();
  });

  test("agrees with the equivalent regular expression", async () => {
    const regexFor = { "*": "[^/]*", "**": ".*", "{x}": "x", "{y}": "y" };
    const step = fc.tuple(fc.constantFrom(...Object.keys(regexFor)), fc.constantFrom("a", "b", "a/", "_"));
    const key = fc.string({ unit: fc.constantFrom("a", "b", "/", "_"), maxLength: 12 });
    let matched = 0;
    const agrees = (steps, text) => {
      const seen = new Set();
      const source = steps.map(([part, literal]) => {
        if (part.startsWith("*")) return regexFor[part] + literal;
        const group = seen.has(part) ? `\\k<${regexFor[part]}>` : `(?<${regexFor[part]}>[^/]+?)`;
        seen.add(part);
        return group + literal;
      });
      const match = new RegExp(`^${source.join("")}!$`).exec(`${text}!`);
      if (match) matched++;
      expect(matchPath(`${steps.flat().join("")}!`, `${text}!`)).toEqual(match && { ...match.groups });
    };
    await fc.assert(fc.property(fc.array(step, { minLength: 1, maxLength: 4 }), key, agrees), {
      seed: 1,
      numRuns: 3000,
    });
    expect(matched).toBeGreaterThan(50);
  });
});

test.each([
  [null, "a.CSV", "csv", null],
  [null, "a.tsv.gz", "csv", "gzip"],
  [null, "a.jsonl.ZST", "ndjson", "zstd"],
  [null, "a.json", "json", null],
  [null, "a.txt", null, null],
  [null, "a.csv/part", null, null],
  [null, "a.constructor", null, null],
  ["ndjson", "a.json", "ndjson", null],
  ["csv", "export", "csv", null],
  ["csv", "a.XLSX", null, null],
  ["csv", "a.csv.zip", null, null],
  ["csv", "a.tar.gz", null, "gzip"],
  [null, "a.xlsx", null, null],
  ["csv", "a.parquet", null, null],
  ["xlsx", "a.csv", null, null],
  ["xlsx", "a.xls", null, null],
  ["parquet", "000000_0", "parquet", null],
  [["csv", "xlsx"], "a.XLSX", "xlsx", null],
  [["csv", "xlsx"], "a.json", null, null],
  [["csv", "xlsx"], "a.txt", null, null],
  [["csv", "fixed"], "a.txt.gz", "fixed", "gzip"],
])("under format %s, %s is %s", (format, name, expected, compression) => {
  expect([formatOf({ formats: [format ?? []].flat() }, name), compressionOf(name)]).toEqual([expected, compression]);
});

describe("date patterns", () => {
  test("fields, widths and quoted text", () => {
    const tokens = parseDatePattern("EEE d MMMM uu 'at' h 'o''clock' a''XXX");
    expect(tokens.map((token) => token.text ?? `${token.field}${token.width}`).join("|")).toBe(
      "weekday3| |day1| |month4| |year2| at |hour121| o'clock |meridiem1|'|offset3",
    );
  });

  test.each(["yyyyMMddHHmmssSSS", "dMMMyyyy", "M/d/y", "yyyy年M月d日", "yyyy-MM-dd'T'HH:mm:ss.SSSSSSZ"])(
    "%s is unambiguous",
    (pattern) => expect(parseDatePattern(pattern).map((token) => token.field)).toContain("month"),
  );

  test.each([
    ["YYYY-MM-dd", "write yyyy"],
    ["yyyy-MM-DD", "write dd"],
    ["dd/mm/yyyy", "write MM"],
    ["dd/mm/yyyy HH:mm", "write MM"],
    ["dd/MM/yyyy HH:MM", "write mm"],
    ["dd/MM/yyyy hh:mm", "add a"],
    ["dd/MM/yyyy HH:mm a", "goes with h"],
    ["dd/MM/yyyy HH:mm:SS", "write ss"],
    ["dd/MM/yyyy HH:ss", "needs its minute"],
    ["dd/MM", "needs a year"],
    ["dd/MM/yyyy yy", "year comes twice"],
    ["Mdyyyy", "full widths"],
    ["ddd/MM/yyyy", "d, dd"],
    ["yyyy-MM-ddTHH", "single quotes"],
    ["yyyy-MM-dd 'at", "never closed"],
    ["%Y-%m-%d", "not % codes"],
  ])("%s is refused", async (pattern, message) =>
    expect(await usageErrorOf(() => parseDatePattern(pattern))).toContain(message),
  );
});

test("a regular expression matches the whole text", () => {
  expect(["a", "b", "ab", "a\n"].map((text) => fullMatchRegExp("a|b").test(text))).toEqual([true, true, false, false]);
  expect(fullMatchRegExp(".").test("🍋")).toBe(true);
  expect(fullMatchRegExp(String.raw`\d\-[a\-c]\_\\-`).test("1--_\\-")).toBe(true);
  expect(fullMatchRegExp(String.raw`[a\-c]`).test("b")).toBe(false);
  expect(() => fullMatchRegExp("a)|(b")).toThrow(SyntaxError);
});

test("a budget is a count or a percentage", async () => {
  expect(["7", "0.10%", "100%"].map((text) => formatBudget(parseBudget(text)))).toEqual([7, "0.10%", "100%"]);
  expect(parseBudget("0.10%")).toEqual({ percent: "0.10" });
  for (const text of ["0.1", "-1", "101%", "", "%"])
    expect(await usageErrorOf(() => parseBudget(text))).toContain("0.1%");
});

test("a duration is a positive number with a unit", async () => {
  expect(["250ms", "1.5s", "2m", "6h", "90d"].map(parseDuration)).toEqual([250, 1500, 120e3, 216e5, 7776e6]);
  for (const text of ["30", "0s", "1M", "-1s", ""])
    expect(await usageErrorOf(() => parseDuration(text))).toContain("30s");
});
