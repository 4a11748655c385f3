// The kernel may change only a conversion's speed. Each test compares it with the TypeScript readers, which do all the
// work under `batchRows: 0`.
import * as fc from "fast-check";
import { expect, test, vi } from "vitest";
import { fullMatchRegExp } from "#contract";
import { automatonFor } from "../src/fast-path/automaton.ts";
import { Recorder } from "../src/records/recorder.ts";
import { COLUMN_KINDS } from "./column-kinds.js";
import { makeContract, convertFiles, select } from "./conversions.js";
import { makeFeed } from "./feeds.js";
import { anyBounds, forAll, listOf, mutations, oneOf, convertAndRead, recordResults, textFrom } from "./properties.js";
import { contractForColumn, ROUTES, TEXT_ROUTES } from "./values.js";

const FORMATS = ["csv", "ndjson", "json"];
const seeds = fc.noShrink(fc.noBias(fc.nat()));
const withoutKernel = (contract, files, bounds) =>
  convertAndRead(contract, files, { bounds: { ...bounds, batchRows: 0 } });

/** Counts the records that the kernel loads during `work`. If it loaded none, agreement would prove nothing. */
async function countKernelRecords(work) {
  const batches = vi.spyOn(Recorder.prototype, "loadBatch");
  try {
    await work();
    return batches.mock.calls.reduce((sum, [records]) => sum + records, 0);
  } finally {
    batches.mockRestore();
  }
}

const FEEDS = FORMATS.flatMap((format) => [
  [format, "feed", 50],
  [format, "merge", 30],
  ...(format === "json" ? [[format, "stream", 50]] : []),
]);

test.for(FEEDS)("any %s %s has the same outcome with the kernel as without", async ([format, kind, runs]) => {
  const agrees = async ({ seed, bounds, batchRows }) => {
    const { keys, files } = makeFeed(seed, format, { merges: kind === "merge", streams: kind === "stream" });
    const contract = makeContract(keys);
    const outcome = await convertAndRead(contract, files, { bounds: { ...bounds, batchRows } });
    expect(outcome, JSON.stringify({ keys, files })).toEqual(await withoutKernel(contract, files, bounds));
  };
  const arbitraries = {
    seed: seeds,
    bounds: fc.noShrink(fc.oneof(fc.constant({}), anyBounds)),
    batchRows: oneOf(3, 8192),
  };
  expect(await countKernelRecords(() => forAll(runs, arbitraries, agrees))).toBeGreaterThan(
    kind === "merge" ? 60 : 300,
  );
});

test.for([
  ["records", {}, '{"id":1,"x":NaN}'.repeat(100), 100],
  ["envelopes", { records: "rows" }, `{"rows":[${Array(50).fill('{"id":1}').join()}],"x":NaN,"y":1}`.repeat(2), 98],
])("a stream of %s takes the fast path", async ([, json, text, records]) => {
  const columns = { id: "int32", x: { type: "double", non_finite: true, ...(json.records && { from_document: "x" }) } };
  const contract = makeContract({ columns, json: { ...json, stream: true, non_finite: true }, unknown_fields: "keep" });
  expect(await countKernelRecords(() => convertFiles(contract, { "in.json": text }))).toBe(records);
});

const kept = (columns) => ({ columns, unknown_fields: "keep" });
const lines = (count, make, end = "\n") => Array.from({ length: count }, (_, index) => make(index) + end).join("");

