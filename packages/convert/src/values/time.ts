import type { Column } from "#contract";
import { DatePart, type Repair } from "../../kernel/codes.ts";
import { ByteBuffer } from "../bytes.ts";
import { RecordError } from "../errors.ts";
import { type Converter, Origin } from "./converter.ts";
import { DatePattern } from "./date-pattern.ts";
import { DateTimeParts } from "./date-time-parts.ts";
import type { LocalTime } from "./local-time.ts";
import { numberConverter, parseScaled } from "./number.ts";

/** The first microsecond of year 1, and the last of year 9999. */
export const EPOCH_RANGE = [-62_135_596_800_000_000n, 253_402_300_799_999_999n] as const;

/** Spreadsheets, data frames, .NET and JavaScript write a date as a timestamp at midnight. */
const MIDNIGHT = /(?<=\d)(?:[T ]0?0:00(?::00(?:\.0{1,9})?)?Z?| 12:00(?::00)? AM)$/;

/** A count of days, with either decimal mark. One like `46,098` is left out, since its mark may be for thousands. */
const SERIAL = /^(?!\d{1,3}[.,]\d{3}$)\d{1,7}(?:[.,]\d+)?$/;
const EPOCH_SCALES = new Map([
  ["epoch_seconds", 6],
  ["epoch_millis", 3],
  ["epoch_micros", 0],
]);

export const NO_SUCH_TIME = new RecordError(
  "bad_value",
  "The calendar has no such day, or the clock no such time.",
  "column.format",
);
/** The text does not have the format's form. `FormatsConverter` turns it into advice, which depends on all the formats. */
export const OTHER_FORMAT = new RecordError("bad_value", "Not in the format.", "column.format");
export const NOT_LOCAL = new RecordError(
  "bad_value",
  "The time is in UTC, and z reads only the column's timezone. Add the same format with X in place of z.",
  "column.format",
);
const HAS_TIME = new RecordError(
  "bad_value",
  "The serial number has a time of day, which a date would lose. Make the column a timestamp.",
  "column.type",
);
export const YEAR_OUT_OF_RANGE = new RecordError("out_of_range", "Outside the years 1 to 9999.", "column.format");
const TOO_PRECISE = new RecordError("too_precise", "Finer than a microsecond. Set round to load it.", "column.round");
const NO_ZONE = new RecordError(
  "ambiguous_value",
  "The time has no offset from UTC. Set timezone to the zone that it is in.",
  "column.timezone",
);

/** Returns the power of ten that turns an epoch format's unit into microseconds, or null for any other format. */
export function epochScale(format: string | undefined): number | null {
  return EPOCH_SCALES.get(format ?? "") ?? null;
}

export function epochConverter(column: Column, scale: number): Converter {
  const number = numberConverter(column, false, (plain, repairs) => {
    const micros = parseScaled(plain, scale, column.round, repairs);
    if (micros === null) return TOO_PRECISE;
    return micros < EPOCH_RANGE[0] || micros > EPOCH_RANGE[1] ? YEAR_OUT_OF_RANGE : micros;
  });
  return {
    accepts: (origin) => number.accepts(origin),
    convert(text, origin, repairs) {
      const value = number.convert(text, origin, repairs);
      return value instanceof RecordError && value.code === "bad_value" ? OTHER_FORMAT : value;
    },
  };
}

/** Converts dates and timestamps that are written in one format: ISO 8601, a pattern, or a spreadsheet's days. */
export class TimeConverter implements Converter {
  readonly pattern: DatePattern | null;
  readonly isSerial: boolean;
  readonly #localTime: LocalTime | null;
  readonly #parts = new DateTimeParts();
  readonly #column: Column;
  readonly #isDate: boolean;
  readonly #mayBeNumber: boolean;
  readonly #buffer = new ByteBuffer(64);

  constructor(column: Column, format: string, localTime: LocalTime | null) {
    this.#column = column;
    this.#isDate = column.type === "date";
    this.isSerial = format === "excel_serial";
    this.pattern = format === "iso" || this.isSerial ? null : new DatePattern(format, column.yearsFrom);
    this.#localTime = localTime;
    // A JSON number has lost any leading zero, so a pattern must start with the year, as `yyyyMMdd` does.
    const parts = this.pattern?.steps.map(({ part }) => part) ?? [];
    this.#mayBeNumber =
      this.isSerial || (parts[0] === DatePart.Year && parts.every((part) => part <= DatePart.Fraction));
  }

  accepts(origin: Origin): boolean {
    return origin <= (this.#mayBeNumber ? Origin.JsonNumber : Origin.JsonString);
  }

  convert(text: string, _origin: Origin, repairs: Repair[]): bigint | RecordError {
    const parts = this.#parts;
    if (!this.#parse(text) && !(this.#isDate && this.#parse(text.replace(MIDNIGHT, "")))) return OTHER_FORMAT;
    if (!parts.exists()) return NO_SUCH_TIME;
    const wallSeconds = parts.wallSeconds();
    if (this.#isDate) return wallSeconds % 86_400 === 0 && parts.micros === 0 ? BigInt(parts.days()) : HAS_TIME;

    const { hasOffset, abbreviation } = parts;
    const offset = hasOffset ? parts.offset : (this.#localTime?.offsetAt(wallSeconds, abbreviation) ?? NO_ZONE);
    if (offset instanceof RecordError) return abbreviation === "UTC" || abbreviation === "GMT" ? NOT_LOCAL : offset;
    const micros =
      parts.fractionEnd === 0
        ? BigInt(parts.micros)
        : parseScaled(`0.${this.#buffer.text(parts.fractionStart, parts.fractionEnd)}`, 6, this.#column.round, repairs);
    return micros === null ? TOO_PRECISE : BigInt(wallSeconds - offset) * 1_000_000n + micros;
  }

  /** Returns whether the whole text is in the column's format. If it is, its value is left in `#parts`. */
  #parse(text: string): boolean {
    const parts = this.#parts;
    if (this.isSerial) {
      const isSerial = SERIAL.test(text);
      if (isSerial) parts.setSerial(Number(text.replace(",", ".")));
      return isSerial;
    }
    const length = this.#buffer.setText(text);
    const { bytes } = this.#buffer;
    if (this.pattern !== null) return this.pattern.read(bytes, 0, parts) === length;
    const end = parts.readIsoDate(bytes, 0);
    return (end < 0 || this.#isDate ? end : parts.readIsoTime(bytes, end)) === length;
  }
}
