import type { Column } from "#contract";
import type { Repair } from "../../kernel/codes.ts";
import { ByteBuffer } from "../bytes.ts";
import { RecordError } from "../errors.ts";
import { type Converter, Origin } from "./converter.ts";
import { DatePattern } from "./date-pattern.ts";
import { DateTimeParts } from "./date-time-parts.ts";
import { numberConverter, parseScaled } from "./number.ts";
import { TimeZone } from "./time-zone.ts";

/** The first microsecond of year 1, and the last of year 9999. */
export const EPOCH_RANGE = [-62_135_596_800_000_000n, 253_402_300_799_999_999n] as const;

/** Spreadsheets, data frames, .NET and JavaScript write a date as a timestamp at midnight. */
const MIDNIGHT = /(?<=\d)(?:[T ]0?0:00(?::00(?:\.0{1,9})?)?Z?| 12:00(?::00)? AM)$/;

const NO_SUCH_TIME = new RecordError(
  "bad_value",
  "The calendar has no such day, or the clock no such time.",
  "column.format",
);
const YEAR_OUT_OF_RANGE = new RecordError("out_of_range", "Outside the years 1 to 9999.", "column.format");
const TOO_PRECISE = new RecordError("too_precise", "Finer than a microsecond. Set round to load it.", "column.round");
const NO_ZONE = new RecordError(
  "ambiguous_value",
  "The time has no offset from UTC. Set timezone to the zone that it is in.",
  "column.timezone",
);

/** Returns the power of ten that turns an epoch format's unit into microseconds, or null for any other format. */
export function epochScale(column: Column): number | null {
  return column.format === "epoch_seconds" ? 6 : column.format === "epoch_millis" ? 3 : null;
}

export function epochConverter(column: Column, scale: number): Converter {
  return numberConverter(column, false, (plain, repairs) => {
    const micros = parseScaled(plain, scale, column.round, repairs);
    if (micros === null) return TOO_PRECISE;
    return micros < EPOCH_RANGE[0] || micros > EPOCH_RANGE[1] ? YEAR_OUT_OF_RANGE : micros;
  });
}

/** Converts dates and timestamps that are written in ISO 8601, or in the pattern of the column's `format`. */
export class TimeConverter implements Converter {
  readonly pattern: DatePattern | null;
  readonly zone: TimeZone | null;
  readonly #parts = new DateTimeParts();
  readonly #column: Column;
  readonly #isDate: boolean;
  readonly #buffer = new ByteBuffer(64);
  readonly #wrongFormat: RecordError;

  constructor(column: Column) {
    this.#column = column;
    this.#isDate = column.type === "date";
    this.pattern = column.format === null ? null : new DatePattern(column.format);
    this.zone = column.timezone === null ? null : TimeZone.named(column.timezone);
    const iso = this.#isDate ? "2026-03-14" : "2026-03-14T09:30:00Z";
    const example = this.#isDate ? "dd/MM/yyyy or MM/dd/yyyy" : "dd/MM/yyyy HH:mm or epoch_seconds";
    const message =
      column.format === null
        ? `Not a ${column.type} like ${iso}. Set format to the way that the file writes it, such as ${example}.`
        : `Not a ${column.type} in the contract's format, ${column.format}.`;
    this.#wrongFormat = new RecordError("bad_value", message, "column.format");
  }

  accepts(origin: Origin): boolean {
    return origin <= Origin.JsonString;
  }

  /** Returns the UTC offset of a wall-clock time in the column's zone, or NaN if it has none or it is ambiguous. */
  offsetAt(wallSeconds: number): number {
    if (this.zone === null) return Number.NaN;
    const chosen = this.#column.ambiguousTime;
    const offset = this.zone.offsetAt(wallSeconds, chosen ?? "earlier");
    return chosen !== null || offset === this.zone.offsetAt(wallSeconds, "later") ? offset : Number.NaN;
  }

  convert(text: string, _origin: Origin, repairs: Repair[]): bigint | RecordError {
    const parts = this.#parts;
    if (!this.#parse(text) && !(this.#isDate && this.#parse(text.replace(MIDNIGHT, "")))) return this.#wrongFormat;
    if (!parts.exists()) return NO_SUCH_TIME;
    if (this.#isDate) return BigInt(parts.days());

    const wallSeconds = parts.wallSeconds();
    const offset = parts.hasOffset ? parts.offset : this.offsetAt(wallSeconds);
    if (Number.isNaN(offset)) return this.#zoneError(wallSeconds);
    const micros =
      parts.fractionEnd === 0
        ? BigInt(parts.micros)
        : parseScaled(`0.${this.#buffer.text(parts.fractionStart, parts.fractionEnd)}`, 6, this.#column.round, repairs);
    return micros === null ? TOO_PRECISE : BigInt(wallSeconds - offset) * 1_000_000n + micros;
  }

  /** Returns whether the whole text is in the column's format. If it is, its value is left in `#parts`. */
  #parse(text: string): boolean {
    const parts = this.#parts;
    const length = this.#buffer.setText(text);
    const { bytes } = this.#buffer;
    if (this.pattern !== null) return this.pattern.read(bytes, 0, parts) === length;
    const end = parts.readIsoDate(bytes, 0);
    return (end < 0 || this.#isDate ? end : parts.readIsoTime(bytes, end)) === length;
  }

  #zoneError(wallSeconds: number): RecordError {
    if (this.zone === null) return NO_ZONE;
    const { timezone } = this.#column;
    if (Number.isNaN(this.zone.offsetAt(wallSeconds, "earlier"))) {
      const message = `This time never happened in ${timezone}: the clocks went forward over it.`;
      return new RecordError("bad_value", message, "column.timezone");
    }
    const message = `This time happened twice in ${timezone}. Set ambiguous_time to earlier or later.`;
    return new RecordError("ambiguous_value", message, "column.ambiguous_time");
  }
}
