import * as fc from "fast-check";
import { describe, expect, test } from "vitest";
import { formatType, isBatched, outputColumns, UsageError } from "#contract";
import { parseContract } from "#contract/parse";
import { parseBody, contractText, withColumns } from "./support.js";

const parseColumns = (columns, top) => parseBody(withColumns(columns, top)).tables[0].columns;
const names = (list) => list.map(({ name }) => name);

test("a minimal contract gets the documented defaults, as plain data", () => {
  const contract = parseBody(withColumns("a: string"));
  expect(structuredClone(contract)).toStrictEqual(contract);
  expect(contract).toMatchObject({
    revision: 0,
    formats: [],
    encoding: "utf-8",
    maxBad: { count: 0 },
    unknownFields: "ignore",
    limits: { sourceBytes: 1e11, expansion: 500, recordBytes: 16e6, records: null, depth: 128, timeMs: 216e5 },
    csv: { delimiter: null, quote: '"', escape: null, header: "find", shortRows: "refuse" },
    tables: [
      { nested: null, key: [], columns: [{ fieldPaths: [{ text: "a", keys: ["a"] }], nulls: null, trim: null }] },
    ],
  });
});

test("literal values keep their exact text", () => {
  const [code, big, price, day] = parseColumns(`
    code: { type: string, enum: [00042, NO, true, 1e3, 0x10], nulls: [NA, null, ~, ""], drop: [0.10] },
    big: { type: int64, min: -9223372036854775808, max: 9007199254740993 },
    price: { type: decimal, scale: 2, min: 0.10 },
    day: { type: date, min: 2024-02-29 }`);
  expect(code).toMatchObject({ enum: ["00042", "NO", "true", "1e3", "0x10"], nulls: ["NA", "null", "~", ""] });
  expect([code.drop[0], big.max, price.min, day.min]).toEqual(["0.10", "9007199254740993", "0.10", "2024-02-29"]);
});

test("columns keep their order, whatever they are called", () => {
  const written = ["b", "2024", "__proto__", "007", "constructor", "null", "1"];
  expect(names(parseColumns(written.map((name) => `${name}: string`).join(", ")))).toEqual(written);
});

test("an empty cell can be a boolean's false", () => {
  const tick = `tick: { type: boolean, optional: true, true_values: [X], false_values: [""] }`;
  expect(parseColumns(tick)[0].nulls).toEqual([]);
  expect(parseColumns(tick, `defaults: { nulls: ["", NA] }`)[0].nulls).toEqual(["NA"]);
});

test("a field path is dotted text, a list of keys, or one key with dots in it", () => {
  const [column] = parseColumns(`a: { type: string, from: geometry.coordinates.0, aliases: [[a.b, 1], Art.-Nr.] }`);
  expect(column.fieldPaths).toEqual([
    { text: "geometry.coordinates.0", keys: ["geometry", "coordinates", "0"] },
    { text: "a.b.1", keys: ["a.b", "1"] },
    { text: "Art.-Nr.", keys: ["Art.-Nr."] },
  ]);
});

test("an encoding's label becomes its name, and sizes and dialects are parsed", () => {
  const top = `encoding: Latin1\nlimits: { record_bytes: 2MiB, source_bytes: 1.5 GB }\ncsv: { quote: "", delimiter: "\\t" }`;
  expect(parseBody(withColumns("a: string", top))).toMatchObject({
    encoding: "windows-1252",
    limits: { recordBytes: 2097152, sourceBytes: 1.5e9 },
    csv: { quote: null, delimiter: "\t" },
  });
  expect(parseBody(withColumns("a: string", `csv: { escape: '"' }`)).csv.escape).toBeNull();
});

describe("defaults", () => {
  test("apply only to the columns whose type they suit", () => {
    const [text, count, price, day, at] = parseColumns(
      "text: string, count: int32, price: decimal, day: date, at: timestamp",
      `defaults: { scale: 2, round: down, min: 0, format: dd.MM.yyyy, timezone: UTC, case: upper, total: true }`,
    );
    expect(text).toMatchObject({ case: "upper", min: null, total: false });
    expect(count).toMatchObject({ scale: 0, round: null, min: "0", total: true, case: null });
    expect(price).toMatchObject({ precision: 18, scale: 2, round: "down" });
    expect(day).toMatchObject({ formats: ["dd.MM.yyyy"], min: null, timezone: null });
    expect(at).toMatchObject({ formats: ["iso"], timezone: "UTC" });
  });

  test("are overridden by a column's own options", () => {
    const [plain, own] = parseColumns(
      `plain: double, own: { type: double, thousands: ",", optional: false }`,
      `defaults: { decimal_mark: ",", thousands: ".", optional: true, may_be_absent: true }`,
    );
    expect(plain).toMatchObject({ decimalMark: ",", thousands: ".", mayBeAbsent: true });
    expect(own).toMatchObject({ decimalMark: ".", thousands: ",", optional: false, mayBeAbsent: false });
  });
});

