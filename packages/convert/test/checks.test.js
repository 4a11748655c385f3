// Random checks over three levels of tables. decimal.js says which records must fail, and both paths must agree with it.
import { Decimal } from "decimal.js";
import * as fc from "fast-check";
import { expect, onTestFinished, test, vi } from "vitest";
import { Recorder } from "../src/records/recorder.ts";
import { convertFiles, makeContract, readRows } from "./conversions.js";
import { convertFix, exportRejects } from "./fixes.js";
import { watchKernel } from "./kernel-records.js";
import { convertAndRead, forAll, listOf, oneOf } from "./properties.js";

const Exact = Decimal.clone({ precision: 1000 });
const ORDERS = { "=": [0], "!=": [-1, 1], "<>": [-1, 1], "<": [-1], "<=": [-1, 0], ">": [1], ">=": [0, 1] };
const METHODS = { "+": "plus", "-": "minus", "*": "times" };
const COLUMNS = {
  n: { type: "int64", optional: true },
  cents: { type: "decimal", scale: 2, optional: true },
  wide: { type: "decimal", precision: 38, scale: 7, optional: true },
};
/** Mostly small, so that sides are often equal, with some at the edges of 32, 53, 64 and 128 bits. */
const VALUES = {
  n: [
    ["0", "1", "-1", "2"],
    ["9223372036854775807", "-9223372036854775807", "3037000500", "9007199254740993"],
  ],
  cents: [
    ["0", "1", "0.50", "-0.01"],
    ["9999999999999999.99", "-42949672.96"],
  ],
  wide: [
    ["0", "2", "0.0000001", "-0.5"],
    ["-9999999999999999999999999999999.9999999", "922337203685.4775807"],
  ],
};
const NESTED = { t: ["items", "parts"], items: ["parts"], parts: [] };

const value = ([small, large]) =>
  fc.oneof({ arbitrary: oneOf(null, ...small, ...small), weight: 30 }, { arbitrary: oneOf(...large), weight: 1 });
const row = (nested) =>
  fc.record({ ...Object.fromEntries(Object.keys(VALUES).map((name) => [name, value(VALUES[name])])), ...nested });
const record = row({ items: listOf(row({ parts: listOf(row({}), 2) }), 3) });
const rowsOf = (outer, table) => outer[table] ?? outer.items.flatMap(({ parts }) => parts);

// An expression has its `text`, and gives its value `at` a row and, inside a sum, a nested row.
const constant = oneOf("0", "1", "-2", "0.5", "1.000", "18446744073709551616").map((text) => ({
  text,
  at: () => new Exact(text),
}));
const column = (table) =>
  oneOf(...Object.keys(COLUMNS)).map((name) => ({
    text: table ? `${table}.${name}` : name,
    at: (own, nested) => ((table ? nested : own)[name] === null ? null : new Exact((table ? nested : own)[name])),
  }));
const operation = (first, second) =>
  fc.tuple(first, oneOf("+", "-", "*"), second).map(([a, operator, b]) => ({
    text: `(${a.text} ${operator} ${b.text})`,
    at: (...rows) => a.at(...rows) && b.at(...rows) && a.at(...rows)[METHODS[operator]](b.at(...rows)),
  }));
const aggregate = (table) =>
  fc
    .tuple(oneOf("sum", "count"), fc.oneof(column(table), operation(column(table), fc.oneof(column(table), column()))))
    .map(([kind, of]) => ({
      text: `${kind}(${of.text})`,
      at(own) {
        const all = rowsOf(own, table).map((nested) => of.at(own, nested));
        const values = all.filter(Boolean);
        if (kind === "count") return new Exact(values.length);
        return all.length > 0 && values.length === 0 ? null : Exact.sum(0, ...values);
      },
    }));
