import type { Column } from "#contract";
import { RecordError } from "../errors.ts";
import { TimeZone } from "./time-zone.ts";
import { ZoneAbbreviations } from "./zone-abbreviations.ts";

/** Finds the UTC offset of a time that is written without one, from a column's `timezone` and `ambiguous_time`. */
export class LocalTime {
  readonly zone: TimeZone;
  readonly #name: string;
  readonly #chosen: Column["ambiguousTime"];
  #abbreviations: ZoneAbbreviations | undefined;

  constructor(timezone: string, ambiguousTime: Column["ambiguousTime"]) {
    this.zone = TimeZone.named(timezone);
    this.#name = timezone;
    this.#chosen = ambiguousTime;
  }

  /** An `abbreviation` is in upper case. Unless it is empty, it must be the zone's at that time. */
  offsetAt(wallSeconds: number, abbreviation: string): number | RecordError {
    const earlier = this.zone.offsetAt(wallSeconds, "earlier");
    const later = this.zone.offsetAt(wallSeconds, "later");
    if (Number.isNaN(earlier)) {
      const message = `This time never happened in ${this.#name}: the clocks went forward over it.`;
      return new RecordError("bad_value", message, "column.timezone");
    }
    const mayBeEarlier = this.#fits(abbreviation, wallSeconds, earlier);
    const mayBeLater = later !== earlier && this.#fits(abbreviation, wallSeconds, later);
    if (mayBeEarlier !== mayBeLater) return mayBeEarlier ? earlier : later;
    if (!mayBeEarlier) {
      const message = `The abbreviation is not that of ${this.#name} at that time.`;
      return new RecordError("bad_value", message, "column.timezone");
    }
    if (this.#chosen !== null) return this.#chosen === "earlier" ? earlier : later;
    const message = `This time happened twice in ${this.#name}. Set ambiguous_time to earlier or later.`;
    return new RecordError("ambiguous_value", message, "column.ambiguous_time");
  }

  #fits(abbreviation: string, wallSeconds: number, offset: number): boolean {
    if (abbreviation === "") return true;
    this.#abbreviations ??= new ZoneAbbreviations(this.#name);
    return this.#abbreviations.has(abbreviation, wallSeconds - offset, offset);
  }
}
