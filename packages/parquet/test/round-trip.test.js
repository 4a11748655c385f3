import * as fc from "fast-check";
import { expect, test } from "vitest";
import { createColumn } from "#parquet";
import { query } from "../../../test/support/duckdb.js";
import { openTable, rowsInFooter } from "./tables.js";

const hex = (text) => Buffer.from(text).toString("hex");
const byBytes = (a, b) => Buffer.compare(Buffer.from(a), Buffer.from(b));
const byValue = (a, b) => (a < b ? -1 : Number(a > b));

/** Generates arbitraries whose values either span the whole range or cluster within some bits of one point. */
function integers(min, max) {
  const clamp = (value) => (value < min ? min : value > max ? max : value);
  return fc
    .tuple(fc.bigInt({ min, max }), fc.boolean(), fc.integer({ min: 0, max: 66 }))
    .map(([centre, atZero, bits]) => {
      if (bits > 56) return fc.bigInt({ min, max });
      const spread = 2n ** BigInt(bits);
      return fc.bigInt({ min: -spread, max: spread }).map((offset) => clamp((atZero ? 0n : centre) + offset));
    });
}

const integerKind = (type, limit, rest) => ({
  type,
  valueArbitraries: integers(-limit - (type.kind.startsWith("int") ? 1n : 0n), limit),
  select: "v::VARCHAR",
  parse: BigInt,
  literal: (value) => `${value}`,
  order: byValue,
  ...rest,
});

function decimalKind(precision, scale) {
  const text = (value) => {
    const digits = (value < 0n ? -value : value).toString().padStart(scale + 1, "0");
    return `${value < 0n ? "-" : ""}${digits.slice(0, -scale)}.${digits.slice(-scale)}`;
  };
  return integerKind({ kind: "decimal", precision, scale }, 10n ** BigInt(precision) - 1n, {
    sqlType: `DECIMAL(${precision},${scale})`,
    parse: (value) => BigInt(value.replace(".", "")),
    literal: (value) => `'${text(value)}'::DECIMAL(${precision},${scale})`,
  });
}

const textKind = (kind, values, rest) => ({
  type: { kind },
  valueArbitraries: values,
  select: "hex(v::VARCHAR)",
  parse: (value) => Buffer.from(value, "hex").toString(),
  literal: (value) => `decode(unhex('${hex(value)}'))`,
  order: byBytes,
  ...rest,
});

const edgeCaseText = fc.string({
  unit: fc.constantFrom("a", "b", "\0", "\x7f", "é", "\ud7ff", "\uffff", "\u{10ffff}"),
});

const KINDS = [
  textKind(
    "string",
    fc.constantFrom(
      fc.string({ unit: "binary" }),
      edgeCaseText,
      edgeCaseText.map((end) => `${"x".repeat(60)}${end}`),
      edgeCaseText.map((end) => `${"\u{10ffff}".repeat(60)}${end}`),
    ),
    { sqlType: "VARCHAR" },
  ),
  textKind("json", fc.constant(fc.json({ maxDepth: 1 })), { sqlType: "JSON", filtered: "v::VARCHAR" }),
  integerKind({ kind: "int32" }, 2n ** 31n - 1n, { sqlType: "INTEGER" }),
  integerKind({ kind: "int64" }, 2n ** 63n - 1n, { sqlType: "BIGINT" }),
  integerKind({ kind: "boolean" }, 1n, {
    sqlType: "BOOLEAN",
    valueArbitraries: fc.constant(fc.constantFrom(0n, 1n)),
    select: "v::INTEGER",
    literal: (value) => `${value === 1n}`,
  }),
  integerKind({ kind: "date" }, 700_000n, {
    sqlType: "DATE",
    select: "v - DATE '1970-01-01'",
    literal: (value) => `DATE '1970-01-01' + (${value})`,
  }),
  integerKind({ kind: "timestamp" }, 6n * 10n ** 16n, {
    sqlType: "TIMESTAMP WITH TIME ZONE",
    select: "epoch_us(v)",
    literal: (value) => `make_timestamptz(${value}::BIGINT)`,
  }),
  decimalKind(9, 2),
  decimalKind(18, 4),
  decimalKind(19, 1),
  decimalKind(38, 10),
  {
    type: { kind: "double" },
    sqlType: "DOUBLE",
    valueArbitraries: fc.constantFrom(
      fc.double({ noNaN: true, noDefaultInfinity: true }),
      fc.constantFrom(-0, 0, 1, -1),
    ),
    select: "v::VARCHAR",
    parse: Number,
    literal: (value) => `'${value}'::DOUBLE`,
    order: byValue,
  },
];

