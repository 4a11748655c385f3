// Finds the formats and zones that a date or a time could have, from its shape.

// This is a type alias because an interface is not assignable to `YamlMap`.
export type TimeOptions = {
  readonly type: "date" | "timestamp";
  readonly format?: string | undefined;
  readonly timezone?: string | undefined;
  readonly round?: string | undefined;
};

/** Each shape of a date, followed by the patterns that it could have. `$1` stands for the captured separator. */
const DATE_SHAPES: readonly (readonly [RegExp, ...string[]])[] = [
  [/^\d{4}(\. ?)\d\d?\1\d\d?\./, "yyyy$1MM$1dd."],
  [/^\d{4}([-/._])\d\d?\1\d\d?/, "yyyy$1MM$1dd"],
  [/^\d\d?([-/.])\d\d?\1\d{4}/, "dd$1MM$1yyyy", "MM$1dd$1yyyy"],
  [/^\d\d?([-/.])\d\d?\1\d\d/, "dd$1MM$1yy", "MM$1dd$1yy", "yy$1MM$1dd"],
  [/^\d\d?([-/ ]?)[a-z]{3,9}\1\d{4}/i, "d$1MMM$1yyyy"],
  [/^\d\d?([-/ ])[a-z]{3,9}\1\d\d/i, "d$1MMM$1yy"],
  [/^[a-z]{3,9} \d\d?(,? )\d{4}/i, "MMM d$1yyyy"],
  [/^[a-z]{3,9}(,? )\d\d? [a-z]{3,9} \d{4}/i, "EEE$1d MMM yyyy"],
  [/^[a-z]{3,9}, [a-z]{3,9} \d\d?, \d{4}/i, "EEE, MMM d, yyyy"],
  [/^(?:19|20)\d{6}/, "yyyyMMdd"],
];
const TIME_OF_DAY =
  /^(T|,? |:)\d\d?:\d\d(:\d\d)?(?:(?<=:\d\d:\d\d)([.,])\d+)?( ?[AP]M)?( ?(?:Z|UTC|GMT|[+-]\d\d(?::?\d\d)?)| [A-Z]{2,4}T)?$/i;
/** The shape of C's `ctime`, and of Unix's `date`, in which the year comes last. */
const YEAR_LAST = /^[a-z]{3} [a-z]{3} \d\d? \d\d:\d\d:\d\d( \S+)? \d{4}$/i;

/** The likeliest zone for each abbreviation. */
const ZONES: readonly (readonly [RegExp, string])[] = [
  [/^P[SD]T$/, "America/Los_Angeles"],
  [/^M[SD]T$/, "America/Denver"],
  [/^C[SD]T$/, "America/Chicago"],
  [/^E[SD]T$/, "America/New_York"],
  [/^A[SD]T$/, "America/Halifax"],
  [/^AK[SD]T$/, "America/Anchorage"],
  [/^HST$/, "Pacific/Honolulu"],
  [/^(?:GMT|BST)$/, "Europe/London"],
  [/^WES?T$/, "Europe/Lisbon"],
  [/^CES?T$/, "Europe/Berlin"],
  [/^EES?T$/, "Europe/Athens"],
  [/^IST$/, "Asia/Kolkata"],
  [/^JST$/, "Asia/Tokyo"],
  [/^KST$/, "Asia/Seoul"],
  [/^AE[SD]T$/, "Australia/Sydney"],
  [/^NZ[SD]T$/, "Pacific/Auckland"],
];

/** The options that a string of this shape could need. */
export function optionsFor(text: string): TimeOptions[] {
  const yearLast = YEAR_LAST.exec(text);
  if (yearLast) return timestampOptions(text, [`EEE MMM d HH:mm:ss${zonePattern(yearLast[1])} yyyy`]);
  for (const [shape, ...patterns] of DATE_SHAPES) {
    const date = shape.exec(text)?.[0];
    if (date === undefined) continue;
    const time = timePattern(text.slice(date.length));
    if (time === null) continue;
    const formats: (string | undefined)[] = patterns.map((pattern) => date.replace(shape, pattern) + time);
    if (/^\d{4}-/.test(date) && !time.endsWith("z")) formats.unshift(undefined);
    return time === "" ? formats.map((format) => ({ type: "date", format })) : timestampOptions(text, formats);
  }
  return [];
}

function timestampOptions(text: string, formats: readonly (string | undefined)[]): TimeOptions[] {
  const abbreviation = / ([A-Z]{2,4}T)(?: \d{4})?$/.exec(text)?.[1] ?? "";
  const named = ZONES.filter(([pattern]) => pattern.test(abbreviation)).map(([, timezone]) => timezone);
  const needsName = formats.some((format) => format?.includes(" z"));
  const zones = needsName ? named : [undefined, "UTC"];
  const rounds = formats.some((format) => format?.includes("S")) ? [undefined, "down"] : [undefined];
  const options = rounds.flatMap((round) =>
    zones.flatMap((timezone) => formats.map((format): TimeOptions => ({ type: "timestamp", format, timezone, round }))),
  );
  if (needsName || named.length === 0) return options;
  // GMT is an offset, but in a British file BST may follow it.
  const british = formats.flatMap((format) => format?.replace(" XXX", " z") ?? []);
  return british.some((format) => format.includes(" z")) ? [...options, ...timestampOptions(text, british)] : options;
}

/** The pattern for the text that follows a date, or null if that text is not a time of day. */
function timePattern(text: string): string | null {
  if (text === "") return "";
  const compact = /^([T:_ ])\d{4}(\d\d)?(Z)?$/.exec(text);
  if (compact) return `${compact[1]!.replace("T", "'T'")}HHmm${compact[2] ? "ss" : ""}${zonePattern(compact[3])}`;
  const [match, separator = "", seconds, fractionMark, meridiem, zone] = TIME_OF_DAY.exec(text) ?? [];
  if (match === undefined) return null;
  return [
    separator.replace(/T/i, "'$&'"),
    meridiem ? "h:mm" : "HH:mm",
    seconds && ":ss",
    fractionMark && `${fractionMark}SSS`,
    meridiem?.replace(/\S+/, "a"),
    zonePattern(zone),
  ].join("");
}

function zonePattern(zone = ""): string {
  return zone.replace(/\S+/, (name) => (/^(?!GMT)[A-Z]{2,4}T$/i.test(name) ? "z" : "XXX"));
}
