// Cutting a file into segments may change only where its row groups end, and spare threads may change nothing at all.
import { setImmediate } from "node:timers/promises";
import { gzipSync } from "node:zlib";
import * as fc from "fast-check";
import { expect, onTestFinished, test, vi } from "vitest";
import { convert, SegmentConverter } from "#convert";
import { makeZip } from "../../../test/support/zip.js";
import { SegmentReader } from "../src/segments/reader.ts";
import { makeContract, makeRequest, select } from "./conversions.js";
import { makeFeed } from "./feeds.js";
import { convertAndRead, forAll, mutations, oneOf } from "./properties.js";

const lines = (count, line) => Array.from({ length: count }, (_, index) => `${line(index + 1)}\n`).join("");

function spyOn(method) {
  const spy = vi.spyOn(SegmentReader.prototype, method);
  onTestFinished(() => spy.mockRestore());
  return spy.mock;
}

/** Has every segment end with no result, as one does whose rows do not fit in its memory. */
function dropResults() {
  const convertSegment = Reflect.get(SegmentReader.prototype, "convert");
  const spy = vi.spyOn(SegmentReader.prototype, "convert").mockImplementation(function (segment) {
    return convertSegment.call(this, segment).then(() => null);
  });
  onTestFinished(() => spy.mockRestore());
  return spy.mock;
}

/** Stands in for the pool. Its threads get copies, as real ones do, and it declines every fifth offer. */
function spareThreads(count) {
  const threads = Array.from({ length: count }, () => ({ converter: new SegmentConverter(), busy: null }));
  let offers = 0;
  return {
    count,
    convert(file, segment) {
      const thread = threads[++offers % count];
      const [copy, isDeclined] = [structuredClone([file, segment]), offers % 5 === 0];
      return (thread.busy = Promise.resolve(thread.busy).then(async () => {
        // It takes long enough for the file's own thread to fill its queue.
        for (let turn = 0; turn < 8; turn++) await setImmediate();
        return isDeclined ? undefined : structuredClone(await thread.converter.convert(...copy));
      }));
    },
  };
}

/** Checks both promises for one source, and returns its outcome. */
async function expectSameOutcome(contract, files, bounds, threads = 3) {
  const outcome = await convertAndRead(contract, files, { bounds });
  expect(outcome).toEqual(await convertAndRead(contract, files, { bounds: { ...bounds, segmentBytes: 2 ** 30 } }));
  const convertWith = async (spare, chunkBytes) => {
    const result = await convert(makeRequest(contract, files, { bounds, chunkBytes }), spare);
    return JSON.stringify(result, (key, value) => (key === "path" ? undefined : value));
  };
  expect(await convertWith(spareThreads(threads), 37)).toBe(await convertWith(undefined, Infinity));
  return outcome;
}

test.for(["csv", "ndjson"])(
  "any %s feed has the same outcome in segments, on any number of threads",
  async (format) => {
    const added = spyOn("add");
    const arbitraries = {
      seed: fc.noShrink(fc.noBias(fc.nat())),
      merges: fc.boolean(),
      mutate: fc.noShrink(mutations(['"', "\n", "\r", ",", Buffer.of(0xff)])),
      bounds: fc.record({
        scanBytes: oneOf(64, 400),
        segmentBytes: oneOf(400, 900),
        rowGroupBytes: oneOf(300, 1 << 20),
      }),
      threads: oneOf(1, 4),
    };
    await forAll(15, arbitraries, async ({ seed, merges, mutate, bounds, threads }) => {
      const { keys, files } = makeFeed(seed, format, { merges });
      const mutated = Object.entries(files).map(([name, text]) => [name, mutate(Buffer.from(text))]);
      await expectSameOutcome(makeContract(keys), Object.fromEntries(mutated), bounds, threads);
    });
    expect(added.calls.length).toBeGreaterThan(30);
  },
);

const BOUNDS = { scanBytes: 200, segmentBytes: 1000 };
const NOTES = { columns: { id: { type: "int32", total: true }, note: "string" } };

test.each([
  ["are seen for what they are", (id) => `${id},"to\r\n""${id}"",x\n\nend"`, true],
  ["look like the ends of rows", (id) => `${id},"a,"",\n${id},b,"`, false],
])("line ends inside quotes, which %s, cut no record", async (_, line, isGuessed) => {
  const added = spyOn("add");
  const outcome = await expectSameOutcome(makeContract(NOTES), { "in.csv": `id,note\n${lines(400, line)}` }, BOUNDS);
  expect(outcome).toMatchObject({ counts: { read: 400, loaded: 400 }, totals: [{ id: "80200" }] });
  expect(added.calls.length >= 3 * 8).toBe(isGuessed);
});

