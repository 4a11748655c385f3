const DAY_SECONDS = 86_400;
const MAX_CACHED_DAYS = 100_000;

/** One UTC day of a zone: its offset is `before` until the second `change`, and `after` from then on. */
interface DayOffsets {
  readonly before: number;
  readonly after: number;
  readonly change: number;
}

const zones = new Map<string, TimeZone>();

/** Finds the UTC offsets of a zone's wall-clock times. `Intl` is slow, so its answers are cached for each day. */
export class TimeZone {
  readonly #format: Intl.DateTimeFormat;
  readonly #days = new Map<number, DayOffsets>();
  /** The last wall-clock day with no change of offset near it. Most times fall on the same day as the one before. */
  #steadyDay = Number.NaN;
  #steadyOffset = 0;

  private constructor(name: string) {
    this.#format = new Intl.DateTimeFormat("en-US", { timeZone: name, timeZoneName: "longOffset" });
  }

  static named(name: string): TimeZone {
    if (!zones.has(name)) zones.set(name, new TimeZone(name));
    return zones.get(name)!;
  }

  /**
   * Returns the offset in seconds at which the zone's clocks showed this time, or NaN if they skipped it. `which`
   * matters only in the hour that happens twice.
   */
  offsetAt(wallSeconds: number, which: "earlier" | "later"): number {
    const day = Math.floor(wallSeconds / DAY_SECONDS);
    if (day === this.#steadyDay) return this.#steadyOffset;
    const before = this.#dayOffsets(day - 1).before;
    const after = this.#dayOffsets(day + 1).after;
    if (before === after) {
      this.#steadyDay = day;
      this.#steadyOffset = before;
      return before;
    }
    const [first, second] = which === "earlier" ? [before, after] : [after, before];
    if (this.#offsetAtInstant(wallSeconds - first) === first) return first;
    return this.#offsetAtInstant(wallSeconds - second) === second ? second : Number.NaN;
  }

  /** It must be called with the time that `offsetAt` was last given. */
  hasOneOffsetAllDay(wallSeconds: number): boolean {
    return Math.floor(wallSeconds / DAY_SECONDS) === this.#steadyDay;
  }

  #offsetAtInstant(instant: number): number {
    const day = this.#dayOffsets(Math.floor(instant / DAY_SECONDS));
    return instant < day.change ? day.before : day.after;
  }

  #dayOffsets(dayNumber: number): DayOffsets {
    let day = this.#days.get(dayNumber);
    if (!day) {
      let [low, high] = [dayNumber * DAY_SECONDS, (dayNumber + 1) * DAY_SECONDS];
      const [before, after] = [this.#askIntl(low), this.#askIntl(high)];
      while (before !== after && high - low > 1) {
        const middle = Math.floor((low + high) / 2);
        if (this.#askIntl(middle) === before) low = middle;
        else high = middle;
      }
      day = { before, after, change: high };
      if (this.#days.size >= MAX_CACHED_DAYS) this.#days.clear();
      this.#days.set(dayNumber, day);
    }
    return day;
  }

  #askIntl(instant: number): number {
    const [, sign, hours = 0, minutes = 0, seconds = 0] =
      /GMT(?:([+-])(\d\d):(\d\d)(?::(\d\d))?)?$/.exec(this.#format.format(instant * 1000)) ?? [];
    const offset = Number(hours) * 3600 + Number(minutes) * 60 + Number(seconds);
    return sign === "-" ? -offset : offset;
  }
}