/** Each case has the keys of a contract, and a file of a hundred records. */
const FAST_CASES = {
  drop: [{ columns: { n: { type: "int32", drop: [1] } } }, { "in.csv": `n\n${lines(100, (n) => n % 2)}` }],
  only: [
    { columns: { n: "int32", a: { type: "string", optional: true, only: ["1"] } } },
    { "in.ndjson": lines(100, (n) => `{"n":1${n % 2 ? `,"a":"${n}"` : ""}}`) },
  ],
  "empty cells under a header with a nameless one": [
    { columns: { a: { type: "string", optional: true }, b: "string" } },
    { "in.csv": `,a,b\n${lines(100, (n) => `${n},,x`)}` },
  ],
  "unknown cells": [kept({ n: "int32" }), { "in.csv": `n,a\n${lines(100, (n) => `${n},"a""\\\t"`)}` }],
  "unknown keys": [
    kept({ n: { type: "int32", from: "a.1" } }),
    { "in.ndjson": lines(100, (n) => `{ "b" : [ ] , "a":[{},${n}]}`) },
  ],
  "cells of every length": [
    { columns: { a: "string", n: { type: "int32", drop: [0] }, b: "string" } },
    { "in.csv": `a,n,b\n${lines(100, (n) => `"${"x,".repeat(n + 1)}",${n % 3},${"y".repeat(100 - n)}`, "\r\n")}` },
  ],
};

test.for(Object.keys(FAST_CASES))("records with %s take the fast path", async (name) => {
  const [keys, files] = FAST_CASES[name];
  const contract = makeContract(keys);
  const expected = await withoutKernel(contract, files);
  expect(await countKernelRecords(async () => expect(await convertAndRead(contract, files)).toEqual(expected))).toBe(
    100,
  );
});

test.for([
  ["only texts", "string", "x,b,c,d", "refused"],
  ["a valid number", "int32", "1,b,c,d", "accepted"],
])("a filtered row of names beside %s is judged alike with the kernel and without", async ([, a, row, status]) => {
  const contract = makeContract({ columns: { a, b: { type: "string", only: ["1"] }, c: "string", d: "string" } });
  const files = { "in.csv": `a,b,c,d\n1,1,1,1\n${row}\n` };
  const outcome = await convertAndRead(contract, files);
  expect(outcome.status).toBe(status);
  expect(outcome).toEqual(await withoutKernel(contract, files));
});

const optionalNumber = { type: "int32", optional: true };

test.for([
  ["an empty cell over the number", { n: optionalNumber }, "n,a,x\n1,p,q\n,n,a\n", "refused"],
  ["a null over the number", { n: { ...optionalNumber, nulls: ["-"] } }, "n,a,x\n1,p,q\n-,n,a\n", "refused"],
  ["empty cells over two numbers", { n: optionalNumber, m: optionalNumber }, "n,m,a,x,y\n,,n,m,a\n", "refused"],
  ["a required number", { n: "int32" }, "n,a,x\n1,p,q\n1,n,a\n", "accepted"],
  ["a nameless first cell", {}, ",a\n0,p\n,a\n", "accepted"],
])("a row of names with %s is judged alike with the kernel and without", async ([, columns, text, status]) => {
  const contract = makeContract({ columns: { ...columns, a: "string" } });
  const outcome = await convertAndRead(contract, { "in.csv": text });
  expect(outcome.status).toBe(status);
  expect(outcome).toEqual(await withoutKernel(contract, { "in.csv": text }));
});

test("a repeated header with decomposed accents is skipped", async () => {
  const contract = makeContract({ columns: { a: { type: "string", from: "Gerät" }, b: "string" } });
  const outcome = await convertAndRead(contract, { "in.csv": `Gerät,b\np,q\n${"Gerät".normalize("NFD")},b\n` });
  expect(recordResults(outcome)).toEqual([["p", "q"]]);
});

