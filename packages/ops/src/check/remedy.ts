// Proposes changes to a contract under which some bad values would load. A person decides whether they should.
import { type Column, type Contract, isNeededByMerge } from "#contract";
import type { ContractOption, ProblemKind } from "#convert";
import { inlineYaml, type YamlMap, proposeType, type ValueStats } from "#draft";

export interface Remedy {
  /** Where the keys go: on the cause's column, on its table, or at the contract's top level. */
  readonly on: "column" | "table" | "contract";
  /** The keys to set, each choice written as the inside of a YAML flow map. Any one choice is enough. */
  readonly choices: readonly { readonly keys: string; readonly needs: "revision" | "version" }[];
}

/** The values of one cause: what they all have in common, and the first few distinct ones. */
export interface BadValues {
  readonly values: ValueStats;
  readonly distinct: Set<string>;
}

const KEYS_NEEDING_A_VERSION = ["type", "scale", "precision"];
const MAX_LISTED_VALUES = 10;

/** The options whose remedy does not depend on the values. */
const FIXED_REMEDIES: Partial<Record<ContractOption, [Remedy["on"], ...YamlMap[]]>> = {
  "column.optional": ["column", { optional: true }],
  "column.ambiguous_time": ["column", { ambiguous_time: "earlier" }, { ambiguous_time: "later" }],
  "table.optional": ["table", { optional: true }],
  "table.on_duplicate": ["table", { on_duplicate: "keep_first" }, { on_duplicate: "keep_last" }],
  "csv.short_rows": ["contract", { csv: { short_rows: "pad" } }],
  "csv.trailing_delimiter": ["contract", { csv: { trailing_delimiter: true } }],
  unknown_fields: ["contract", { unknown_fields: "ignore" }, { unknown_fields: "keep" }],
};

/** A problem that names no option gets no remedy. That includes every problem in a quarantine record of 0.1.0. */
export function remedyFor(kind: ProblemKind, bad: BadValues, contract: Contract): Remedy | null {
  if (!kind.option) return null;
  const table = contract.tables.find(({ name }) => name === kind.table)!;
  const column = kind.option.startsWith("column.") && table.columns.find(({ name }) => name === kind.column);
  const [on, ...changes] = FIXED_REMEDIES[kind.option] ?? [
    "column",
    ...(column ? columnChanges(kind, bad, column) : []),
  ];
  const mustStayRequired = column && isNeededByMerge(contract, table, column);
  const allowed = changes.filter((change) => !(mustStayRequired && change["optional"]));
  const choices = allowed.map((change): Remedy["choices"][number] => ({
    keys: inlineYaml(change).slice(2, -2),
    needs: KEYS_NEEDING_A_VERSION.some((key) => change[key] !== undefined) ? "version" : "revision",
  }));
  return choices.length > 0 ? { on, choices } : null;
}

function columnChanges({ code, option }: ProblemKind, { values, distinct }: BadValues, column: Column): YamlMap[] {
  const texts = [...distinct].map((text) => text.trim());
  const isFew = texts.length > 0 && texts.length <= MAX_LISTED_VALUES;
  const asNulls = (markers: Iterable<string>): YamlMap => ({
    optional: column.optional ? undefined : true,
    nulls: [...new Set([...(column.nulls ?? [""]), ...markers])],
  });
  switch (code) {
    case "wrong_type":
      if (option === "column.format") return [{ format: Number(texts[0]) > 1e11 ? "epoch_millis" : "epoch_seconds" }];
      return option === "column.type" ? [{ type: "json" }] : [];
    case "ambiguous_value":
      return option === "column.timezone" ? [{ timezone: "UTC" }] : [{ decimal_mark: "." }, { thousands: "." }];
    case "too_precise":
      return [{ round: "half_even" }, ...(column.type === "decimal" ? widerDecimal(values, column) : [])];
    case "out_of_range":
      return widerRange(option!, values, column, texts);
    case "not_allowed": {
      const allow = option === "column.enum" ? [{ enum: [...column.enum!, ...texts] }] : [];
      return isFew ? [...allow, { drop: [...column.drop, ...texts] }] : [];
    }
    case "bad_value": {
      if (column.type === "string") return [];
      if (values.textCount === 0 && isFew) return [asNulls(texts)];
      const changes = draftedChanges(values, column);
      if (changes.length === 0) return [...(isFew ? [asNulls(texts)] : []), { type: "string" }];
      return changes.map((change) =>
        values.nullMarkers.size > 0 ? { ...change, ...asNulls(values.nullMarkers) } : change,
      );
    }
    default:
      return [];
  }
}

/** Drafts a column for the bad values alone, and returns how that draft differs from the contract's column. */
function draftedChanges(values: ValueStats, column: Column): YamlMap[] {
  const { options, choices = [] } = proposeType(column.type === "date" ? "date" : "", values);
  const isNumber = (type: unknown): boolean => ["int32", "int64", "decimal", "double"].includes(type as string);
  return (choices.length > 0 ? choices : [options]).flatMap(({ type, scale, precision, ...notation }): YamlMap[] => {
    const notationOnly = Object.values(notation).some((value) => value !== undefined) ? [notation] : [];
    if (isNumber(type) && isNumber(column.type)) {
      const fits =
        column.type === "double" || type === "int64" || (type === "decimal" && Number(scale) <= column.scale);
      return fits ? notationOnly : [{ type: type === column.type ? undefined : type, scale, precision, ...notation }];
    }
    if (type === column.type) return notationOnly;
    return isNumber(type) || type === "string" || type === "boolean" ? [] : [{ type, ...notation }];
  });
}

/** The range and digits of the values, when they are read as numbers with the column's decimal mark. */
function numberStats(values: ValueStats, column: Column): ValueStats["jsonNumberStats"] | undefined {
  return values.numberCandidates.find(
    ({ matchesAll, style }) => matchesAll && style.mark === (column.decimalMark ?? "."),
  )?.stats;
}

function widerDecimal(values: ValueStats, column: Column): YamlMap[] {
  const stats = numberStats(values, column);
  if (stats === undefined) return [];
  const scale = Math.max(stats.scale, column.scale);
  if (stats.integerDigits + scale > 38) return [];
  const type = column.type === "decimal" ? undefined : "decimal";
  const precision = stats.integerDigits + scale > column.precision ? 38 : undefined;
  return [{ type, scale: type || scale > column.scale ? scale : undefined, precision }];
}

function widerRange(option: ContractOption, values: ValueStats, column: Column, texts: readonly string[]): YamlMap[] {
  const stats = numberStats(values, column);
  const lengths = texts.length > MAX_LISTED_VALUES ? null : texts.map((text) => Array.from(text).length);
  if (option === "column.min_length") return lengths ? [{ min_length: Math.min(...lengths) }] : [];
  if (option === "column.max_length") return lengths ? [{ max_length: Math.max(...lengths) }] : [];
  if (option === "column.min") return stats?.survivesDouble ? [{ min: stats.min }] : [];
  if (option === "column.max") return stats?.survivesDouble ? [{ max: stats.max }] : [];
  return column.type === "int32" && stats && stats.integerDigits <= 18
    ? [{ type: "int64" }]
    : widerDecimal(values, column);
}