test("anchors and merges work, for thousands of columns", () => {
  const copies = Array.from({ length: 2000 }, (_, index) => `c${index}: *money`).join(", ");
  const columns = parseColumns(`a: &money { type: decimal, scale: 2 }, b: { scale: 4, <<: *money }, ${copies}`);
  expect([columns.length, columns[1].scale, columns.at(-1).scale]).toEqual([2002, 4, 2]);
});

test("a table comes after those that it depends on", () => {
  const { tables } = parseBody(`tables:
    tags: { parent: lines, each: tags, inherit: [day], position: n, key: [day, n], columns: { tag: { type: string, from: . } } }
    lines: { file: "{batch}/l.json", references: { id: heads.id, day: heads.on }, columns: { id: string, day: date } }
    heads: { file: "{batch}/h.csv", columns: { id: string, on: date } }`);
  expect(names(tables)).toEqual(["heads", "lines", "tags"]);
  expect(tables[1].references).toEqual([{ table: "heads", columns: ["id", "day"], parentColumns: ["id", "on"] }]);
  expect(tables[2].nested).toMatchObject({ parent: "lines", inherit: ["day"], position: "n" });
  expect(tables[2].columns[0].fieldPaths[0].keys).toEqual([]);
});

test("a table's output columns are lineage, inherited, position, declared and _extra, in that order", () => {
  const contract = parseBody(`unknown_fields: keep\ntables:
    orders: { columns: { total: { type: decimal, scale: 2, optional: true } } }
    items: { parent: orders, each: items, inherit: [total], position: item, columns: { sku: string } }
    parts: { parent: items, each: parts, inherit: [item, total], position: part, columns: { made: date } }`);
  const [orders, , parts] = contract.tables.map((table) =>
    outputColumns(contract, table).map(({ name, type, optional, role, inherited }) =>
      [name, formatType(type), optional && "optional", inherited && "inherited", role].filter(Boolean).join(" "),
    ),
  );
  const lineage = ["source_file_sha256 string lineage", "source_record_number int64 lineage"];
  expect(orders).toEqual([...lineage, "total decimal(18,2) optional declared", "_extra json optional extra"]);
  expect(parts).toEqual([
    ...lineage,
    "item int32 inherited position",
    "total decimal(18,2) optional inherited declared",
    "part int32 position",
    "made date declared",
  ]);
});

test("a contract is batched when its tables have files", () => {
  expect(isBatched(parseBody(withColumns("a: string")))).toBe(false);
  expect(isBatched(parseBody(`tables: { t: { file: "{batch}/t.csv", columns: { a: string } } }`))).toBe(true);
});

test("a damaged contract is parsed or refused, and nothing else is thrown", async () => {
  const text = contractText(`path: "{day}/*.csv"
csv: { delimiter: ";", embedded: { x: y } }
tables:
  a:
    key: [id]
    columns:
      id: &s { type: string, enum: [a], aliases: [[p, q]] }
      day: { type: date, from_path: day, min: 2026-01-01 }
  b: { parent: a, each: x, inherit: [id], columns: { v: { <<: *s }, n: { type: decimal, scale: 2, max: 1.5 } } }
`);
  const insert = fc.constantFrom(
    "",
    "[",
    "]",
    "{}",
    "[]",
    ": ",
    "? ",
    "- ",
    "*",
    "&s ",
    "!!set ",
    "\n",
    "__proto__",
    ",",
  );
  const edit = fc.tuple(fc.nat(text.length), fc.nat(8), insert);
  const parsesOrRefuses = (edits) => {
    const damaged = edits.reduce((yaml, [at, cut, added]) => yaml.slice(0, at) + added + yaml.slice(at + cut), text);
    try {
      return parseContract(damaged, "c.yaml").contract.tables.length > 0;
    } catch (error) {
      if (!(error instanceof UsageError)) throw error;
      return /^c\.yaml:\d+: /.test(error.message);
    }
  };
  await fc.assert(fc.property(fc.array(edit, { maxLength: 2 }), parsesOrRefuses), { seed: 1, numRuns: 1000 });
});