test("a compiled pattern accepts no text that the pattern refuses, and every plain one that it takes", async () => {
  const atoms = [
    "a",
    "b",
    ".",
    "\\d",
    "[^a]",
    "[\\]b-]",
    "\\x61",
    "\\p{L}",
    "\\-",
    "^",
    "$",
    "(a|)",
    "(?:ab|1)",
    "(?<n>b*)",
    "|",
  ];
  const quantifiers = ["*", "+", "?", "{2}", "{1,}", "{0,2}", "+?", "(", ")"];
  const others = ["\\b", "(?!a)", "(?<=a)", "\\1", "é", "a{300}"];
  const arbitraries = {
    pattern: textFrom([...atoms, ...atoms, ...quantifiers, ...others], 6),
    texts: listOf(textFrom("aaabb1-]\né".split(""), 4), 60),
  };
  let accepted = 0;
  await forAll(500, arbitraries, async ({ pattern, texts }) => {
    const regExp = await Promise.try(fullMatchRegExp, pattern).catch(() => null);
    if (!regExp) return;
    const table = automatonFor(pattern);
    for (const text of texts) {
      const state = Buffer.from(text).reduce((from, byte) => table[256 * from + byte], 1);
      const accepts = table[256 * state + 255] === 1;
      const isPlain = !/é|\$.*\^/.test(pattern + text) && !others.some((part) => pattern.includes(part));
      if (accepts || isPlain) expect(accepts, JSON.stringify([pattern, text])).toBe(regExp.test(text));
      accepted += accepts;
    }
  });
  expect(accepted).toBeGreaterThan(300);
});

