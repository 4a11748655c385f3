import { parse } from "csv-parse/sync";
import * as fc from "fast-check";
import { expect, test } from "vitest";
import { makeContract } from "./conversions.js";
import { anyBounds, forAll, listOf, oneOf, convertAndRead, textFrom } from "./properties.js";

const LINE_ENDS = ["\r\n", "\n", "\r"];
const NAMES = ["one", "two", "three"];
const VERBATIM_STRING = { type: "string", trim: false, nulls: [] };

const contractFor = (csv, column = VERBATIM_STRING) =>
  makeContract({ csv, max_bad: "100%", columns: Object.fromEntries(NAMES.map((name) => [name, column])) });
const oracle = (text, options) =>
  parse(text, { record_delimiter: LINE_ENDS, relax_column_count: true, from: 2, bom: true, ...options });
const valuesOf = ({ rows }) => rows.t.map((row) => row.slice(1));

const dialects = fc.record({
  delimiter: oneOf(",", ";", "\t", "|", "~|~", "§", "\x01"),
  quote: oneOf('"', '"', "'"),
  backslash: fc.boolean(),
});
const cells = fc.record({
  text: textFrom(
    ["a", "word", "0", " ", "é", "€", "😀", ",", ";", "\t", "|", "~", "§", "¨", '"', "'", "\\", ...LINE_ENDS],
    6,
  ),
  quoted: fc.boolean(),
});
const rows = listOf(fc.record({ cells: fc.tuple(cells, cells, cells), end: oneOf(...LINE_ENDS) }), 12);

function formatCell({ text, quoted }, { delimiter, quote, backslash }) {
  const needsQuotes = [...delimiter.split(""), quote, "\r", "\n", "\\"].some((special) => text.includes(special));
  if (!quoted && !needsQuotes && text.trim() !== "") return text;
  const escaped = backslash ? text.replaceAll("\\", "\\\\") : text;
  return quote + escaped.replaceAll(quote, (backslash ? "\\" : quote) + quote) + quote;
}

test("a well-formed file has csv-parse's values, at csv-parse's lines and bytes", async () => {
  const arbitraries = { dialect: dialects, rows, bom: oneOf("", "\uFEFF"), ended: fc.boolean(), bounds: anyBounds };
  await forAll(100, arbitraries, async ({ dialect, rows, bom, ended, bounds }) => {
    const { delimiter, quote, backslash } = dialect;
    const csv = { delimiter, quote, escape: backslash ? "\\" : quote };
    const lines = rows
      .filter(({ cells }) => cells.some(({ text }) => text !== ""))
      .map(({ cells, end }) => end + cells.map((cell) => formatCell(cell, dialect)).join(delimiter));
    const text = bom + NAMES.join(delimiter) + lines.join("") + (ended ? "\r\n" : "");
    const [header, ...records] = oracle(text, { ...csv, info: true, from: 1 });

    const found = ",;\t|".includes(delimiter) ? { ...csv, delimiter: undefined } : csv;
    const loaded = await convertAndRead(contractFor(found), { "in.csv": text }, { bounds });
    expect(loaded.dialect).toEqual({ delimiter, headerLine: 1 });
    expect(valuesOf(loaded)).toEqual(records.map(({ record }) => record));

    const bytes = Buffer.from(text);
    const positions = records.map(({ info }, index) => {
      const byte = (records[index - 1] ?? header).info.bytes;
      const raw = bytes.toString("utf8", byte, info.bytes).replace(/\r?\n$|\r$/, "");
      return { record: index + 1, byte, line: bytes.toString("utf8", 0, byte).split(/\r\n|\n|\r/).length, raw };
    });
    const rejectsEverything = contractFor(csv, { ...VERBATIM_STRING, enum: ["never"] });
    const { audited } = await convertAndRead(rejectsEverything, { "in.csv": text }, { bounds });
    expect(audited.filter(({ raw }) => raw !== null)).toMatchObject(positions);
  });
});

test("any run of quotes, commas and line ends is read or refused as csv-parse does", async () => {
  const contract = contractFor({});
  const body = textFrom(["a", "bcdé", ",", ",", '"', '""', '"x"', ',"', '",', "a,b,c\n", ...LINE_ENDS], 14);
  await forAll(250, { body, bounds: anyBounds }, async ({ body, bounds }) => {
    const text = `${NAMES.join()}\n${body}`;
    const outcome = await convertAndRead(contract, { "in.csv": text }, { bounds });
    let records;
    try {
      records = oracle(text, {});
    } catch (error) {
      // A quote inside an unquoted cell is text. csv-parse allows that only along with text after a closing quote.
      if (error.code !== "INVALID_OPENING_QUOTE" || outcome.error) {
        expect(outcome.error?.code).toBe("bad_quote");
        return;
      }
      records = oracle(text, { relax_quotes: true });
    }
    expect(outcome.counts?.read).toBe(records.length);
    expect(valuesOf(outcome)).toEqual(records.filter((record) => record.length === 3 && record.join("") !== ""));
  });
});
