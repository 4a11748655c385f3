import * as fc from "fast-check";
import { expect, test } from "vitest";
import { forAll, listOf, oneOf } from "./properties.js";
import { pairWithTexts, formatTimestamp, convertValues, TEXT_ROUTES } from "./values.js";

const between = (min, max) => fc.integer({ min, max });
const padded = (number, width = 2) => String(number).padStart(width, "0");
const routes = oneOf(...TEXT_ROUTES);

/** Some of the generated days do not exist, such as 30 February. */
const moments = (years) =>
  fc.record({
    year: years,
    month: between(1, 12),
    day: fc.oneof(between(1, 28), between(28, 31)),
    hour: between(0, 23),
    minute: between(0, 59),
    second: between(0, 59),
    fraction: fc.stringMatching(/^\d{1,6}0{0,3}$/),
    offset: between(-56, 56).map((quarters) => 15 * quarters),
  });

function dayOf({ year, month, day }) {
  const date = new Date(0);
  date.setUTCFullYear(year, month - 1, day);
  return date;
}

const english = (options) => {
  const format = new Intl.DateTimeFormat("en-US", { timeZone: "UTC", ...options });
  return (moment) => format.format(dayOf({ ...moment, day: options.month ? 1 : moment.day }));
};
const offsetWith =
  (colon) =>
  ({ offset }) =>
    `${offset < 0 ? "-" : "+"}${padded(Math.floor(Math.abs(offset) / 60))}${colon}${padded(Math.abs(offset) % 60)}`;

const WRITERS = {
  yyyy: ({ year }) => padded(year, 4),
  yy: ({ year }) => padded(year % 100),
  MMMM: english({ month: "long" }),
  MMM: english({ month: "short" }),
  MM: ({ month }) => padded(month),
  M: ({ month }) => month,
  dd: ({ day }) => padded(day),
  d: ({ day }) => day,
  EEE: english({ weekday: "short" }),
  HH: ({ hour }) => padded(hour),
  h: ({ hour }) => hour % 12 || 12,
  a: ({ hour }) => (hour < 12 ? "AM" : "PM"),
  mm: ({ minute }) => padded(minute),
  ss: ({ second }) => padded(second),
  SSS: ({ fraction }) => fraction,
  XXX: offsetWith(":"),
  Z: offsetWith(""),
};

const write = (pattern, moment) =>
  pattern.replace(/'(.*?)'|([A-Za-z])\2*/g, (letters, literal) => literal ?? WRITERS[letters](moment));

/** Works out the value from the parts that the pattern writes, using JavaScript's own calendar. */
function expected(type, pattern, moment) {
  const date = dayOf(moment);
  if (date.getUTCDate() !== moment.day) return "bad_value";
  if (type === "date") return date.toISOString().slice(0, 10);
  const part = (letters, value) => (letters.test(pattern.replace(/'.*?'/g, "")) ? value : 0);
  const minutes = moment.hour * 60 + moment.minute - part(/[XZ]/, moment.offset);
  const millis = date.getTime() + minutes * 60_000 + part(/s/, moment.second) * 1000;
  return formatTimestamp(BigInt(millis) * 1000n + BigInt(part(/S/, moment.fraction.padEnd(6, "0").slice(0, 6))));
}

const ISO = {
  date: ["yyyy-MM-dd"],
  timestamp: [
    "yyyy-MM-dd'T'HH:mm:ss.SSSXXX",
    "yyyy-MM-dd HH:mm:ssZ",
    "yyyy-MM-dd'T'HH:mm:ss.SSS'Z'",
    "yyyy-MM-dd HH:mm",
  ],
};
const PATTERNS = {
  date: ["dd/MM/yyyy", "M/d/yy", "yyyyMMdd", "d.M.yyyy", "dd-MMM-yy", "MMMM d, yyyy", "ddMMMyyyy"],
  timestamp: ["M/d/yyyy h:mm a", "yyyyMMddHHmmss", "EEE, dd MMM yyyy HH:mm:ss Z", "dd.MM.yy HH:mm:ss,SSS XXX"],
};
const patternCases = [ISO, PATTERNS].flatMap((group) =>
  Object.entries(group).flatMap(([type, patterns]) => patterns.map((pattern) => [pattern, type, group === ISO])),
);

