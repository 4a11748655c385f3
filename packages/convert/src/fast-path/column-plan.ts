// What the kernel needs to know of a column, to read its values as the column's reader would.
import { ColumnFlag, Origin, ParserKind } from "../../kernel/codes.ts";
import type { ColumnReader } from "../records/column-reader.ts";
import { INT64_RANGE, storedRange } from "../values/number.ts";
import { EPOCH_RANGE, epochScale } from "../values/time.ts";

/** Says how the kernel may read a column by itself. A column with a rule that the kernel lacks must be `Host`. */
export function columnKind({ column, rules }: ColumnReader): ParserKind {
  if (column.enum !== null || column.drop.length > 0 || rules.deleteMarkers.size > 0) return ParserKind.Host;
  switch (column.type) {
    case "string":
      return (column.case ?? column.pattern ?? column.minLength ?? column.maxLength) === null
        ? ParserKind.Text
        : ParserKind.Host;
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
      return ParserKind.Date;
    case "timestamp":
      return epochScale(column) === null ? ParserKind.Timestamp : ParserKind.Exact;
  }
}

export function columnFlags(reader: ColumnReader): number {
  const { column } = reader;
  const dropsMissing = column.drop.some((text) => text === "" || reader.meansMissing(text, Origin.Cell));
  const flags: [ColumnFlag, boolean][] = [
    [ColumnFlag.TrimsCells, reader.trims(Origin.Cell)],
    [ColumnFlag.TrimsQuoted, reader.trims(Origin.QuotedCell)],
    [ColumnFlag.Nullable, column.optional && !dropsMissing],
    [ColumnFlag.NullableInDelete, reader.mayBeMissingInDelete],
    [ColumnFlag.EmptyCellIsNull, reader.meansMissing("", Origin.Cell)],
    [ColumnFlag.EmptyStringIsNull, reader.meansMissing("", Origin.JsonString)],
    [ColumnFlag.Aliased, column.fieldPaths.length > 1],
    [ColumnFlag.Json, column.type === "json"],
    [ColumnFlag.Textual, column.type === "json" || column.type === "string"],
    [ColumnFlag.DecimalComma, column.decimalMark === ","],
    [ColumnFlag.AmbiguousDots, reader.dotsAreAmbiguous],
    [ColumnFlag.Zoned, column.timezone !== null],
  ];
  return flags.reduce((bits, [flag, isSet]) => (isSet ? bits | flag : bits), 0);
}

/** Returns the tightest of the type's bounds, the contract's, and those of 64 bits. A double's are raw bits. */
export function columnBounds({ column, rules }: ColumnReader, kind: ParserKind): [min: bigint, max: bigint] {
  if (kind === ParserKind.Text || kind === ParserKind.Host) return INT64_RANGE;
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
