/** ICU has a zone's abbreviation only in the locales where people use it: CET in en-GB, AEST in en-AU, and so on. */
const LOCALES = "en-US en-CA en-GB en-IE en-AU en-IN en-SG en-HK en-GU en-ZA ja id pt-BR es-AR es-CL es-CO es-PE".split(
  " ",
);

/** Abbreviations of the IANA database that no locale has, by zone and by hours east of UTC. */
const OTHER_NAMES: Readonly<Record<string, Readonly<Record<number, string>>>> = {
  "America/Havana": { [-5]: "CST", [-4]: "CDT" },
  "Asia/Jerusalem": { 2: "IST", 3: "IDT" },
  "Asia/Karachi": { 5: "PKT" },
  "Asia/Macau": { 8: "CST" },
  "Asia/Manila": { 8: "PST PHT" },
  "Asia/Seoul": { 9: "KST" },
  "Asia/Shanghai": { 8: "CST" },
  "Asia/Taipei": { 8: "CST" },
  "Europe/Istanbul": { 3: "TRT" },
  "Europe/Moscow": { 3: "MSK", 4: "MSK MSD" },
  UTC: { 0: "GMT" },
};

const DAY_SECONDS = 86_400;
const MAX_CACHED_DAYS = 100_000;

/** Knows what a zone's time is called at each instant. `Intl` is slow, so its answers are cached for each day. */
export class ZoneAbbreviations {
  readonly #formats: Intl.DateTimeFormat[];
  readonly #otherNames: Readonly<Record<number, string>>;
  readonly #names = new Map<number, string[]>();

  constructor(timeZone: string) {
    this.#formats = [
      ...LOCALES.map((locale) => new Intl.DateTimeFormat(locale, { timeZone, timeZoneName: "short" })),
      // These are names like PT, which are the same all year.
      new Intl.DateTimeFormat("en-US", { timeZone, timeZoneName: "shortGeneric" }),
    ];
    this.#otherNames = OTHER_NAMES[this.#formats[0]!.resolvedOptions().timeZone] ?? {};
  }

  /** `name` is in upper case, `instant` is in seconds, and `offset` is the zone's at that instant. */
  has(name: string, instant: number, offset: number): boolean {
    // No offset is a day long, so this number stands for one day and one offset.
    const key = 2 * DAY_SECONDS * Math.floor(instant / DAY_SECONDS) + offset;
    let names = this.#names.get(key);
    if (names === undefined) {
      const parts = this.#formats.flatMap((format) => format.formatToParts(instant * 1000));
      const known = parts.filter(({ type }) => type === "timeZoneName").map(({ value }) => value.toUpperCase());
      names = [...new Set(known), ...(this.#otherNames[offset / 3600]?.split(" ") ?? [])];
      if (this.#names.size >= MAX_CACHED_DAYS) this.#names.clear();
      this.#names.set(key, names);
    }
    return names.includes(name) || spellsOffset(name, offset);
  }
}

function spellsOffset(name: string, offset: number): boolean {
  const [, sign, hours, minutes = 0] = /([+-])(\d\d?):?(\d\d)?$/.exec(name) ?? [];
  return (sign === "-" ? -60 : 60) * (60 * Number(hours) + Number(minutes)) === offset;
}
