// Whatever types a draft picks, every value of its samples must come back from the Parquet with the same meaning.
import { Decimal } from "decimal.js";
import * as fc from "fast-check";
import { expect, test } from "vitest";
import { draftAndLoad } from "./support.js";

const RUNS = { seed: Number(process.env.SEED ?? 7), numRuns: Number(process.env.RUNS ?? 60) };
const NULL_MARKERS = ["", "NA", ":", "..", "-"];

const words = fc.string({ unit: fc.constantFrom(..."abZé価 ,;|\t\"'\n#:{[\\.1".split("")), maxLength: 6 });
const days = fc.date({ min: new Date("1900-01-01"), max: new Date("2100-01-01"), noInvalidDate: true });

/** Generators for each kind of column. A value has its raw text, and the result expected if the column gets a type. */
function columnKinds(mark) {
  const decimal = (digits, places) => new Decimal(`${digits}e-${places}`).toFixed(places);
  const grouped = (plain) => plain.replace(".", "_").replace(/\B(?=(\d{3})+_)/g, mark === "." ? "," : ".");
  const digits = fc.oneof(fc.integer(), fc.bigInt({ min: -(10n ** 24n), max: 10n ** 24n }));
  const iso = days.map((day) => day.toISOString());
  return [
    words.map((text) => ({ raw: `w${text}x` })),
    fc.nat(999).map((code) => ({ raw: String(code).padStart(4, "0") })),
    digits.map((number) => ({ raw: String(number), expected: String(number) })),
    fc.tuple(digits, fc.constantFrom(1, 2, 5)).map((parts) => {
      const expected = decimal(...parts);
      return { raw: expected.replace(".", mark), expected };
    }),
    digits.map((number) => ({ raw: grouped(decimal(number, 2)).replace("_", mark), expected: decimal(number, 2) })),
    fc.boolean().map((flag) => ({ raw: flag ? "Yes" : "no", expected: String(flag) })),
    iso.map((expected) => ({ raw: expected, expected })),
    ...["$3/$2/$1", "$2/$3/$1", "$1-$2-$3"].map((order) =>
      iso.map((time) => ({ raw: time.replace(/(\d+)-(\d+)-(\d+).*/, order), expected: time.slice(0, 10) })),
    ),
  ];
}

function expectSameValue(type, loaded, expected) {
  if (type === "timestamp") expect(new Date(loaded).toISOString()).toBe(expected);
  else if (["int64", "decimal", "double"].includes(type)) expect(new Decimal(loaded).eq(expected), loaded).toBe(true);
  else expect(loaded).toBe(String(expected));
}

const csvFiles = fc.tuple(fc.constantFrom(".", ","), fc.integer({ min: 1, max: 8 })).chain(([mark, length]) => {
  const missing = fc.constantFrom(...NULL_MARKERS).map((raw) => ({ raw, expected: null }));
  const cells = (kind) => fc.array(fc.oneof(kind, kind, kind, missing), { minLength: length, maxLength: length });
  const column = fc.record({ name: words, cells: fc.constantFrom(...columnKinds(mark)).chain(cells) });
  return fc.record({
    columns: fc.array(column, { minLength: 1, maxLength: 5 }),
    delimiter: fc.constantFrom(",", ";", "\t", "|"),
    end: fc.constantFrom("\n", "\r\n"),
    title: fc.constantFrom([], ["Table 7", ""]),
    notes: fc.constantFrom([], ["", "Source: a survey"], ["", "* Revised", "© 2024"]),
  });
});

test("a draft loads its own CSV sample", () =>
  fc.assert(
    fc.asyncProperty(csvFiles, async ({ columns, delimiter, end, title, notes }) => {
      const quoted = (text) => (/[\n",;|\t]/.test(text) ? `"${text.replaceAll('"', '""')}"` : text);
      const rows = columns[0].cells.map((_, row) => [row + 1, ...columns.map(({ cells }) => cells[row].raw)]);
      const header = ["row", ...columns.map(({ name }, index) => `h${name}${"abcde"[index]}`)];
      const lines = [header, ...rows].map((cells) => cells.map(quoted).join(delimiter));
      const { contract, tables, warnings } = await draftAndLoad({ "a.csv": [...title, ...lines, ...notes].join(end) });
      // The lines of a value can each look like a row. Then the draft can only ask.
      fc.pre(!warnings.some((warning) => warning.includes("csv.quote")));

      expect(tables.t).toHaveLength(rows.length);
      for (const [index, { cells }] of columns.entries()) {
        const { name, type } = contract.tables[0].columns[index + 1];
        for (const [row, { raw, expected }] of cells.entries()) {
          const loaded = tables.t[row][name];
          if (type === "string") expect(loaded).toBe(raw || null);
          else if (expected === null) expect(loaded).toBeNull();
          else expectSameValue(type, loaded, expected);
        }
      }
    }),
    RUNS,
  ));

const key = fc.constantFrom("id", "a", "A", "a.b", "a_b", "", "0", "items", "coordinates", "x: y", "position");
const scalar = fc.oneof(
  fc.constantFrom(null, true, false, "", "NA", "007"),
  fc.integer(),
  fc.double({ noNaN: true, noDefaultInfinity: true }).map((number) => number + 0),
  words.map((text) => `w${text}`),
);
const { object } = fc.letrec((tie) => ({
  value: fc.oneof({ maxDepth: 3 }, scalar, tie("object"), fc.array(tie("value"), { maxLength: 3 })),
  object: fc.dictionary(key, tie("value"), { maxKeys: 3 }),
}));

test("a draft loads its own JSON sample", () =>
  fc.assert(
    fc.asyncProperty(fc.array(object, { minLength: 1, maxLength: 4 }), fc.nat(2), async (objects, form) => {
      const records = objects.map((fields, row) => ({ row, ...fields }));
      const { contract, tables, unknownFields } = await draftAndLoad(
        [
          { "a.json": JSON.stringify(records, null, 1) },
          { "a.json": JSON.stringify({ data: records }) },
          { "a.ndjson": records.map((record) => JSON.stringify(record)).join("\n") },
        ][form],
      );

      expect(unknownFields).toEqual([]);
      const valueAt = (value, { keys }) => keys.reduce((inner, step) => inner?.[step], value) ?? null;
      const sources = {};
      for (const { name: table, nested, columns } of contract.tables) {
        sources[table] = nested
          ? sources[nested.parent].flatMap((parent) => valueAt(parent, nested.each) ?? [])
          : records;
        expect(tables[table]).toHaveLength(sources[table].length);
        for (const [row, source] of sources[table].entries()) {
          for (const { name, type, fieldPaths } of columns) {
            const [loaded, expected] = [tables[table][row][name], valueAt(source, fieldPaths[0])];
            if (type === "json") expect(JSON.parse(loaded)).toEqual(expected);
            else if (expected === null || (type !== "string" && NULL_MARKERS.includes(expected)))
              expect(loaded).toBeNull();
            else expectSameValue(type, loaded, expected);
          }
        }
      }
    }),
    RUNS,
  ));
