import type { Column } from "#contract";
import type { Repair } from "../../kernel/codes.ts";
import { RecordError } from "../errors.ts";
import type { Converter, Origin, Value } from "./converter.ts";
import { LocalTime } from "./local-time.ts";
import {
  epochConverter,
  epochScale,
  NO_SUCH_TIME,
  NOT_LOCAL,
  OTHER_FORMAT,
  TimeConverter,
  YEAR_OUT_OF_RANGE,
} from "./time.ts";

const TWO_READINGS = new RecordError(
  "ambiguous_value",
  "Two of the column's formats read this value differently. Keep only one of them in format.",
  "column.format",
);

/** The format by which a timestamp column takes a date in ISO 8601. */
export const DAY_FORMAT = "yyyy-MM-dd";

/** Five digits are the days from 1927 to 2173. */
const LIKELY_SERIAL = /^\d{5}(?:[.,]\d+)?$/;
const ISO_DATE = /^\d{4}-\d\d-\d\d$/;
const ISO_TIMESTAMP = /^\d{4}-\d\d-\d\d[T ]\d\d:/;
const LIKELY_ABBREVIATION = /:\d\d(?:\.\d+)?(?: ?[AaPp][Mm])? ?(?!GMT|[AP]M)(?:[A-Z]{1,4}T|MSK|WIB)\b/;

/** Converts dates and timestamps. A value must be the same in all the column's formats that read it. */
export class FormatsConverter implements Converter {
  /** One converter for each format. */
  readonly formats: readonly Converter[];
  readonly localTime: LocalTime | null;
  readonly #wrongFormat: RecordError;
  readonly #hints: readonly (readonly [RegExp, RecordError])[];

  constructor(column: Column) {
    const { type, formats, timezone } = column;
    this.localTime = timezone === null ? null : new LocalTime(timezone, column.ambiguousTime);
    this.formats = formats.map((format) => {
      const scale = epochScale(format);
      return scale === null ? new TimeConverter(column, format, this.localTime) : epochConverter(column, scale);
    });
    const iso = type === "date" ? "2026-03-14" : "2026-03-14T09:30:00Z";
    const example = type === "date" ? "dd/MM/yyyy or MM/dd/yyyy" : "dd/MM/yyyy HH:mm or epoch_seconds";
    const isIso = formats.join() === "iso";
    const problem = isIso
      ? `Not a ${type} like ${iso}.`
      : `Not a ${type} in the contract's format, ${formats.join(" or ")}.`;
    const error = (advice: string): RecordError => new RecordError("bad_value", problem + advice, "column.format");
    this.#wrongFormat = error(isIso ? ` Set format to the way that the file writes it, such as ${example}.` : "");
    this.#hints = [
      type === "date"
        ? [ISO_TIMESTAMP, error(" It has a time of day, which a date would lose. Make the column a timestamp.")]
        : [ISO_DATE, error(` It is a date. Make the column one, or add ${DAY_FORMAT} to format to read midnight.`)],
      [LIKELY_SERIAL, error(" If it is a spreadsheet's count of days, add excel_serial to format.")],
      [LIKELY_ABBREVIATION, error(" The letter z in format reads an abbreviation of the column's timezone.")],
    ];
  }

  accepts(origin: Origin): boolean {
    return this.formats.some((format) => format.accepts(origin));
  }

  convert(text: string, origin: Origin, repairs: Repair[]): Value | RecordError {
    let found: Value | undefined;
    let miss = OTHER_FORMAT;
    for (const format of this.formats) {
      const ownRepairs: Repair[] = [];
      const value = format.convert(text, origin, ownRepairs);
      if (value === OTHER_FORMAT) continue;
      if (value === NO_SUCH_TIME || value === YEAR_OUT_OF_RANGE || value === NOT_LOCAL) miss = value;
      // The text is a time in this format, so another format's reading of it cannot be trusted.
      else if (value instanceof RecordError) return value;
      else if (found === undefined) {
        found = value;
        repairs.push(...ownRepairs);
      } else if (found !== value) return TWO_READINGS;
    }
    if (found !== undefined || miss !== OTHER_FORMAT) return found ?? miss;
    return this.#hints.find(([likely]) => likely.test(text))?.[1] ?? this.#wrongFormat;
  }
}