/** Generates row groups made of runs, so that every encoding is used. Some runs follow a rolled-back value. */
function scenarios(kind) {
  return fc.tuple(kind.valueArbitraries, fc.boolean()).chain(([value, optional]) => {
    const run = fc.record({
      value: optional ? fc.option(value) : value,
      times: fc.oneof({ weight: 4, arbitrary: fc.constant(1) }, fc.integer({ min: 0, max: 70 })),
      rolledBack: fc.option(fc.tuple(fc.option(value)), { freq: 2 }),
    });
    return fc.record({
      optional: fc.constant(optional),
      compression: fc.constantFrom("zstd", "snappy", "gzip", "none"),
      groups: fc.array(
        fc.record({ runs: fc.array(run, { maxLength: 50, size: "max" }), repeats: fc.constantFrom(1, 1, 9) }),
        { maxLength: 3 },
      ),
      probe: value,
      probeAt: fc.nat(),
    });
  });
}

function write(kind, { optional, compression, groups }) {
  const file = openTable([createColumn("v", kind.type, optional)], { compression });
  const committed = [];
  for (const { runs, repeats } of groups) {
    for (const { value, times, rolledBack } of Array(repeats).fill(runs).flat()) {
      for (let time = 0; time < times; time++) {
        file.add(value);
        committed.push(value);
      }
      if (rolledBack) file.stage(...rolledBack);
    }
    file.table.flush();
  }
  return { ...file.finish(), committed };
}

test.each(KINDS)("DuckDB reads back $sqlType, in full and with filters", async (kind) => {
  const property = async (scenario) => {
    const { path, bytes, totals, committed } = write(kind, scenario);
    expect(totals).toEqual({ rows: committed.length, bytes: bytes.length });
    expect(rowsInFooter(bytes)).toBe(committed.length);
    expect(await query(`DESCRIBE FROM '${path}'`)).toMatchObject([{ column_name: "v", column_type: kind.sqlType }]);
    const rows = await query(`SELECT ${kind.select} AS v FROM '${path}'`);
    expect(rows.map(({ v }) => (v === null ? null : kind.parse(v)))).toEqual(committed);

    const present = committed.filter((value) => value !== null).sort(kind.order);
    const expected = { "IS NULL": committed.length - present.length, "IS NOT NULL": present.length };
    const probes = present.length > 0 ? [present[0], present.at(-1), present[scenario.probeAt % present.length]] : [];
    for (const probe of [scenario.probe, ...probes]) {
      const signs = present.map((value) => Math.sign(kind.order(value, probe)));
      for (const [operator, sign] of [
        ["<", -1],
        ["=", 0],
        [">", 1],
      ]) {
        expected[`${operator} ${kind.literal(probe)}`] = signs.filter((other) => other === sign).length;
      }
    }
    const counts = Object.keys(expected).map(
      (filter) =>
        `SELECT $$${filter}$$ AS filter, count(*)::INTEGER AS n FROM '${path}' WHERE ${kind.filtered ?? "v"} ${filter}`,
    );
    const found = await query(counts.join(" UNION ALL "));
    expect(Object.fromEntries(found.map(({ filter, n }) => [filter, n]))).toEqual(expected);
  };
  await fc.assert(fc.asyncProperty(scenarios(kind), property), { seed: 20_261_231, numRuns: 25 });
});
