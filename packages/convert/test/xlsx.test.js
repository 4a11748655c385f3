// Sheets, rows and refusals. xlsx-properties.test.js compares workbooks with CSV, and damages them.
import { readFileSync } from "node:fs";
import { describe, expect, test } from "vitest";
import { isThorough } from "../../../test/support/thorough.js";
import { formatted, makeWorkbook, workbookParts } from "../../../test/support/workbook.js";
import { makeZip } from "../../../test/support/zip.js";
import { EmptyElements } from "../src/formats/xlsx/empty-elements.ts";
import { convertFiles, makeContract, readProblems, readRows } from "./conversions.js";
import { convertAndRead } from "./properties.js";

const saved = (name) => readFileSync(new URL(`workbooks/${name}`, import.meta.url));
const contractOf = (columns, keys) => makeContract({ format: "xlsx", columns, ...keys });
const load = (bytes, columns = PAIR, keys = {}) => convertFiles(contractOf(columns, keys), { "in.xlsx": bytes });

const PAIR = { id: "string", qty: "int32" };
const HEADER = ["id", "qty"];
const TABLE = [HEADER, ["a", 1], ["b", 2]];
const TABLE_ROWS = [
  ["a", "1"],
  ["b", "2"],
];
const SHEET = "xl/worksheets/sheet0.xml";

/** Applies `edit` to the XML of each part of `TABLE`'s workbook. */
function edited(edit) {
  const parts = Object.entries(workbookParts({ S: TABLE })).map(([name, xml]) => [name, edit(xml, name)]);
  return makeZip(Object.fromEntries(parts.filter(([, xml]) => xml !== null)));
}
const withSheet = (edit) => edited((xml, name) => (name === SHEET ? edit(xml) : xml));

describe("workbooks from other writers", () => {
  const money = { type: "decimal", scale: 2 };
  const columns = {
    zip: "string",
    item: "string",
    sold_on: "date",
    sent_at: { type: "timestamp", timezone: "UTC" },
    opens: "string",
    took: { type: "string", optional: true },
    paid: "boolean",
    price: money,
  };
  const rows = [
    [
      "00501",
      'Oak chair, 18" & <arms>',
      "2026-03-02",
      "2026-03-02 09:30:00+00",
      "06:00:00",
      "30:15:00",
      "true",
      "0.10",
    ],
    ["94107", "two\nlines", "1904-01-02", "2026-12-31 23:59:59.999+00", "00:00:00", null, "false", "19.99"],
    ["02134", "C:\\new 椅子 🪑", "2028-02-29", "2026-07-01 00:00:00+00", "23:59:59", "00:00:00", "true", "-1234567.89"],
  ];

  test.each(["openpyxl", "openpyxl-1904", "openpyxl-iso-dates", "libreoffice", "libreoffice-1904"])(
    "%s",
    async (name) => {
      const result = await load(saved(`${name}.xlsx`), columns);
      expect(await readRows(result)).toEqual(rows);
      expect(result.counts).toMatchObject({ read: 5, skipped: 2, repaired: 0 });
    },
  );

  test("a formula gives the result that LibreOffice stored, and is bad where openpyxl stored none", async () => {
    const triple = { triple: { ...money, optional: true } };
    const keys = { csv: { long_rows: "cut" }, max_bad: 3 };
    expect(await readRows(await load(saved("libreoffice.xlsx"), triple, keys))).toEqual([
      ["0.30"],
      ["59.97"],
      ["-3703703.67"],
    ]);
    const problems = await readProblems(await load(saved("openpyxl.xlsx"), triple, keys));
    expect(problems.map(({ line, code }) => [line, code])).toEqual([4, 5, 6].map((line) => [line, "bad_value"]));
    expect(problems[0].message).toContain("has not been calculated");
  });

  test("LibreOffice's early dates are the ones that it shows", async () => {
    const result = await load(saved("libreoffice-early-dates.xlsx"), { day: "date" });
    expect((await readRows(result)).flat()).toEqual(["1850-06-01", "1900-01-01", "1900-02-28", "1900-03-01"]);
  });
});

