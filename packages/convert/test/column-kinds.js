const WHOLE = ["0", "-1", "7", "007", "999", "12.0", "5.", "1.000", "-0", "2147483647", "-2147483648", "1e2", "+3"];
const LONG = [...WHOLE, "9223372036854775807", "-9223372036854775808", "9007199254740993", "4294967296"];
const FRACTIONS = ["0", "-1", "7", "12.5", "-0.0", "0.10", "1.250", "99.990", "-999.9", "1.5e1", ".5"];
const DOUBLES = [...FRACTIONS, "9007199254740993", "0.123456789012345678", "123456789.0123456789", "1e-320"];
const withCommas = (texts) => texts.map((text) => text.replace(".", ","));
const TEXTS = [
  "a",
  "Bc",
  "7",
  "é€😀",
  "x y",
  'say "hi"',
  "it's",
  "a,b;c|d",
  "one\r\ntwo\n",
  "C:\\new\\",
  "\t!",
  "c0",
  "#",
  "ß",
];
const WORDS = ["true", "FALSE", "yes", "No", "1", "0", "false"];
const DATES = ["2024-02-29", "2000-01-01", "0001-01-01", "9999-12-31", "1969-12-31", "2023-08-31 00:00"];
const INSTANTS = [
  "2024-02-29T23:59:59Z",
  "1969-12-31 00:00:00.999999+01:00",
  "2255-06-05t23:47-0330",
  "2026-10-25T01:30:00.120000000-11",
];
const LOCAL = ["2026-10-25 01:30", "2026-10-25 00:30", "2026-10-25 12:00", "2026-03-29 02:30", "2026-07-01 09:00:00.5"];
const DOLLARS = [
  "$5",
  "-$5.00",
  "$-0.5",
  "($1,234.56)",
  "$ (12.00)",
  "(7) USD",
  "US$ 1,000,000",
  "3.17-",
  "4 USD-",
  "−$6",
  "9+",
];
const EUROS = ["5,00 €", "-1.234,5\u00a0€", "€\u00a07", "1,250\u202f€", "12,5- EUR", "−0,0 €", "kr. 1.000"];
const CENTS = ["0012345", "-7", "0", "000-", "12345+", "999999999999999999", "1,234,500", "1.50"];

