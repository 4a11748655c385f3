// The cases of fixed-width files are in fixtures/fixed-width.yaml. These tests are of the fast path, and of rejects.
import * as fc from "fast-check";
import { expect, onTestFinished, test, vi } from "vitest";
import { peekRejectsOwner } from "#convert/sampling";
import { Recorder } from "../src/records/recorder.ts";
import { COLUMN_KINDS } from "./column-kinds.js";
import { convertFiles, countsAddUp, makeContract, makeRequest, readRows } from "./conversions.js";
import { convertFix, exportRejects, LOAD, loadedRows } from "./fixes.js";
import { anyBounds, convertAndRead, forAll, mutations, oneOf, recordResults } from "./properties.js";

const DAMAGE = [...Array.from("  \t\n\r019-:.#é😀\u3000\uFEFF\x1a\0"), "\r\n", "   "];
const sized = (item, minLength, maxLength) => fc.array(item, { minLength, maxLength, size: "max" });
const rarely = (value, usual) => fc.noBias(oneOf(value, usual, usual, usual));

const fields = fc.record({
  kind: fc.noBias(oneOf(...COLUMN_KINDS)),
  optional: fc.boolean(),
  trim: rarely(false, undefined),
  gap: rarely(2, 0),
  spare: oneOf(0, 0, 9),
  pad: oneOf("padStart", "padEnd"),
});
const lines = fc.record({
  picks: sized(fc.noBias(fc.nat(99)), 4, 4),
  strips: rarely(true, false),
  damage: fc.oneof(fc.constant(null), fc.constant(null), mutations(DAMAGE)),
  end: oneOf("\n", "\r\n", "\r"),
});
const feeds = fc.record({
  fields: sized(fields, 1, 4),
  lines: sized(lines, 20, 40),
  unknown: oneOf("ignore", "keep", "refuse"),
  hasHeader: fc.boolean(),
  isExact: rarely(true, false),
  shortRows: rarely("pad", undefined),
});

function makeFeed({ fields, lines, unknown, hasHeader, isExact, shortRows }) {
  let width = 0;
  const laidOut = fields.map(({ kind: [options, all], optional, trim, gap, spare, pad }) => {
    const samples = all.filter((text) => !/[\r\n]/.test(text));
    const size = spare + Math.max(...samples.map((text) => [...text].length));
    const at = `${width + gap + 1}-${(width += gap + size)}`;
    const write = (pick) => {
      const text = pick < 9 ? "" : samples[pick % samples.length];
      return (pick > 90 ? "x" : " ").repeat(gap) + text[pad](size + text.length - [...text].length);
    };
    return { column: { ...options, optional, trim, at }, write };
  });
  const body = lines.map(({ picks, strips, damage, end }) => {
    const text = picks[0] === 99 ? "H" : laidOut.map(({ write }, index) => write(picks[index])).join("");
    const bytes = Buffer.from(strips ? text.trimEnd() : text);
    return (damage?.(bytes) ?? bytes).toString() + end;
  });
  const csv = { comment: "#", short_rows: shortRows, ...(hasHeader && { header_line: 1 }) };
  const keys = {
    format: "fixed",
    max_bad: "100%",
    unknown_fields: unknown,
    csv: { ...csv, ...(isExact && { line_length: width }) },
    columns: Object.fromEntries(laidOut.map(({ column }, index) => [`c${index}`, column])),
  };
  return { keys, files: { "in.txt": (hasHeader ? "H\n" : "") + body.join("") } };
}

test("any fixed-width feed has the same outcome with the kernel as without", async () => {
  const batches = vi.spyOn(Recorder.prototype, "loadBatch");
  onTestFinished(() => batches.mockRestore());
  const arbitraries = { feed: feeds, bounds: anyBounds, batchRows: oneOf(3, 8192) };
  await forAll(30, arbitraries, async ({ feed, bounds, batchRows }) => {
    const { keys, files } = makeFeed(feed);
    const contract = makeContract(keys);
    const outcome = await convertAndRead(contract, files, { bounds: { ...bounds, batchRows } });
    const expected = await convertAndRead(contract, files, { bounds: { batchRows: 0 } });
    expect(outcome, JSON.stringify({ keys, files })).toEqual(expected);
    if (outcome.counts) expect(countsAddUp(outcome.counts)).toBe(true);
  });
  expect(batches.mock.calls.reduce((sum, [records]) => sum + records, 0)).toBeGreaterThan(150);
});

const columns = { name: { type: "string", at: "1-4" }, qty: { type: "int32", at: "5-7" } };

