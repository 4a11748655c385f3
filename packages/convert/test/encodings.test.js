import { expect, test } from "vitest";
import { convertFiles, makeContract, readRows } from "./conversions.js";
import { exportRejects } from "./fixes.js";

// The texts are those that WHATWG's indexes give for these bytes.
const SAMPLES = [
  ["euc-kr", "8c63b9e6b0a2c7cf", "똠방각하"],
  ["big5", "a4a488408862", "中\u31c0\u00ca\u0304"],
  ["euc-jp", "c6fc8fb0a1", "日丂"],
  ["shift_jis", "93fa8740f040", "日①\ue000"],
  ["gbk", "d6d095328236", "中\u{20000}"],
  ["iso-2022-jp", "1b2442467c1b2849311b2442467c1b2842", "日ｱ日"],
  ["windows-1252", "8093e9", "€“é"],
  ["iso-8859-16", "aaba", "Șș"],
];

test.for(SAMPLES)("%s is read exactly, and so are its fixed rejects", async ([encoding, hex, text]) => {
  // The name of the column is in each reason, and is in none of these encodings but GBK.
  const columns = { w: "string", ქ: { type: "int32", from: "n" } };
  const contract = makeContract({ columns, encoding, max_bad: 1 });
  const word = Buffer.from(hex, "hex").toString("latin1");
  const file = Buffer.from(`w,n\n${word},1\n${word},oops\n`, "latin1");
  const result = await convertFiles(contract, { "in.csv": file }, { chunkBytes: 1 });
  expect(await readRows(result)).toEqual([[text, "1"]]);
  const fixed = (await exportRejects(contract, result)).toString("latin1").replace("oops", "2");
  expect(await readRows(await convertFiles(contract, { "in.csv": Buffer.from(fixed, "latin1") }))).toEqual([
    [text, "2"],
  ]);
});

test("iso-2022-jp rejects can be read again, although a chunk of them starts in another mode", async () => {
  const columns = { w: { type: "string", at: "1-2" }, n: { type: "int32", at: "3-4" } };
  const contract = makeContract({ columns, format: "fixed", encoding: "iso-2022-jp", max_bad: "100%" });
  // Each line is 日¥ and then no number.
  const file = Buffer.from("\x1b$BF|\x1b(J\\\x1b(Bxx\n".repeat(500), "latin1");
  const rejects = await exportRejects(contract, await convertFiles(contract, { "in.txt": file }));
  const fixed = Buffer.from(rejects.toString("latin1").replaceAll("xx", "12"), "latin1");
  expect(await readRows(await convertFiles(contract, { "in.txt": fixed }))).toEqual(Array(500).fill(["日¥", "12"]));
});

test.for([
  ["euc-kr", "770ab0"],
  ["big5", "770a81400a"],
  ["utf-16le", "77000a0000d80a00"],
])("bytes that are not %s are refused", async ([encoding, hex]) => {
  const contract = makeContract({ columns: { w: "string" }, encoding });
  expect((await convertFiles(contract, { "in.csv": Buffer.from(hex, "hex") })).error.code).toBe("bad_encoding");
});
