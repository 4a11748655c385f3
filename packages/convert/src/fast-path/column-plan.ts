// What the kernel needs to know of a column, to read its values as the column's reader would.
import { ColumnFlag, DatePart, Filter, FormatKind, Origin, ParserKind } from "../../kernel/codes.ts";
import type { ColumnReader } from "../records/column-reader.ts";
import type { DatePattern } from "../values/date-pattern.ts";
import { INT64_RANGE, storedRange } from "../values/number.ts";
import { EPOCH_RANGE, epochScale, TimeConverter } from "../values/time.ts";
import { FormatsConverter } from "../values/time-formats.ts";

/** One of the formats of a date or a timestamp. */
interface PlannedFormat {
  readonly kind: FormatKind;
  readonly scale: number;
  readonly steps: DatePattern["steps"];
}

export function columnFormats({ column, converter }: ColumnReader): PlannedFormat[] {
  return (converter instanceof FormatsConverter ? converter.formats : []).map((format, at) => {
    if (!(format instanceof TimeConverter))
      return { kind: FormatKind.Epoch, scale: epochScale(column.formats[at])!, steps: [] };
    const kind = format.pattern ? FormatKind.Pattern : format.isSerial ? FormatKind.Serial : FormatKind.Iso;
    return { kind, scale: 0, steps: format.pattern?.steps ?? [] };
  });
}

/** Says how the kernel may read a column by itself. A column with a rule that the kernel lacks must be `Host`. */
export function columnKind(reader: ColumnReader): ParserKind {
  const { column } = reader;
  const isListed = hasLists(reader);
  if (column.enum || reader.converter.needsHost) return ParserKind.Host;
  if (isListed && (column.fromPath !== null || ["json", "double"].includes(column.type))) return ParserKind.Host;
  switch (column.type) {
    case "string":
      return isListed || (column.case ?? column.pattern ?? column.minLength ?? column.maxLength) !== null
        ? ParserKind.RuledText
        : ParserKind.Text;
    case "json":
      return ParserKind.Text;
    case "int32":
    case "int64":
    case "decimal":
      return ParserKind.Exact;
    case "double":
      return ParserKind.Double;
    case "boolean":
      return ParserKind.Host;
    case "date":
    case "timestamp": {
      const formats = columnFormats(reader);
      if (formats.length === 1 && formats[0]!.kind === FormatKind.Epoch) return ParserKind.Exact;
      // The kernel does not read the names of months, of days, or AM and PM.
      if (formats.some(({ steps }) => steps.some(({ part }) => part > DatePart.Literal))) return ParserKind.Host;
      return column.type === "date" ? ParserKind.Date : ParserKind.Timestamp;
    }
  }
}

/** Whether some values filter their record out, or mark it as a delete. */
export function hasLists({ column, rules }: ColumnReader): boolean {
  return column.only !== null || column.drop.length > 0 || rules.deleteMarkers.size > 0;
}

/** The filter that an empty or absent value meets, or 0 if there is none or the kernel cannot be sure of it. */
export function emptyFilter({ column, isAliased, mayBeMissingInDelete }: ColumnReader): Filter | 0 {
  if (isAliased || column.fromPath !== null || mayBeMissingInDelete) return 0;
  if (column.drop.includes("")) return Filter.Drop;
  return column.optional && column.only?.includes("") === false ? Filter.Only : 0;
}

/** The origins of the values that the column's converter accepts, as bits. */
export function columnOrigins({ converter }: ColumnReader): number {
  let bits = 0;
  for (let origin = Origin.Cell; origin <= Origin.JsonSource; origin++)
    if (converter.accepts(origin)) bits |= 1 << origin;
  return bits;
}

export function columnFlags(reader: ColumnReader, kind: ParserKind): number {
  const { column } = reader;
  const dropsMissing =
    column.drop.some((text) => text === "" || reader.meansMissing(text, Origin.Cell)) ||
    column.only?.includes("") === false;
  // A converter that needs the host must see the text as it came.
  const letterCase = reader.converter.needsHost ? null : column.case;
  const flags: [ColumnFlag, boolean][] = [
    [ColumnFlag.TrimsCells, reader.trims(Origin.Cell)],
    [ColumnFlag.TrimsQuoted, reader.trims(Origin.QuotedCell)],
    [ColumnFlag.Nullable, column.optional && !dropsMissing],
    [ColumnFlag.NullableInDelete, reader.mayBeMissingInDelete],
    [ColumnFlag.EmptyCellIsNull, reader.meansMissing("", Origin.Cell)],
    [ColumnFlag.EmptyQuotedIsNull, reader.meansMissing("", Origin.QuotedCell)],
    [ColumnFlag.EmptyStringIsNull, reader.meansMissing("", Origin.JsonString)],
    [ColumnFlag.Aliased, reader.isAliased],
    [ColumnFlag.Json, column.type === "json"],
    [ColumnFlag.Textual, column.type === "json" || column.type === "string"],
    [ColumnFlag.Cached, kind === ParserKind.Host || hasLists(reader)],
    [ColumnFlag.UpperCase, letterCase === "upper"],
    [ColumnFlag.LowerCase, letterCase === "lower"],
    [ColumnFlag.DecimalComma, column.decimalMark === ","],
    [ColumnFlag.AmbiguousDots, reader.dotsAreAmbiguous],
    [ColumnFlag.Parentheses, column.negative.includes("parentheses")],
    [ColumnFlag.TrailingSign, column.negative.includes("trailing")],
    [ColumnFlag.ExcelText, column.excelText],
    [ColumnFlag.Zoned, column.timezone !== null],
  ];
  return flags.reduce((bits, [flag, isSet]) => (isSet ? bits | flag : bits), 0);
}

/**
 * Returns the tightest of the type's bounds, the contract's, and those of 64 bits. A double's are raw bits, and a
 * string's are lengths.
 */
export function columnBounds({ column, rules }: ColumnReader, kind: ParserKind): [min: bigint, max: bigint] {
  if (kind === ParserKind.Text || kind === ParserKind.Host) return INT64_RANGE;
  if (kind === ParserKind.RuledText)
    return [BigInt(column.minLength ?? 0), BigInt(column.maxLength ?? Number.MAX_SAFE_INTEGER)];
  if (kind === ParserKind.Double) {
    const doubles = Float64Array.of(Number(rules.min ?? -Infinity), Number(rules.max ?? Infinity));
    return [...new BigInt64Array(doubles.buffer)] as [bigint, bigint];
  }
  const exactRange = column.type === "timestamp" ? EPOCH_RANGE : storedRange(column);
  const [typeMin, typeMax] = kind === ParserKind.Exact ? exactRange : INT64_RANGE;
  const min = [INT64_RANGE[0], typeMin, (rules.min ?? typeMin) as bigint].reduce((a, b) => (a > b ? a : b));
  const max = [INT64_RANGE[1], typeMax, (rules.max ?? typeMax) as bigint].reduce((a, b) => (a < b ? a : b));
  // Bounds that lie wholly beyond 64 bits would wrap around, so they become an empty range.
  return min <= max ? [min, max] : [1n, 0n];
}
