import { expect, test } from "vitest";
import { convert } from "#convert";
import { peekRejectsOwner } from "#convert/sampling";
import { convertFiles, makeContract, makeRequest, readProblems, readRows, tinyBounds } from "./conversions.js";
import { convertFix, exportRejects, fixedCsv, LOAD, loadedRows, mark } from "./fixes.js";

const keyed = (on_duplicate) =>
  makeContract({ columns: { id: "int32", note: "string" }, table: { key: ["id"], on_duplicate }, max_bad: 99 });
const fixOf = (rows) => ({ "fixed.csv": fixedCsv("id,note", rows) });
const notesOf = async (result) => (await readRows(result)).map(([, note]) => note);
/** Records 1 and 4 load, with the keys 10 and 40. */
const ORIGINAL = { "in.csv": "id,note\n10,r1\nx,r2\nx,r3\n40,r4\nx,r5\nx,r6\n" };

test.for([
  ["quarantine", ["r5"], [0, 0, 0, 5], []],
  ["keep_first", ["r3", "r5"], [2, 3, 6, 5], [4]],
  ["keep_last", ["r2", "r6"], [2, 3, 6, 5], [1]],
])("under %s, a fixed record competes from its original position", async ([rule, notes, originals, displaced]) => {
  const contract = keyed(rule);
  const against = [loadedRows(await convertFiles(contract, ORIGINAL))];
  const files = fixOf([
    [2, 10, "r2"],
    [3, 40, "r3"],
    [6, 50, "r6"],
    [5, 50, "r5"],
  ]);
  for (const bounds of [undefined, tinyBounds(16)]) {
    const fixed = await convertFix(contract, files, against, { bounds });
    expect(await notesOf(fixed)).toEqual(notes);
    expect(fixed.fix).toMatchObject({ originals, displaced });
  }
});

test("rows that no longer count, or that the file replaces, hold no key", async () => {
  const contract = keyed("quarantine");
  const original = await convertFiles(contract, ORIGINAL);
  const first = await convertFix(
    contract,
    fixOf([
      [2, 20, "a"],
      [3, 30, "a"],
      [5, 50, "a"],
    ]),
    [loadedRows(original)],
  );
  const swapped = fixOf([
    [2, 30, "b2"],
    [3, 20, "b3"],
    [4, 40, "b4"],
    [6, 50, "b6"],
    [0, 10, "added"],
  ]);
  const second = await convertFix(contract, swapped, [loadedRows(original), loadedRows(first, [3])]);
  expect(await notesOf(second)).toEqual(["b2", "b3", "b4", "b6"]);
});

test("a record that is refused leaves its earlier form in place, with its key", async () => {
  const contract = keyed("quarantine");
  const original = loadedRows(await convertFiles(contract, ORIGINAL));
  const first = await convertFix(
    contract,
    fixOf([
      [2, 20, "a"],
      [3, 30, "a"],
      [5, 50, "a"],
    ]),
    [original],
  );
  const shifted = fixOf([
    [5, 30, "b"],
    [3, 20, "b"],
    [2, 10, "b"],
    [6, 60, "b6"],
  ]);
  const second = await convertFix(contract, shifted, [original, loadedRows(first)]);
  expect(second.fix.originals).toEqual([0, 0, 0, 6]);
  expect(await notesOf(second)).toEqual(["b6"]);
});

test("an added row comes last, and is never displaced, since it has no original number", async () => {
  const contract = keyed("keep_last");
  const original = await convertFiles(contract, ORIGINAL);
  const first = await convertFix(
    contract,
    fixOf([
      [0, 40, "added"],
      [6, 40, "r6"],
    ]),
    [loadedRows(original)],
  );
  expect([await notesOf(first), first.fix.displaced]).toEqual([["added"], [4]]);
  const second = await convertFix(contract, fixOf([[0, 40, "again"]]), [loadedRows(original, [4]), loadedRows(first)]);
  expect([await notesOf(second), second.fix.displaced]).toEqual([[], []]);
});

/** Each type, with a value for each number. Neighbours differ only in digits that a float or a Date would lose. */
const TYPES = [
  ["string", (n) => `"${n % 2 ? "\uFEFF" : ""}é${n >> 1}"`],
  ["int32", (n) => n - 100],
  ["int64", (n) => -(2n ** 62n) + BigInt(n)],
  ["double", (n) => n / 7],
  [{ type: "decimal", precision: 9, scale: 2 }, (n) => `-${n}.01`],
  [{ type: "decimal", precision: 18, scale: 2 }, (n) => `${10n ** 15n + BigInt(n)}.01`],
  [{ type: "decimal", precision: 38, scale: 2 }, (n) => `-${10n ** 34n + BigInt(n)}.01`],
  ["date", (n) => new Date((n - 100) * 86_400_000).toISOString().slice(0, 10)],
  ["timestamp", (n) => `1960-01-01T00:00:00.${String(n).padStart(6, "0")}Z`],
];