test.each([
  ["after blanks", {}, (id) => `${id}, "to\n${id}\n\nthe\nend"`],
  ["behind backslashes", { escapes: "backslash" }, (id) => `${id},to\\\n${id}\r\\\n\\\r\nend\\\\`],
])("cells that span lines %s are converted in segments", async (_, csv, line) => {
  const added = spyOn("add");
  const files = { "in.csv": `id,note\n${lines(400, line)}` };
  expect((await expectSameOutcome(makeContract({ ...NOTES, csv }), files, BOUNDS)).counts.loaded).toBe(400);
  expect(added.calls.length).toBeGreaterThanOrEqual(3 * 7);
});

test("a file gives up on segments at the same place on any number of threads", async () => {
  const converted = dropResults();
  await expectSameOutcome(makeContract(NOTES), { "in.csv": `id,note\n${lines(3000, (id) => `${id},n`)}` }, BOUNDS, 4);
  expect(converted.calls.length).toBeGreaterThanOrEqual(3 * 4);
});

test("a broken gzip is not hashed as if it ended there, however far ahead of an error it was read", async () => {
  const text = `id,note\n${lines(1000, (id) => (id === 900 ? "note,id" : `${id},n`))}`;
  const files = { "in.csv.gz": gzipSync(text).subarray(0, -12) };
  const outcome = await expectSameOutcome(makeContract(NOTES), files, BOUNDS);
  expect(outcome).toMatchObject({ error: { code: "bad_compression" }, hashes: null });
});

test("above a footer, a bad byte refuses a file with the same problems wherever the cuts fall", async () => {
  const contract = makeContract({ ...NOTES, max_bad: "100%", csv: { footer: "END" } });
  const text = `id,note\n${lines(60, (id) => `x${id},`.padEnd(49, "n"))}END\n`;
  for (let at = 750; at < 1150; at += 50) {
    const files = { "in.csv": Buffer.from(text).fill(0xff, at, at + 1) };
    const { error } = await expectSameOutcome(contract, files, { scanBytes: 150, segmentBytes: 300 });
    expect(error.code).toBe("bad_encoding");
  }
});

test.each([
  ["TOTAL,1000,500500", { status: "accepted", counts: { loaded: 990, filtered: 10, skipped: 3 } }],
  ["TOTAL,1000,500501", { error: { code: "bad_footer", line: 1002 } }],
])("the footer %s is judged against every segment", async (footer, expected) => {
  const contract = makeContract({
    columns: { id: "int32", note: { type: "string", drop: ["n0"] } },
    csv: { footer: [String.raw`TOTAL,(?<records>\d+),(?<id>\d+)`, "END"] },
  });
  const text = `id,note\n${lines(1000, (id) => `${id},n${id % 100}`)}${footer}\nEND\n\n`;
  expect(await expectSameOutcome(contract, { "in.csv": text }, BOUNDS)).toMatchObject(expected);
});

test.each([
  ["max_bad", { max_bad: 150 }, (id) => `${id % 5 ? id : "x"},n`, "too_many_bad_records"],
  ["limits.records", { limits: { records: 777 } }, (id) => `${id},n`, "limit_exceeded"],
  ["a second header", {}, (id) => (id === 700 ? "note,id" : `${id},n`), "bad_header"],
])("%s refuses a file at the same record", async (_, keys, line, code) => {
  const files = { "in.csv": `id,note\n${lines(1000, line)}` };
  expect((await expectSameOutcome(makeContract({ ...NOTES, ...keys }), files, BOUNDS)).error.code).toBe(code);
});

test.each([
  [false, "renamed_field"],
  [true, undefined],
])("fields that first come in late segments are noted (the column comes too: %s)", async (isPresent, code) => {
  const contract = makeContract({ columns: { id: "int32", discount: { type: "int32", optional: true } } });
  const extra = { 300: ',"discount_amount":1', 500: ',"z":1', 700: isPresent ? ',"discount":1' : "" };
  const files = { "in.ndjson": lines(900, (id) => `{"id":${id}${extra[id] ?? ""}}`) };
  const { error, unknownFields } = await expectSameOutcome(contract, files, BOUNDS);
  expect([error?.code, unknownFields]).toEqual([code, isPresent ? ["discount_amount", "z"] : undefined]);
});

test.for(["keep_first", "keep_last"])(
  "under %s, only the segments with a duplicate are converted again",
  async (policy) => {
    const contract = makeContract({ ...NOTES, table: { key: ["id"], on_duplicate: policy } });
    const files = { "in.csv": `id,note\n${lines(1500, (id) => `${id === 1100 ? 400 : id},n${id}`)}` };
    const { counts, audited } = await expectSameOutcome(contract, files, BOUNDS);
    expect([counts.duplicates, audited[0].record]).toEqual([1, policy === "keep_first" ? 1100 : 400]);
    const [added, converted] = [spyOn("add"), spyOn("convert")];
    await convert(makeRequest(contract, files, { bounds: BOUNDS }));
    expect(converted.calls.length).toBe(added.calls.length / 2 + 1);
  },
);

