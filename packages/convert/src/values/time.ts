import type { Column } from "#contract";
import type { Repair } from "../../kernel/codes.ts";
import { RecordError } from "../errors.ts";
import { Slab } from "../slab.ts";
import { type Converter, Origin } from "./converter.ts";
import { DatePattern } from "./date-pattern.ts";
import { Moment } from "./moment.ts";
import { numberConverter, scaled } from "./number.ts";
import { Zone } from "./zone.ts";

/** The first microsecond of year 1, and the last of year 9999. */
export const EPOCH_RANGE = [-62_135_596_800_000_000n, 253_402_300_799_999_999n] as const;

/** Spreadsheets, data frames, .NET and JavaScript write a date as its midnight. */
const MIDNIGHT = /(?<=\d)(?:[T ]0?0:00(?::00(?:\.0{1,9})?)?Z?| 12:00(?::00)? AM)$/;

const NO_SUCH_TIME = new RecordError(
  "bad_value",
  "The calendar has no such day, or the clock no such time.",
  "column.format",
);
const BEYOND = new RecordError("out_of_range", "Outside the years 1 to 9999.", "column.format");
const TOO_PRECISE = new RecordError("too_precise", "Finer than a microsecond. Set round to load it.", "column.round");
const NO_ZONE = new RecordError(
  "ambiguous_value",
  "The time has no offset from UTC. Set timezone to the zone that it is in.",
  "column.timezone",
);

/** The digits of a microsecond count that an epoch format leaves out; null for any other format. */
export function epochScale(column: Column): number | null {
  return column.format === "epoch_seconds" ? 6 : column.format === "epoch_millis" ? 3 : null;
}

export function epochConverter(column: Column, scale: number): Converter {
  return numberConverter(column, false, (plain, repairs) => {
    const micros = scaled(plain, scale, column.round, repairs);
    if (micros === null) return TOO_PRECISE;
    return micros < EPOCH_RANGE[0] || micros > EPOCH_RANGE[1] ? BEYOND : micros;
  });
}

/** Dates and timestamps, in ISO 8601 or in a pattern. */
export class TimeConverter implements Converter {
  readonly pattern: DatePattern | null;
  readonly zone: Zone | null;
  private readonly moment = new Moment();
  private readonly column: Column;
  private readonly isDate: boolean;
  private readonly slab = new Slab(64);
  private readonly misspelt: RecordError;

  constructor(column: Column) {
    this.column = column;
    this.isDate = column.type === "date";
    this.pattern = column.format === null ? null : new DatePattern(column.format);
    this.zone = column.timezone === null ? null : Zone.named(column.timezone);
    const iso = this.isDate ? "2026-03-14" : "2026-03-14T09:30:00Z";
    const example = this.isDate ? "dd/MM/yyyy or MM/dd/yyyy" : "dd/MM/yyyy HH:mm or epoch_seconds";
    this.misspelt = new RecordError(
      "bad_value",
      column.format === null
        ? `Not a ${column.type} like ${iso}. Set format to the way that the file writes it, such as ${example}.`
        : `Not a ${column.type} in the contract's format, ${column.format}.`,
      "column.format",
    );
  }

  takes(origin: Origin): boolean {
    return origin <= Origin.JsonString;
  }

  /** The offset of a wall-clock time in the column's zone; NaN when it has none or two. */
  offsetOf(wall: number): number {
    if (this.zone === null) return Number.NaN;
    const chosen = this.column.ambiguousTime;
    const offset = this.zone.offsetOf(wall, chosen ?? "earlier");
    return chosen !== null || offset === this.zone.offsetOf(wall, "later") ? offset : Number.NaN;
  }

  convert(text: string, _origin: Origin, repairs: Repair[]): bigint | RecordError {
    const { moment, slab } = this;
    if (!this.reads(text) && !(this.isDate && this.reads(text.replace(MIDNIGHT, "")))) return this.misspelt;
    if (!moment.exists()) return NO_SUCH_TIME;
    if (this.isDate) return BigInt(moment.days());

    const wall = moment.wallSeconds();
    const offset = moment.hasOffset ? moment.offset : this.offsetOf(wall);
    if (Number.isNaN(offset)) return this.zoneFault(wall);
    const micros =
      moment.fractionEnd === 0
        ? BigInt(moment.micros)
        : scaled(`0.${slab.text(moment.fractionStart, moment.fractionEnd)}`, 6, this.column.round, repairs);
    return micros === null ? TOO_PRECISE : BigInt(wall - offset) * 1_000_000n + micros;
  }

  /** Whether the whole text is spelt as the column's values are. If so, it is in `moment`. */
  private reads(text: string): boolean {
    const { moment, pattern } = this;
    const length = this.slab.hold(text);
    const { bytes } = this.slab;
    if (pattern !== null) return pattern.read(bytes, 0, moment) === length;
    const end = moment.readIsoDate(bytes, 0);
    return (end < 0 || this.isDate ? end : moment.readIsoTime(bytes, end)) === length;
  }

  private zoneFault(wall: number): RecordError {
    if (this.zone === null) return NO_ZONE;
    const { timezone } = this.column;
    return Number.isNaN(this.zone.offsetOf(wall, "earlier"))
      ? new RecordError(
          "bad_value",
          `This time never happened in ${timezone}: the clocks went forward over it.`,
          "column.timezone",
        )
      : new RecordError(
          "ambiguous_value",
          `This time happened twice in ${timezone}. Set ambiguous_time to earlier or later.`,
          "column.ambiguous_time",
        );
  }
}