test.for(TYPES.map((type, index) => [...type, ["zstd", "snappy", "gzip", "none"][index % 4]]))(
  "compares keys of %j exactly, over many row groups",
  async ([type, valueOf, compression]) => {
    const value = Object.assign({ optional: true }, typeof type === "string" ? { type } : type);
    const contract = makeContract({
      columns: { value, odd: "boolean" },
      table: { key: ["value", "odd"] },
      max_bad: 9999,
    });
    // Every third number is left out. With two rows for a value, the column may have a dictionary or not.
    for (const flags of [[true], [true, false]]) {
      const numbers = Array.from({ length: 9000 }, (_, n) => n).filter((n) => n % 3 > 0);
      const text = `value,odd\n,true\n${numbers.flatMap((n) => flags.map((flag) => `${valueOf(n)},${flag}\n`)).join("")}`;
      const bounds = { rowGroupBytes: 60_000, batchRows: 512 };
      const original = await convert({ ...makeRequest(contract, { "in.csv": text }, { bounds }), compression });
      const tried = [0, 1, 2, 3, 4500, 4501, 8997, 8999].map((n) => [20_000 + n, valueOf(n), true]);
      const files = { "fixed.csv": fixedCsv("value,odd", [...tried, [30_000, "", true], [30_001, "", false]]) };
      const fixed = await convertFix(contract, files, [loadedRows(original)], { bounds: { keyBytes: 16_000 } });
      expect(fixed.fix.originals.filter(Boolean)).toEqual([20_000, 20_003, 24_500, 28_997, 30_001]);
    }
  },
);

test("a key column that an older revision lacked is null in its rows", async () => {
  const original = await convertFiles(keyed("quarantine"), ORIGINAL);
  const columns = { id: "int32", note: "string", part: { type: "int32", optional: true, may_be_absent: true } };
  const newer = makeContract({ columns, table: { key: ["id", "part"] }, max_bad: 9 });
  const files = {
    "fixed.csv": fixedCsv("id,note,part", [
      [2, 10, "null", ""],
      [3, 10, "one", 1],
    ]),
  };
  expect(await notesOf(await convertFix(newer, files, [loadedRows(original)]))).toEqual(["one"]);
});

test("keys of nested tables are checked too, and a record that breaks one displaces nothing", async () => {
  const tables = {
    t: { key: ["id"], on_duplicate: "keep_last", columns: { id: "int32" } },
    items: { parent: "t", each: "items", inherit: ["id"], key: ["sku"], columns: { sku: "string" } },
  };
  const contract = makeContract({ tables, max_bad: 9 });
  const order = (id, skus, record) =>
    JSON.stringify({ _rejected_because: record && mark(record), id, items: [...skus].map((sku) => ({ sku })) });
  const original = await convertFiles(contract, {
    "in.ndjson": [order(1, "a"), order(2, "b"), order(3, "c")].join("\n"),
  });
  const text = [order(1, "ax", 4), order(2, "c", 5), order(6, "yy", 6), order(7, "b", 7)].join("\n");
  const fixed = await convertFix(contract, { "fixed.ndjson": text }, [loadedRows(original)]);
  expect(fixed.fix).toMatchObject({ originals: [4, 0, 0, 0], displaced: [1] });
  expect(await readRows(fixed, "items")).toEqual([
    ["1", "a"],
    ["1", "x"],
  ]);
});

const batch = makeContract({
  max_bad: 9,
  tables: {
    orders: { file: "{batch}/orders.csv", key: ["id"], columns: { id: "int32" } },
    lines: { file: "{batch}/lines.csv", references: { order: "orders.id" }, columns: { order: "int32" } },
  },
});
const BATCH = { "b/orders.csv": "id\n1\ntwo\n3\n", "b/lines.csv": "order\n1\n2\n4\nthree\n" };

test("in a batch, a fixed child finds its parent in the original load or in a fix", async () => {
  const original = await convertFiles(batch, BATCH);
  const orders = String(await exportRejects(batch, original, "orders")).replace("two", "2");
  const lines = String(await exportRejects(batch, original, "lines")).replace("three", "3");
  const [file] = makeRequest(batch, { "any.csv": lines }).files;
  expect(await peekRejectsOwner(file, batch)).toEqual({ load: LOAD, table: "lines" });

  const fixLines = (against) => convertFix(batch, { "any.csv": lines }, against, { table: "lines" });
  const early = await fixLines([loadedRows(original)]);
  expect(early.fix.originals).toEqual([0, 0, 4]);
  expect(await readProblems(early)).toMatchObject([{ code: "missing_parent" }, { code: "missing_parent" }]);
  expect(await readRows(early, "orders")).toEqual([]);
  expect(String(await exportRejects(batch, early, "lines"))).toContain(mark(3, "lines"));

  const parents = await convertFix(batch, { "any.csv": orders }, [loadedRows(original)], { table: "orders" });
  expect([await readRows(parents, "orders"), await readRows(parents, "lines")]).toEqual([[["2"]], []]);
  expect(await readRows(await fixLines([loadedRows(original), loadedRows(parents)]), "lines")).toEqual([["2"], ["3"]]);
  expect((await fixLines([loadedRows(original, [3], ["orders"]), loadedRows(parents)])).fix.originals).toEqual([
    2, 0, 0,
  ]);
  // With no word of what is loaded, references cannot be checked.
  expect((await fixLines(undefined)).fix.originals).toEqual([2, 3, 4]);
});

test.for([
  ["no table", batch, undefined],
  ["an unknown table", batch, "other"],
  ["a table, outside a batch", keyed("quarantine"), "t"],
])("refuses marks that name %s", async ([, contract, table]) => {
  const text = fixedCsv("id,note", [[2, 2, "a"]], table);
  expect(await convertFix(contract, { "any.csv": text }, [], { table })).toMatchObject({
    error: { code: "bad_rejects" },
    sizes: [text.length],
  });
});
