import { describe, expect, test } from "vitest";
import { formatted, makeWorkbook, rawCell } from "../../../test/support/workbook.js";
import { makeContract } from "./conversions.js";
import { convertAndRead, recordResults } from "./properties.js";

const TO_RECALCULATE = { properties: '<calcPr fullCalcOnLoad="1"/>' };
const IN_1904 = { properties: '<workbookPr date1904="true"/>' };

describe("a cell", () => {
  const [day, moment] = [formatted(46_085, 14), formatted(46_085.395_833_333_336, 22)];
  const decimal = { type: "decimal", scale: 3 };
  const inRome = { type: "timestamp", timezone: "Europe/Rome" };
  const iso = (text, format) => rawCell('t="d"', `<v>${text}</v>`, format);
  const formula = (xml, type = "n") => rawCell(`t="${type}"`, `<f>A1</f>${xml}`);
  const error = formula("<v>#N/A</v>", "e");

  // Each case is a column, the pairs of a cell and its value or its problem's code, and any options of the workbook.
  const CASES = {
    "has 15 digits": [
      decimal,
      [
        [0.1 + 0.2, "0.300"],
        [formatted("1.5E-2"), "0.015"],
        [1e-7, "too_precise"],
        [formatted("-0"), "0.000"],
      ],
    ],
    "with more is ambiguous": [
      "int64",
      [
        [999_999_999_999_999, "999999999999999"],
        [1_234_567_890_123_456, "ambiguous_value"],
        [1e15, "ambiguous_value"],
      ],
    ],
    "with more loads under exponents": [
      { type: "int64", exponents: true },
      [[1_234_567_890_123_456, "1234567890123460"]],
    ],
    "in a double": [
      "double",
      [
        [1e300, "1e+300"],
        [1 / 3, "0.333333333333333"],
        [formatted("1e999"), "bad_value"],
        [formatted("NaN"), "bad_value"],
      ],
    ],
    "with a number, as a string": [
      "string",
      [
        [12.5, "12.5"],
        [1e-7, "0.0000001"],
        [1e17, "ambiguous_value"],
        ["1E+17", "1E+17"],
        [formatted(501, "00000"), "00501"],
        [formatted(123_456, "00000"), "123456"],
        [formatted(5_011_234, "00000\\-0000"), "00501-1234"],
        [formatted(7, '"INV"0000;@'), "INV0007"],
        [formatted(1.1, 2), "1.10"],
        [formatted(1.125, "0.00"), "1.125"],
        [formatted(3, "0.00 USD"), "3.00"],
        [formatted(3, '[Red]0 "days"'), "3"],
        [formatted(3, "0.00E+00"), "3"],
        [formatted(3, "Standard"), "3"],
        [formatted(42, "#00000"), "00042"],
        [formatted(1.5, "000.00"), "001.50"],
        [formatted(612_345_678, '0#" "##" "##" "##" "##'), "06 12 34 56 78"],
        [formatted(501, "[<=99999]00000;00000-0000"), "00501"],
        [formatted(5_011_234, "[<=99999]00000;00000-0000"), "00501-1234"],
        [formatted(46_085, '[=0]"-";dd/mm/yyyy'), "2026-03-04"],
        ["1.00000000000000E+17", "1.00000000000000E+17"],
      ],
    ],
    "is not misread by a decimal comma": [
      { ...decimal, thousands: "." },
      [
        [1.234, "1.234"],
        ["1.234", "1234.000"],
        ["1,5", "1.500"],
        [-1234.5, "-1234.500"],
      ],
    ],
    "with a percentage": [decimal, [[formatted(0.07, 9), "0.070"]]],
    "with a percentage, under that unit": [
      { ...decimal, unit: "%" },
      [
        [formatted(0.07, "0.0%"), "7.000"],
        ["7%", "7.000"],
        [7, "7.000"],
      ],
    ],
    "under implied_decimals": [
      { ...decimal, implied_decimals: 2 },
      [
        [12_345, "123.450"],
        [1.5, "bad_value"],
        [formatted(12, "0.00"), "bad_value"],
      ],
    ],
    "with a boolean, whatever the words": [
      { type: "boolean", true_values: ["ja"], false_values: ["TRUE"] },
      [
        [true, "true"],
        [false, "false"],
        ["ja", "true"],
        [rawCell('t="b"', "<v>2</v>"), "bad_value"],
      ],
    ],
    "with a boolean, as JSON": ["json", [[true, "true"]]],
    "with a date": [
      "date",
      [
        [day, "2026-03-04"],
        [formatted(46_085, "[$-F800]dddd\\,\\ mmmm"), "2026-03-04"],
        [formatted(46_085, 57), "2026-03-04"],
        [46_085, "bad_value"],
        [moment, "bad_value"],
        [formatted(1, 14), "1900-01-01"],
        [formatted(59, 14), "1900-02-28"],
        [formatted(60, 14), "bad_value"],
        [formatted(61, 14), "1900-03-01"],
        [formatted(0, 14), "bad_value"],
        [formatted(-1, 14), "bad_value"],
        [formatted(2_958_465, 14), "9999-12-31"],
        [formatted(1e300, 14), "bad_value"],
        [iso("2026-03-04"), "2026-03-04"],
        [iso("2026-02-30"), "bad_value"],
      ],
    ],
    "with a date, from 1904": [
      { type: "date", format: ["excel_serial", "yyyyMMdd"] },
      [
        [formatted(0, 14), "1904-01-01"],
        [44_623, "2026-03-04"],
        [20_260_304, "2026-03-04"],
      ],
      IN_1904,
    ],
    "with a date, whatever the format": [
      { type: "date", format: "yyyy-dd-MM" },
      [
        [day, "2026-03-04"],
        ["2026-03-04", "2026-04-03"],
        [moment, "bad_value"],
      ],
    ],
    "with a timestamp": [
      { ...inRome, format: "dd/MM/yy HH:mm" },
      [
        [moment, "2026-03-04 08:30:00+00"],
        [day, "2026-03-03 23:00:00+00"],
        [formatted(46_085.999_999_999_9, 22), "2026-03-04 23:00:00+00"],
        [formatted(46_085 + 1.234 / 86_400, "mm:ss.000"), "2026-03-03 23:00:01.234+00"],
        [formatted(0.5, 20), "bad_value"],
        [formatted(46_110.1, 22), "bad_value"],
        [iso("2026-03-04T09:29:59.99999999"), "2026-03-04 08:30:00+00"],
        [iso("2026-03-04T09:30:00Z"), "2026-03-04 09:30:00+00"],
      ],
    ],
    "with a timestamp, and no zone": ["timestamp", [[moment, "ambiguous_value"]]],
    "with a date or a time, as a string": [
      "string",
      [
        [day, "2026-03-04"],
        [moment, "2026-03-04T09:30:00"],
        [formatted(0.75, "h:mm AM/PM"), "18:00:00"],
        [formatted(1, "h:mm"), "24:00:00"],
        [formatted(-0.25, "h:mm"), "-06:00:00"],
        [formatted(-1.5, "[h]:mm"), "-36:00:00"],
        [formatted(0.5 / 86_400, 47), "00:00:00.500"],
        [iso("09:30:00"), "09:30:00"],
        [iso("1899-12-30T09:30:00", 21), "09:30:00"],
        [true, "TRUE"],
      ],
    ],
    "with a date is no number": [
      "int64",
      [
        [day, "bad_value"],
        [formatted(501, "00000"), "501"],
        [formatted(5, "000-00"), "5"],
      ],
    ],
    "with text": [
      "string",
      [
        [
          rawCell(
            't="inlineStr"',
            "<is><r><t>東</t></r><r><rPr><b/></rPr><t>京</t></r><rPh><t>トウキョウ</t></rPh></is>",
          ),
          "東京",
        ],
        [rawCell('t="inlineStr"', "<is><t><![CDATA[a<b]]>&amp;c</t></is>"), "a<b&c"],
        ["a\r\nb\0\x1a", "a\r\nb\0\x1a"],
        ["_x000D_", "_x000D_"],
        ["\\N", "\\N"],
        ["x".repeat(5000), "x".repeat(5000)],
        [rawCell('t="str"', "<v>_xD83E__xDE91_</v>"), "🪑"],
        [rawCell('t="str"', "<v>_xD83E_</v>"), "bad_value"],
      ],
    ],
    "with a formula": [
      { type: "string", optional: true },
      [
        [formula("<v>0</v>"), "0"],
        [formula("<v></v>", "str"), null],
        [formula(""), "bad_value"],
        [formula("<v/>"), "bad_value"],
        [formula("", "str"), "bad_value"],
        [error, "bad_value"],
        [formula("<v>Err:502</v>", "e"), "bad_value"],
        [rawCell('t="e"', ""), "bad_value"],
        ["#N/A", "#N/A"],
      ],
    ],
    "with the 0 of a writer that cannot calculate": [
      "int32",
      [
        [formula("<v>0</v>"), "bad_value"],
        [formula("<v>0.0</v>"), "bad_value"],
        [0, "0"],
        [rawCell("", "<f>SUM(A2:A4)</f><v>2</v>"), "2"],
      ],
      TO_RECALCULATE,
    ],
    "with the 0 of a writer that stores results": [
      "int32",
      [
        [formula("<v>0</v>"), "0"],
        [formula("<v>2</v>"), "2"],
      ],
      TO_RECALCULATE,
    ],
    "with a date that nulls lists": [
      { type: "date", optional: true, format: "dd/MM/yyyy", nulls: ["31/12/9999", "1900-01-01", "-"] },
      [
        [formatted(2_958_465, 14), null],
        [formatted(1, 14), null],
        [day, "2026-03-04"],
      ],
    ],
    "with a timestamp that nulls lists": [
      { ...inRome, optional: true, nulls: ["9999-12-31", "2026-03-04 09:30:00"] },
      [
        [formatted(2_958_465, 22), null],
        [moment, null],
        [day, "2026-03-03 23:00:00+00"],
      ],
    ],
    "with a number that nulls lists": [
      { ...decimal, optional: true, nulls: ["-1", "-9.00"] },
      [
        [formatted(-1, 2), null],
        [formatted(-9, 2), null],
        [formatted(9, 2), "9.000"],
      ],
    ],
    "with an error that nulls lists": [
      { type: "int32", optional: true, nulls: ["#N/A"] },
      [
        [error, null],
        ["#N/A", null],
      ],
    ],
  };

  test.each(Object.entries(CASES))("%s", async (_name, [column, pairs, options]) => {
    const bytes = makeWorkbook({ S: [["v", "n"], ...pairs.map(([cell]) => [cell, 1])] }, options);
    // An error in the first cell must not pass for a comment.
    const contract = makeContract({ format: "xlsx", columns: { v: column }, max_bad: "100%", csv: { comment: "#" } });
    const results = recordResults(await convertAndRead(contract, { "in.xlsx": bytes }));
    expect(results.flat()).toEqual(pairs.map(([, expected]) => expected));
  });
});