test("Shift JIS counts characters, and a line that is padded by its bytes is bad", async () => {
  const town = { type: "string", optional: true, at: "5-7" };
  const contract = makeContract({
    format: "fixed",
    encoding: "shift_jis",
    max_bad: 1,
    columns: { name: columns.name, town },
  });
  const file = Buffer.from("\x93\xfa\x96\x7b  abc\n\x93\xfa\x96\x7babc\n", "latin1");
  expect(recordResults(await convertAndRead(contract, { "in.txt": file }))).toEqual([["日本", "abc"], "field_count"]);
});

test("rejects keep their positions, stay bad until they are fixed, and then load with their marks", async () => {
  const csv = { header_line: 2, skip_after_header: 1, footer: "END", final_newline: "required" };
  const contract = makeContract({ format: "fixed", max_bad: 9, unknown_fields: "refuse", csv, columns });
  const text = "Stock\nNAMEQTY\n-------\nAl  001\nZoë bad\n=Cy\nDi  004Ed  005\nEND\n";
  const original = await convertFiles(contract, { "in.txt": text });
  const rejects = (await exportRejects(contract, original)).toString();
  expect(rejects.split("\r\n")[1]).toBe(
    `Zoë bad|_rejected_because: Line 5. qty: Not a number. [load ${LOAD} record 2]`,
  );
  const [file] = makeRequest(contract, { "fix.txt": rejects }).files;
  expect(await peekRejectsOwner(file, contract)).toEqual({ load: LOAD, table: null });

  const unfixed = await convertFix(contract, { "fix.txt": rejects }, [loadedRows(original)]);
  expect(unfixed.counts).toMatchObject({ read: 3, quarantined: 3 });
  const withoutLines = (text) => text.toString().replaceAll(/Line \d/g, "");
  expect(withoutLines(await exportRejects(contract, unfixed))).toBe(withoutLines(rejects));

  const edited = rejects.replace("bad|", "002  |").replace("=Cy", "=Cy 003").replace("Ed  005", "") + "Ed  005";
  const fixed = await convertFix(contract, { "fix.txt": edited }, [loadedRows(original)]);
  expect((await readRows(fixed)).join(" ")).toBe("Zoë,2 =Cy,3 Di,4 Ed,5");
  expect(fixed).toMatchObject({ isRejectsFile: true, fix: { originals: [2, 3, 4, 0] } });
});

test("a line that is padded by bytes stays bad among rejects, where no other line shows the usual length", async () => {
  const contract = makeContract({
    format: "fixed",
    max_bad: 1,
    columns: { ...columns, qty: { type: "string", at: "5-7" } },
  });
  const original = await convertFiles(contract, { "in.txt": "Al  abc  \nZoëdef  \n" });
  const again = await convertFix(contract, { "fix.txt": await exportRejects(contract, original) }, []);
  expect(again.counts).toMatchObject({ loaded: 0, quarantined: 1 });
});

test("a CSV file of rejects needs no last line end", async () => {
  const contract = makeContract({ csv: { final_newline: "required" }, max_bad: 1, columns: { qty: "int32" } });
  const original = await convertFiles(contract, { "in.csv": "qty\nbad\n" });
  const edited = (await exportRejects(contract, original)).toString().replace(",bad\r\n", ",7");
  expect(await readRows(await convertFix(contract, { "fix.csv": edited }, [loadedRows(original)]))).toEqual([["7"]]);
});

test("a wrong control total's figures are beside its error, which is logged", async () => {
  const contract = makeContract({ format: "fixed", csv: { footer: "T(?<qty>.*)" }, columns });
  const { error, sides } = await convertFiles(contract, { "in.txt": "Al  001\nBo  002\nT777\n" });
  expect(error.message).toContain("total of qty is more than its sum");
  expect(JSON.stringify(error)).not.toContain("777");
  expect(sides).toBe("total 777, sum 3");
});

test.each([
  ["in.txt", "Al  0x7\n", "fix.csv"],
  ["in.csv", "name,qty\nAl,0x7\n", "fix.txt"],
])("the rejects of %s load under the other format's suffix", async (name, text, fixName) => {
  const contract = makeContract({ format: ["csv", "fixed"], max_bad: "100%", columns });
  const rejects = String(await exportRejects(contract, await convertFiles(contract, { [name]: text })));
  expect(await readRows(await convertFix(contract, { [fixName]: rejects.replace("0x7", "007") }))).toEqual([
    ["Al", "7"],
  ]);
});
