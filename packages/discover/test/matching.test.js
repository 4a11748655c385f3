import { expect, it } from "vitest";
import { hasReadableFormat, isTemporaryKey, matchKey } from "#discover";
import { batchContract } from "../../load/test/batch-suite.js";
import { contractOf } from "../../load/test/lake.js";

const csvContract = (changes) => contractOf({ format: "csv", ...changes }).contract;
const isRead = (key, { include = ["**/*"], ...changes } = {}) =>
  matchKey(csvContract(changes), key, { include }).kind !== "unmatched";

it.each(["x.csv.filepart", "x.csv._COPYING_", "x.inprogress", "x.csv.UPLOADING", "day_$folder$", "_tmp/x.csv"])(
  "never reads the temporary name %s, even if a pattern names it",
  (key) => {
    expect(isTemporaryKey(key)).toBe(true);
    expect(isRead(key, { include: [key] })).toBe(false);
    expect(hasReadableFormat(csvContract(), key)).toBe(false);
  },
);

it.each(["a.csv.bak", "a.CSV.sha256", "a.csv.gz.md5", "a.dat.gz.md5", "a.csv.bak.gz", "a.csv.1.old", "a.csv~"])(
  "does not read %s under a format, and does not call it temporary",
  (key) =>
    expect([isRead(key), hasReadableFormat(csvContract(), key), isTemporaryKey(key)]).toEqual([false, false, false]),
);

it.each(["a", "a.dat", "a.b.txt", "a.csv.001", "a.csv.1.gz", "a.json.csv", "a.csv.d/b.txt", "a.csvx.txt"])(
  "reads %s under a format",
  (key) => expect([isRead(key), hasReadableFormat(csvContract({ path: "other.csv" }), key)]).toEqual([true, true]),
);

it.each([
  ["a.csv.txt", { include: ["**/*", "*.txt"] }, true],
  ["a.csv.txt", { include: ["*.{csv,txt}"] }, true],
  ["a.csv.txt.gz", { path: "*.txt" }, true],
  ["a.csv.2026-03-01", { path: "a.csv.{day}" }, true],
  ["mon/items.csv.txt", batchContract({ items: "{batch}/items.csv.txt" }), true],
  ["a.csv.txt", { include: ["*.csv*"] }, false],
  ["a.csv.txt.gz", { include: ["*.gz"] }, false],
  ["mon/a.csv.txt", { path: "{day}/*" }, false],
  ["mon/items.csv.txt", batchContract({ items: "{batch}/items*" }), false],
])("reads %s only if a pattern names its suffix: %j", (key, options, expected) => {
  expect(isRead(key, options)).toBe(expected);
});

it("leaves a trailing suffix to discovery when it is not given the settings", () => {
  expect(matchKey(csvContract(), "a.csv.txt").kind).toBe("file");
});

it.each([
  ["xlsx", true],
  [["parquet", "json"], true],
  [["ndjson", "json"], false],
])("under the format %j, a CSV file is unmatched, and whether it may hold fixed rejects is %s", (format, mayBeFix) => {
  expect(isRead("a.csv", { format })).toBe(false);
  expect(hasReadableFormat(csvContract({ format }), "a.csv")).toBe(mayBeFix);
});