test("a batch's second pass copies the segments of each file that its references leave alone", async () => {
  const parents = { file: "{batch}/p.csv", key: ["id"], columns: { id: { type: "int32", total: true } } };
  const children = { file: "{batch}/c.csv", references: { id: "p.id" }, columns: { id: "int32" } };
  const contract = makeContract({ max_bad: 9, tables: { p: parents, c: children } });
  // The parents lack 700, and have 1200 twice.
  const files = {
    "b/p.csv": `id\n${lines(1500, (id) => (id === 700 ? 1200 : id))}`,
    "b/c.csv": `id\n${lines(1500, (id) => 1501 - id)}`,
  };
  const added = spyOn("add");
  const { audited } = await expectSameOutcome(contract, files, BOUNDS);
  expect(audited.map(({ table, record, code }) => `${table} ${record} ${code}`)).toEqual([
    "p 1200 duplicate_key",
    "c 801 missing_parent",
  ]);
  expect(added.calls.filter(([, , firstPassReaders]) => firstPassReaders).length).toBeGreaterThan(3 * 4);
});

test("a fixed-width file has the same outcome in segments, with its gaps, bad lines and control total", async () => {
  const added = spyOn("add");
  const columns = { name: { type: "string", at: "1-4" }, qty: { type: "int32", max: 4990, at: "61-64" } };
  const csv = { header_line: 1, footer: String.raw`T(?<records>\d+) (?<qty>\d+)`, final_newline: "required" };
  const line = (n) => (n > 3000 ? "Zoë gap" : "Al").padEnd(60) + String(n).padStart(4);
  const files = { "in.txt": `H\n${lines(5000, line)}T5000 12502500\n` };
  const contract = makeContract({ format: "fixed", max_bad: 10, csv, columns });
  const outcome = await expectSameOutcome(contract, files, { scanBytes: 4096, segmentBytes: 70_000 });
  expect(outcome).toMatchObject({ counts: { loaded: 4990, quarantined: 10 }, unknownFields: ["(column 5)"] });
  expect(added.calls.length).toBeGreaterThan(5);
});

test("text in a fixed-width gap is noted, although the result of the segment that has it is dropped", async () => {
  const converted = dropResults();
  const columns = { name: { type: "string", at: "1-4" }, qty: { type: "int32", at: "61-64" } };
  const files = { "in.txt": lines(3500, (n) => (n === 2500 ? "Al  gap" : "Al").padEnd(60) + String(n).padStart(4)) };
  const request = makeRequest(makeContract({ format: "fixed", columns }), files, {
    bounds: { scanBytes: 4096, segmentBytes: 70_000 },
  });
  expect((await convert(request)).unknownFields).toEqual(["(column 5)"]);
  expect(converted.calls.length).toBe(1);
});

test("a zip's members are cut into segments too, with their own hashes and numbers that run on", async () => {
  const member = (first) => `id,qty\n${lines(300, (n) => `${first + n},${n % 90 === 0 ? "x" : n}`)}`;
  const files = { "in.zip": makeZip({ "1.csv": member(0), "2.csv": "id,qty\n", "3.csv": member(298) }) };
  const contract = makeContract({
    columns: { id: "int32", qty: "int32" },
    table: { key: ["id"] },
    zip: true,
    max_bad: 9,
  });
  const bounds = { scanBytes: 64, segmentBytes: 400 };
  const added = spyOn("add");
  expect((await expectSameOutcome(contract, files, bounds)).counts).toMatchObject({ loaded: 592, quarantined: 8 });
  expect(added.calls.length).toBeGreaterThan(10);

  const result = await convert(makeRequest(contract, files, { bounds }), spareThreads(2));
  const ranges = "SELECT source_file_sha256, max(source_record_number)::INT AS last FROM t GROUP BY ALL ORDER BY last";
  const [first, , third] = result.zip.members;
  expect(await select(result, ranges)).toEqual([
    [first.sha256, 300],
    [third.sha256, 600],
  ]);
  const { problems } = await convert(
    { ...makeRequest(contract, files, { bounds }), maxBad: { count: 0 } },
    spareThreads(2),
  );
  expect(problems.map(({ member, line }) => `${member}:${line}`)).toEqual(
    expect.arrayContaining(["1.csv:271", "3.csv:91", "3.csv:271"]),
  );
});