describe("the XML of a workbook", () => {
  test.each(
    Object.entries({
      "no references": (xml) => xml.replace(/ r="[A-Z]*\d+"/g, ""),
      prefixes: (xml) =>
        xml
          .replace(/<(\/?)(?=\w)/g, "<$1x:")
          .replace("xmlns=", "xmlns:x=")
          .replace(/\br(?=:id|="http)/g, "rel"),
      "Strict OOXML": (xml) => xml.replace(/schemas\.openxmlformats\.org\/(\w+)\/2006/g, "purl.oclc.org/ooxml/$1"),
      "a wrong dimension": (xml) => xml.replace("<sheetData>", '<dimension ref="A1"/><sheetData>'),
      "absolute targets in another case": (xml) => xml.replace(/Target="(?:xl\/)?/g, 'Target="/XL/'),
      "targets through the parent": (xml) => xml.replace('Target="worksheets', 'Target="../xl/./worksheets'),
      "indentation and UTF-16": (xml) => Buffer.from(`\uFEFF${xml.replaceAll("><", ">\n  <")}`, "utf16le"),
      "no styles": (xml, name) => (name === "xl/styles.xml" ? null : xml),
      "a million formatted rows below": (xml) =>
        xml.replace("</sheetData>", '<row r="1048576"><c r="XFD1048576" s="0"/></row>$&'),
    }),
  )("may have %s", async (_name, edit) => {
    const result = await load(edited(edit));
    expect([await readRows(result), result.counts.read]).toEqual([TABLE_ROWS, 2]);
  });

  test("takes its epoch from the workbook's own properties, and not from an extension's", async () => {
    const properties =
      '<workbookPr date1904="1"/><extLst><ext><x15:workbookPr chartTrackingRefBase="1"/></ext></extLst>';
    const result = await load(makeWorkbook({ S: [["day"], [formatted(1, 14)]] }, { properties }), { day: "date" });
    expect(await readRows(result)).toEqual([["1904-01-02"]]);
  });
});

describe("the rows of a sheet", () => {
  const columns = { id: "string", fee: { type: "decimal", scale: 2, decimal_mark: "," } };
  const report = (total) => [
    ["Fees\nfor March"],
    [],
    ["id", "fee"],
    ["a\nb", 1.5],
    [],
    ["id", "fee"],
    ["c", 2.25],
    ["Total", formatted(total, "0.000")],
  ];
  const keys = { csv: { footer: "Total,(?<fee>\\d,\\d{3})" } };

  test("have titles, blank rows, repeated headers and a control total, each on the line of its row", async () => {
    const { audited, rows } = await convertAndRead(contractOf(columns, keys), {
      "in.xlsx": makeWorkbook({ S: report(3.75) }),
    });
    expect(rows.t.map(([, , fee]) => fee)).toEqual(["1.50", "2.25"]);
    expect(audited.map(({ line, code }) => `${line} ${code}`)).toEqual([
      "1 above_header",
      "2 above_header",
      "5 blank",
      "6 repeated_header",
      "8 footer",
    ]);
    expect((await load(makeWorkbook({ S: report(3.76) }), columns, keys)).error).toMatchObject({
      code: "bad_footer",
      line: 8,
    });
  });

  test("may have no header", async () => {
    expect(
      await readRows(await load(makeWorkbook({ Empty: [], S: TABLE.slice(1) }), PAIR, { csv: { header: "none" } })),
    ).toEqual(TABLE_ROWS);
  });

  test("may have a note beside them, if the contract says what becomes of it", async () => {
    const bytes = makeWorkbook({ S: [HEADER, ["a", 1, null, "late"], ["b", 2, " "]] });
    expect((await load(bytes)).problems).toMatchObject([{ line: 2, code: "field_count", option: "csv.long_rows" }]);
    expect(await readRows(await load(bytes, PAIR, { csv: { long_rows: "cut" } }))).toEqual(TABLE_ROWS);
    expect((await readRows(await load(bytes, PAIR, { unknown_fields: "keep" })))[0]).toEqual([
      "a",
      "1",
      '{"(column 4)":"late"}',
    ]);
  });

  test("can name more shared strings than the cache holds, in any order", async () => {
    const count = 40_000;
    const parts = workbookParts({ S: [["id"]] });
    const picks = [count, 1, 32_769, 1, 20_000];
    parts["xl/sharedStrings.xml"] = parts["xl/sharedStrings.xml"].replace(
      "</sst>",
      `${Array.from({ length: count }, (_, at) => `<si><t>é${at + 1}</t></si>`).join("")}$&`,
    );
    parts[SHEET] = parts[SHEET].replace(
      "</sheetData>",
      `${picks.map((at) => `<row><c t="s"><v>${at}</v></c></row>`).join("")}$&`,
    );
    expect((await readRows(await load(makeZip(parts), { id: "string" }))).flat()).toEqual(picks.map((at) => `é${at}`));
  });
});

describe("the sheet", () => {
  const sheets = { Notes: [["id"], ["x"]], North: TABLE, "South ": [HEADER, ["s", 9]] };

  test("is the one that is named, in any letter case", async () => {
    expect(await readRows(await load(makeWorkbook(sheets), PAIR, { xlsx: { sheet: "SOUTH" } }))).toEqual([["s", "9"]]);
  });

  test.each([
    ["two have the header", sheets, {}, "xlsx.sheet", '"North", "South "'],
    ["the other's header breaks a rule", { A: TABLE, B: [[...HEADER, "qty"]] }, {}, "xlsx.sheet", '"A", "B"'],
    ["none has the name", sheets, { xlsx: { sheet: "West" } }, "xlsx.sheet", '"West", only "Notes"'],
    [
      "the closest lacks a column",
      { A: [["x"]], B: [["id", "count"]] },
      {},
      "column.aliases",
      'Sheet "B": The header at line 1 lacks qty',
    ],
    ["none has any column", { A: [["x"]], B: [] }, {}, "csv.header_line", 'of "A" holds'],
  ])("is not guessed when %s", async (_name, content, keys, option, words) => {
    const { error } = await load(makeWorkbook(content), PAIR, keys);
    expect(error).toMatchObject({ code: "bad_header", option, message: expect.stringContaining(words) });
  });

  test.each([[makeWorkbook({ A: [], B: [[" "]] })], [""]])(
    "may be empty only under allow_empty (%#)",
    async (bytes) => {
      expect((await load(bytes)).error.code).toBe("empty_file");
      expect((await load(bytes, PAIR, { allow_empty: true })).counts.read).toBe(0);
    },
  );
});

describe("a file is refused", () => {
  const whole = makeWorkbook({ S: TABLE });
  const members = (change) =>
    makeZip(Object.entries(workbookParts({ S: TABLE })).map(([name, content]) => ({ name, content, ...change(name) })));
  const addRows = (rows) => withSheet((xml) => xml.replace("</sheetData>", () => `${rows}</sheetData>`));
  const entity = '<!DOCTYPE w [<!ENTITY e SYSTEM "secret.txt">]>';
  const long = "x".repeat(2_100_000);
  const encrypted = Buffer.concat([
    saved("libreoffice.xls").subarray(0, 512),
    Buffer.from("EncryptedPackage", "utf16le"),
  ]);

  test.each([
    ["cut short", whole.subarray(0, -30), "bad_compression", "cut short"],
    ["with a wrong CRC", members((name) => name === SHEET && { crc: 1 }), "bad_compression", "CRC"],
    ["in an encrypted zip", members(() => ({ flags: 1 })), "bad_compression", "password"],
    ["with a password", encrypted, "bad_compression", "password"],
    ["that is .xls", saved("libreoffice.xls"), "bad_workbook", "old .xls"],
    ["that is .ods", saved("libreoffice.ods"), "bad_workbook", ".ods"],
    ["that is CSV", "id,qty\na,1\n", "bad_workbook", "CSV"],
    ["that is another zip", makeZip({ "a.csv": "id" }), "bad_workbook", "another zip"],
    ["that declares an entity", withSheet((xml) => entity + xml), "bad_workbook", "never expanded"],
    ["that uses one", addRows('<row><c t="str"><v>&e;</v></c></row>'), "bad_workbook", "not well formed"],
    [
      "whose sheet stops short",
      withSheet((xml) => xml.replace("</sheetData></worksheet>", "")),
      "bad_workbook",
      "not well formed",
    ],
    ["without its sheet", edited((xml, name) => (name === SHEET ? null : xml)), "bad_workbook", "missing"],
    [
      "without its texts",
      edited((xml, name) => (name.includes("Strings") ? null : xml)),
      "bad_workbook",
      "does not exist",
    ],
    ["with a row twice", addRows('<row r="3"/>'), "bad_workbook", "out of order"],
    ["with a cell twice", addRows('<row><c r="B4"/><c r="B4"/></row>'), "bad_workbook", "out of place"],
    ["with another row's cell", addRows('<row><c r="A4"/><c r="B5"/></row>'), "bad_workbook", "out of place"],
    ["with an unknown style", addRows('<row><c s="9"><v>1</v></c></row>'), "bad_workbook", "style"],
    [
      "that claims endless empty rows",
      addRows('<row r="999999999"><c><v>1</v></c></row>'),
      "limit_exceeded",
      "empty rows",
    ],
    ["with an endless text", addRows(`<row><c t="str"><v>${long}</v></c></row>`), "limit_exceeded", "too long"],
    ["with an endless attribute", addRows(`<row a="${long}"/>`), "limit_exceeded", "too long"],
    ["with an endless row", makeWorkbook({ S: [Array(21).fill("x".repeat(1e5))] }), "limit_exceeded", "in row 1"],
    ["with endless nesting", addRows("<a>".repeat(60)), "limit_exceeded", "nested"],
    [
      "with huge shared strings",
      members((name) => name.includes("Strings") && { size: 6e8 }),
      "limit_exceeded",
      "shared strings",
    ],
    ["that is a bomb", members((name) => name === SHEET && { size: 4e9 }), "limit_exceeded", "limits.expansion"],
    ["of fixed rejects", makeWorkbook({ S: [["_rejected_because", ...HEADER]] }), "bad_rejects", "Save it as CSV"],
  ])("%s", async (_name, bytes, code, words) => {
    expect((await load(bytes)).error).toMatchObject({ code, message: expect.stringContaining(words) });
  });

  test.runIf(isThorough)("that is little but empty cells", async () => {
    const { error } = await load(addRows(`<row>${"<c/>".repeat(10_000)}</row>`.repeat(220)));
    expect(error).toMatchObject({ code: "limit_exceeded", message: expect.stringContaining("empty cells") });
  });

  test("whose parts together have more empty elements than its size and its values allow", () => {
    const [empty, first, second] = [new EmptyElements(1000), {}, {}];
    empty.check(first, 1_500_000, 0);
    empty.check(first, 1_500_000, 0);
    empty.check(second, 501_100, 1);
    expect(() => empty.check(second, 501_101, 1)).toThrow("2,001,000");
  });

  test("whose cells repeat a long shared string until the text breaks a limit", async () => {
    const bytes = makeWorkbook({ S: [HEADER, ...Array.from({ length: 100 }, () => ["x".repeat(30_000), 1])] });
    const { error } = await load(bytes, PAIR, { limits: { source_bytes: "1MB" } });
    expect(error).toMatchObject({ code: "limit_exceeded", option: "limits.source_bytes" });
  });
});