test("values with a few typos are read alike with the kernel and without", async () => {
  const arbitraries = {
    kind: fc.noBias(oneOf(...COLUMN_KINDS)),
    typos: listOf(mutations("0001259-+.,:/ eTZ".split("")), 300),
    route: oneOf(...TEXT_ROUTES),
  };
  await forAll(60, arbitraries, async ({ kind: [options, samples], typos, route }) => {
    const texts = typos.map((mutate, index) => mutate(Buffer.from(samples[index % samples.length])).toString());
    const files = ROUTES[route](texts.filter((text) => route === "string" || !/["\r\n]/.test(text)));
    expect(await convertAndRead(contractForColumn(options), files)).toEqual(
      await withoutKernel(contractForColumn(options), files),
    );
  });
});

test("conversions that take turns on one thread do not disturb each other", async () => {
  const feeds = fc.array(fc.tuple(seeds, oneOf(...FORMATS)), { minLength: 2, maxLength: 3 });
  await forAll(10, { feeds }, async ({ feeds }) => {
    const jobs = feeds.map((feed) => makeFeed(...feed)).map(({ keys, files }) => [makeContract(keys), files]);
    const bounds = { scanBytes: 200 };
    const together = await Promise.all(jobs.map((job) => convertAndRead(...job, { bounds })));
    for (const [index, job] of jobs.entries()) expect(together[index]).toEqual(await withoutKernel(...job, bounds));
  });
});

test("a key that is known with a comma before it is not taken without one, nor the other way round", async () => {
  const contract = makeContract({ columns: { left: "int32", right: "int32" }, max_bad: 2 });
  const good = ['{"left":1,"right":2}', '{"right":2,"left":1}'];
  const files = { "in.ndjson": [...good, '{"left":1"right":2}', '{,"left":1,"right":2}'].join("\n") };
  expect(recordResults(await convertAndRead(contract, files)).slice(2)).toEqual(["bad_json", "bad_json"]);
});

test("an empty number is not 0 where the delimiter starts with a minus", async () => {
  const columns = { a: { type: "int32", nulls: ["NA"] }, b: { type: "double", nulls: ["NA"] }, c: "string" };
  const contract = makeContract({ columns, csv: { delimiter: "->" }, max_bad: 2 });
  const outcome = await convertAndRead(contract, { "in.csv": "a->b->c\n1->2->x\n->2->y\n1->->z\n" });
  expect(recordResults(outcome)).toEqual([["1", "2.0", "x"], "bad_value", "bad_value"]);
});

test("a zero byte as the delimiter does not turn an earlier window's leftover bytes into a row", async () => {
  const text = { type: "string", optional: true };
  const contract = makeContract({ columns: { a: text, b: text }, csv: { delimiter: "\0" } });
  // The last window is shorter than the one before, and ends where a row of that one started.
  const files = { "in.csv": `a\0b\n${"\0y\n".repeat(50)}` };
  const outcome = await convertAndRead(contract, files, { bounds: { scanBytes: 64 } });
  expect(recordResults(outcome)).toEqual(Array.from({ length: 50 }, () => [null, "y"]));
});

const upper = { type: "string", case: "upper" };
const elements = (column) => ({
  tables: {
    t: { columns: { id: "int32" } },
    items: { parent: "t", each: "items", inherit: ["id"], position: "at", columns: { v: { ...column, from: "." } } },
  },
});
const orders = (sizes, element) =>
  lines(sizes.length, (id) => `{"items":[${Array.from({ length: sizes[id] }, () => element).join()}],"id":${id}}`);
const twelveNames = Array.from({ length: 12 }, (_, index) => `c${index}`);

/** Each case overflows one of the kernel's fixed-size buffers in the middle of a window. */
const OVERFLOW_CASES = {
  "a window longer than its input, cut inside a CRLF": () => [
    { columns: { n: "int32", text: "string" } },
    "in.csv",
    // The rows are 17 bytes long, and 17 divides 2^20 + 1.
    `n,text\r\n${lines(70_000, (n) => `${100_000 + n},abcdefgh`, "\r\n")} 1,last\r\n`,
  ],
  "a record longer than its input": () => [
    { columns: { text: "string" } },
    "in.json",
    JSON.stringify([1, 2, 1 << 20, 3, 700_000, 700_000, 4].map((length) => ({ text: "x".repeat(length) }))),
  ],
  "more changed text than its arena holds": () => [
    { columns: { a: upper, b: { ...upper, from: "a" }, c: { ...upper, from: "a" } } },
    "in.ndjson",
    lines(40, (n) => JSON.stringify({ a: `${n}\n${"ŉ".repeat(n === 20 ? 250_000 : 15_000)}` })),
  ],
  "more repairs than its log holds": () => [
    { columns: Object.fromEntries(twelveNames.map((name) => [name, upper])) },
    "in.csv",
    `${twelveNames.join()}\n${lines(3000, () => twelveNames.map(() => " ß").join())}`,
  ],
  "more unknown text than `_extra` holds": () => [
    { columns: { n: "int32" }, unknown_fields: "keep" },
    "in.csv",
    `n,${"k".repeat(900)}\n${lines(3000, (n) => `${n},${"\\".repeat(n === 2000 ? 600_000 : n % 70)}`)}`,
  ],
  "more doubled quotes than its arena holds": () => [
    { columns: { a: upper, b: { ...upper, from: "a" } } },
    "in.csv",
    `a\n${lines(2000, (n) => `"${`${"x".repeat(n % 40)}""`.repeat(30)}"`)}`,
  ],
  "more elements than it stages": () => [
    elements({ type: "int32" }),
    "in.ndjson",
    orders([1, 8191, 1, 8192, 8193, 5000, 5000, 0, 2], 7),
  ],
  "more keys and values than it caches": () => [
    { columns: { n: { type: "string", pattern: "(?!x)\\d+" } } },
    "in.ndjson",
    lines(6000, (n) => `{"${String(n).padEnd(150 + (n % 60), "k")}":1,"n":"${n % 1500}"}`),
  ],
};

test.for(Object.keys(OVERFLOW_CASES))("the kernel agrees with the readers on %s", async (name) => {
  const [keys, file, text] = OVERFLOW_CASES[name]();
  const summary = async (bounds) => {
    const result = await convertFiles(
      makeContract(keys),
      { [file]: text },
      { bounds: { scanBytes: 1 << 23, ...bounds } },
    );
    const names = [...Object.keys(result.tables), ...(result.audit ? ["audit"] : [])];
    const digests = names.map((table) => `(SELECT md5(string_agg(r::VARCHAR, '')) FROM "${table}" r)`);
    return [result.counts, result.unknownFields, await select(result, `SELECT [${digests.join()}]`)];
  };
  const expected = await summary({ batchRows: 0 });
  expect(await countKernelRecords(async () => expect(await summary({})).toEqual(expected))).toBeGreaterThan(2);
});