test.for(patternCases)("%s agrees with JavaScript's calendar", async ([pattern, type, isIso]) => {
  const column = { type, format: isIso ? undefined : pattern, timezone: type === "date" ? undefined : "UTC" };
  const years = pattern.includes("yyyy")
    ? fc.oneof(between(2, 9998), between(1960, 2040), oneOf(1600, 1684, 1900, 2000, 2100, 2255))
    : between(1969, 2068);
  await forAll(2, { moments: listOf(moments(years), 200), route: routes }, async ({ moments, route }) => {
    const texts = moments.map((moment) => write(pattern, moment));
    expect(pairWithTexts(texts, await convertValues(column, texts, route))).toEqual(
      texts.map((text, at) => [text, expected(type, pattern, moments[at])]),
    );
  });
});

test("epoch times are exact, before 1970 and past 2^53 microseconds too", async () => {
  const micros = fc.oneof(fc.bigInt(-(6n * 10n ** 16n), 25n * 10n ** 16n), fc.bigInt(-(2n ** 54n), 2n ** 54n));
  const arbitraries = { micros: listOf(micros, 100), places: oneOf(3, 6), route: oneOf(...TEXT_ROUTES, "number") };
  await forAll(15, arbitraries, async ({ micros, places, route }) => {
    const texts = micros.map((value) =>
      String(value).replace(/\d+/, (digits) =>
        padded(digits, places + 1).replace(new RegExp(`\\d{${places}}$`), ".$&"),
      ),
    );
    const column = { type: "timestamp", format: places === 6 ? "epoch_seconds" : "epoch_millis" };
    expect(await convertValues(column, texts, route)).toEqual(micros.map(formatTimestamp));
  });
});

test.for(TEXT_ROUTES)("a date's pattern may spell out its midnight: %s", async (route) => {
  const column = { type: "date", format: "dd/MM/yyyy 00:00:00" };
  const texts = ["14/03/2026 00:00:00", "14/03/2026 09:00:00", "14/03/2026"];
  expect(await convertValues(column, texts, route)).toEqual(["2026-03-14", "bad_value", "bad_value"]);
});

const HALF_HOUR = 1_800_000;
const DAY = 48 * HALF_HOUR;
// These zones have changes of half an hour, of two hours, at midnight, around Ramadan, and of a whole day.
const ZONES = [
  "Europe/London",
  "America/St_Johns",
  "Australia/Lord_Howe",
  "Antarctica/Troll",
  "America/Sao_Paulo",
  "Africa/Casablanca",
  "Pacific/Apia",
];

test("around each change of the clocks, a local time is the instant at which they showed it", async () => {
  const arbitraries = {
    timezone: fc.oneof(oneOf(...ZONES), oneOf(...Intl.supportedValuesOf("timeZone"))),
    year: fc.oneof(between(1975, 2040), oneOf(2011)),
    choice: oneOf(undefined, "earlier", "later"),
    route: routes,
  };
  await forAll(20, arbitraries, async ({ timezone, year, choice, route }) => {
    const clock = new Intl.DateTimeFormat("sv-SE", { timeZone: timezone, dateStyle: "short", timeStyle: "medium" });
    const offsetAt = (instant) => Date.parse(`${clock.format(instant)}Z`) - instant;
    const days = Array.from({ length: 366 }, (_, day) => Date.UTC(year, 0, day + 1));
    const offsets = days.map(offsetAt);
    const wallTimes = days
      .filter((_, at) => at === 0 || offsets[at] !== offsets[at - 1])
      .flatMap((day) => Array.from({ length: 144 }, (_, step) => day - 2 * DAY + step * HALF_HOUR));
    const possible = [...new Set([...offsets, offsetAt(wallTimes[0] - DAY)])].sort((a, b) => b - a);
    const instants = wallTimes.map((wall) => {
      const shown = possible.filter((offset) => offsetAt(wall - offset) === offset);
      if (shown.length === 0) return "bad_value";
      if (shown.length > 1 && !choice) return "ambiguous_value";
      return formatTimestamp(BigInt(wall - shown.at(choice === "later" ? -1 : 0)) * 1000n);
    });
    const texts = wallTimes.map((wall) => new Date(wall).toISOString().slice(0, 19));
    const results = await convertValues({ type: "timestamp", timezone, ambiguous_time: choice }, texts, route);
    expect(pairWithTexts(texts, results)).toEqual(pairWithTexts(texts, instants));
  });
});