const check = oneOf(...Object.keys(NESTED)).chain((table) => {
  const read = fc.oneof(column(), ...NESTED[table].map(aggregate));
  const any = fc.oneof(read, constant);
  const [left, right] = [fc.oneof(read, operation(any, operation(read, any))), fc.oneof(any, operation(any, any))];
  return fc.record({ table: fc.constant(table), left, comparison: oneOf(...Object.keys(ORDERS)), right });
});

/** The sides of the first row that fails. */
function findFailure({ table, left, comparison, right }, own) {
  const sides = (table === "t" ? [own] : rowsOf(own, table)).map((row) => [left.at(row), right.at(row)]);
  return sides.find(([a, b]) => a && b && !ORDERS[comparison].includes(a.comparedTo(b)));
}

function contractWith({ table, left, comparison, right }) {
  const tables = {
    t: { columns: COLUMNS },
    items: { parent: "t", each: "items", columns: COLUMNS },
    parts: { parent: "items", each: "parts", columns: COLUMNS },
  };
  tables[table].checks = [`${left.text} ${comparison} ${right.text}`];
  return makeContract({ tables, max_bad: "100%" });
}

test("a record fails a check just when decimal.js says so, with the kernel and without", async () => {
  const kernelRecords = watchKernel();
  const arbitraries = {
    check: fc.noBias(check),
    records: fc.noBias(fc.array(record, { minLength: 60, maxLength: 60 })),
  };
  await forAll(14, arbitraries, async ({ check, records }) => {
    const [contract, files] = [contractWith(check), { "in.json": JSON.stringify(records, null, 1) }];
    const outcome = await convertAndRead(contract, files);
    const failures = outcome.audited.map(({ record, value }) => {
      const sides = /left (\S+), right (\S+)/.exec(value).slice(1);
      return [record, ...sides.map((side) => new Exact(side).toFixed())];
    });
    const expected = records.flatMap((own, at) => {
      const sides = findFailure(check, own);
      return sides ? [[at + 1, ...sides.map((side) => side.toFixed())]] : [];
    });
    expect(failures).toEqual(expected);
    expect(await convertAndRead(contract, files, { bounds: { batchRows: 0 } })).toEqual(outcome);
  });
  expect(kernelRecords()).toBeGreaterThan(150);
});

const PADDED = Array.from({ length: 20 }, (_, at) => [` ${at % 5}`, at % 7 === 0 ? "x" : "y"]);

test.for([
  ["in.csv", {}, `a,b\r\n${PADDED.join("\r\n")}`],
  ["in.ndjson", {}, PADDED.map(([a, b]) => ` ${JSON.stringify({ a, b })} \n`).join("")],
  ["in.txt", { format: "fixed" }, PADDED.map((cells) => `${cells.join("")}\n`).join("")],
])("the kernel reads the records of %s that fail, and they are audited alike", async ([name, keys, text]) => {
  const at = (place) => keys.format && { at: place };
  const columns = { a: { type: "int32", ...at("1-2") }, b: { type: "string", ...at("3-3") } };
  const contract = makeContract({ columns, table: { checks: ["a * 0.5 > 0", "b != 'x'"] }, max_bad: 6, ...keys });
  const expected = await convertAndRead(contract, { [name]: text }, { bounds: { batchRows: 0 } });
  const begin = vi.spyOn(Recorder.prototype, "begin");
  onTestFinished(() => begin.mockRestore());
  expect(await convertAndRead(contract, { [name]: text })).toEqual(expected);
  expect([expected.counts.quarantined, begin.mock.calls.length]).toEqual([6, 0]);
});

test("a fixed reject is judged again", async () => {
  const contract = makeContract({ columns: { a: "int32", b: "int32" }, table: { checks: ["a = b"] }, max_bad: 2 });
  const rejects = await exportRejects(contract, await convertFiles(contract, { "in.csv": "a,b\n1,2\n3,4\n5,5\n" }));
  const result = await convertFix(contract, { "fixed.csv": rejects.toString().replace("1,2", "2,2") }, []);
  expect([await readRows(result), result.counts.quarantined]).toEqual([[["2", "2"]], 1]);
});