/** Valid combinations of column options, each with sample texts of which it loads most. */
export const COLUMN_KINDS = [
  [{ type: "string" }, TEXTS],
  [{ type: "string" }, [...TEXTS, "long ".repeat(60)]],
  [{ type: "string", case: "upper" }, TEXTS],
  [{ type: "string", case: "lower", enum: ["yes", "no", "true", "false", "1"], drop: ["0"] }, WORDS],
  [{ type: "string", min_length: 1, max_length: 9, pattern: "[^#]*" }, TEXTS],
  [{ type: "string", case: "lower", max_length: 8, drop: ["BC", "7"] }, [...TEXTS, "@AZ[`az{", "Mixed Case, and Long"]],
  [
    { type: "string", case: "upper", pattern: "[A-Z]{1,2}\\d*|É.*", only: ["A1", "BC", "É"] },
    ["a1", "A1", "bc", "X7", "é"],
  ],
  [{ type: "string", min_length: 2, max_length: 3 }, ["ab", "abc", "éé", "é€😀", "😀", "abcd"]],
  [{ type: "string", only: ["a", "Bc"] }, ["a", "Bc", "b", "", "a long text that is not listed"]],
  [
    { type: "decimal", scale: 1, thousands: ".", decimal_mark: ",", drop: ["1.000,0", "n/a", -1] },
    ["1.000", "1", "1000,0", "-1", "n/a", "2.500"],
  ],
  [{ type: "decimal", scale: 2, unit: "$", drop: ["$ -", 5] }, ["$ -", " $ -  ", "$5", "$6"]],
  [{ type: "date", only: ["2024-02-29", ""], min: "1970-01-01" }, DATES],
  [{ type: "timestamp", drop: ["2024-02-29T23:59:59Z", ""] }, INSTANTS],
  [{ type: "json" }, ["1.10", '"a\\n"', '""', "true", "null", "[]", '{"a": [1, {"b": "\\ud83d\\ude00"}]}', "7"]],
  [{ type: "int32", total: true }, WHOLE],
  [{ type: "int64", total: true }, LONG],
  [{ type: "int64", min: -1, max: 2147483647 }, WHOLE],
  [{ type: "int64", enum: [7, 999, 1000], drop: [0], thousands: "," }, ["7", "999", "1,000", "7.0", "0"]],
  [{ type: "decimal", precision: 4, scale: 1, round: "half_even" }, FRACTIONS],
  [{ type: "decimal", scale: 2, min: -999.9, total: true }, FRACTIONS],
  [{ type: "decimal", precision: 38, scale: 2, total: true }, [...FRACTIONS, ...LONG]],
  [{ type: "decimal", precision: 38, scale: 18 }, DOUBLES.slice(0, -1)],
  [{ type: "decimal", scale: 3, decimal_mark: ",", thousands: "." }, [...withCommas(FRACTIONS), "1.234,5", "1.234"]],
  [{ type: "double" }, DOUBLES],
  [{ type: "double", min: -1, max: 1e16, decimal_mark: "," }, withCommas(DOUBLES)],
  [{ type: "double", drop: [12.5] }, DOUBLES],
  [{ type: "boolean" }, WORDS],
  [{ type: "boolean", true_values: ["Y", "0"], false_values: ["n", "true"] }, ["Y", "y", "N", "0", "true"]],
  [{ type: "date" }, DATES],
  [{ type: "date", min: "1969-12-31", max: "9999-12-31" }, DATES],
  [{ type: "date", format: "d/M/yy" }, ["29/2/24", "01/10/69", "31/12/68", "1/1/70 0:00"]],
  [{ type: "date", format: "yyyyMMdd" }, ["20240229", "19000228", "20261231"]],
  [{ type: "date", format: "MMM d, yyyy" }, ["Feb 29, 2024", "SEPT 1, 2026"]],
  [{ type: "timestamp" }, INSTANTS],
  [{ type: "timestamp", timezone: "Europe/London" }, [...LOCAL, ...INSTANTS, "2026-07-01 09:00 +05"]],
  [
    { type: "timestamp", timezone: "Europe/London", ambiguous_time: "later", round: "half_up" },
    [...LOCAL, "2026-07-01T09:00:00.1234567+03"],
  ],
  [
    { type: "timestamp", format: "dd.MM.yyyy HH:mm", timezone: "America/St_Johns" },
    ["1.11.2026 0:30", "01.11.2026 02:00", "08.03.2026 03:00"],
  ],
  [{ type: "timestamp", format: "yyyyMMddHHmmssSSSXX" }, ["20260314093000123+0100", "20260314093000000Z"]],
  [{ type: "timestamp", format: "M/d/yyyy h:mm a", timezone: "UTC" }, ["1/2/2026 12:05 AM", "12/31/2026 1:00 pm"]],
  [{ type: "timestamp", format: "epoch_seconds" }, [...WHOLE, "1773446400.123456", "253402300799"]],
  [{ type: "timestamp", format: "epoch_millis", min: "1969-12-31T00:00:00Z" }, FRACTIONS],
  [
    {
      type: "decimal",
      scale: 2,
      unit: ["$", "US$", "USD"],
      negative: ["parentheses", "trailing"],
      thousands: ",",
      total: true,
    },
    DOLLARS,
  ],
  [
    { type: "decimal", scale: 2, unit: "$", negative: "parentheses", min: -12 },
    ["$5", "($12)", "($12.01)", "$(1)", "1-", "7"],
  ],
  [{ type: "double", unit: ["€", "EUR", "kr", "kr."], negative: "trailing", thousands: "." }, EUROS],
  [{ type: "int32", unit: ["m", "m2"], thousands: " " }, ["5 m2", "m25", "1 250 m", "1\u00a0250m2", "-7m", "2.000 m"]],
  [
    { type: "decimal", scale: 1, thousands: " " },
    ["1\u202f250\u00a0000.5", "12 345", "-1\u00a0000", "1\u202f25", "999"],
  ],
  [{ type: "double", thousands: "’" }, ["1’250’000.5", "12’345", "-1’000", "1’25", "1'000", "999"]],
  [{ type: "decimal", precision: 19, scale: 2, implied_decimals: 2, negative: "trailing", thousands: "," }, CENTS],
  [{ type: "decimal", scale: 1, implied_decimals: 3, round: "half_up" }, ["1200", "-1250", "0", "7"]],
  [{ type: "double", implied_decimals: 18, negative: "trailing" }, CENTS.slice(0, -2)],
  [{ type: "int64", exponents: true, decimal_mark: ".", coerce: false }, [...WHOLE, "7.02608E+17"]],
  [{ type: "int64", only: [7, 999], excel_text: true }, ["7", '="007"', '=" 999"', "999.0", "1", '=""']],
  [{ type: "double", non_finite: true }, [...FRACTIONS, "NaN", "-nan", "inf", "-Infinity"]],
  [{ type: "string", excel_text: true }, ['="00123"', '="a""b"', '=" a"', '=""', '="', "=1", '="a"&"b"', "7"]],
  [{ type: "string", coerce: true }, ["1.50", "-7", "true", "u-43"]],
  [{ type: "string", only: ["a", "7", ""], coerce: true }, ["a", "7", "a", "b"]],
  [{ type: "boolean", coerce: false }, WORDS],
  [{ type: "date", format: "d/M/yy", years_from: 1927 }, ["29/2/28", "1/1/27", "31/12/26", "29/2/00"]],
  [{ type: "date", format: ["iso", "dd/MM/yyyy", "excel_serial"] }, ["2026-03-14", "15/03/2026", "46098", "59"]],
  [{ type: "timestamp", format: "excel_serial", timezone: "Europe/London" }, ["46098.3958333333", "46200", "46200.5"]],
  [
    { type: "date", format: ["d/M/yy", "M/d/yyyy", "d/M/yyyy", "yyyyMMdd", "excel_serial"] },
    ["4/4/26", "15/3/2026", "3/15/2026", "4/4/2026 0:00", "3/4/2026", "20260314", "46098.0"],
  ],
  [
    { type: "timestamp", format: ["iso", "yyyy-dd-MM H:mm", "yyyy-dd-MM H:mm:ss.SSSX"], timezone: "Asia/Tokyo" },
    [
      "2026-03-14 09:30",
      "2026-14-03 9:30",
      "2026-03-04 9:30",
      "2026-14-03  9:30",
      "2026-04-04 09:30:00.5Z",
      "2026-03-04 09:30:00.5UTC",
    ],
  ],
  [
    { type: "timestamp", format: ["iso", "epoch_seconds", "epoch_millis", "yyyyMMdd.HHmm"], timezone: "UTC" },
    ["2026-03-14T09:30:00Z", "1773446400123", "1773446400123.5", "0", "1773446400", "20260314.0930"],
  ],
  [
    { type: "timestamp", format: ["d.M.yyyy H:mm z", "d.M.yyyy H:mm X", "excel_serial"], timezone: "America/Chicago" },
    [
      "1.11.2026 1:30 CDT",
      "1.11.2026 1:30 cst",
      "9.7.2026 8:00 CDT",
      "9.7.2026 9:00 CST",
      "9.7.2026 9:00 UTC",
      "46212.4",
    ],
  ],
  [{ type: "timestamp", format: "epoch_micros" }, ["1773446400123456", "-1", "0"]],
  [
    { type: "timestamp", format: "yyyy-MM-dd HH:mm z", timezone: "Europe/London" },
    ["2026-10-25 01:30 BST", "2026-10-25 01:30 GMT"],
  ],
];
