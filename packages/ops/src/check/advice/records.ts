// Proposes cures for a group of bad records: for their shape here, and for their values in columns.ts.
import type { Column, Table } from "#contract";
import { hasRecordsOf } from "#convert/sampling";
import type { ProblemGroup } from "../causes.ts";
import { splitCells } from "../excerpt.ts";
import { proposeForValues } from "./columns.ts";
import { editColumn } from "./edit.ts";
import { findRecordArrays, JSON_STREAM, NON_FINITE, unknownFieldChoices } from "./files.ts";
import { proposeForLines } from "./fixed-width.ts";
import { isNearName, sameField, withAlias } from "./names.ts";
import { isNumeric } from "./numbers.ts";
import { type ColumnProposal, type Proposal, type Situation, setting, show, type Tiers } from "./proposal.ts";

const MAX_PLACES_TRIED = 5;
const CUTS_VALUES = "The extra cells are empty here. In a later file, it would also drop cells that are filled.";
const BACKSLASHES = setting(
  "csv",
  { escapes: "backslash" },
  {
    mayCorrect: true,
    caution: String.raw`Every backslash is then an escape, so C:\new would gain a line feed.`,
  },
);

export async function proposeForRecords(situation: Situation, group: ProblemGroup, isFirst: boolean): Promise<Tiers> {
  const { kind, values, problems } = group;
  const { contract, layouts } = situation;
  const table = contract.tables.find(({ name }) => name === kind.table)!;
  const format = layouts.find((file) => hasRecordsOf(file, problems[0] ?? kind))?.layout?.format;
  const [isCsv, isFixedWidth] = [format === "csv", format === "fixed"];
  const hasText = (pattern: RegExp): boolean => problems.some(({ raw }) => pattern.test(raw));
  const onTable = (keys: Record<string, string | boolean>): Proposal => ({
    edits: [{ path: ["tables", table.name], keys }],
  });

  const forLines = isFixedWidth && proposeForLines(situation, group);
  if (forLines) return forLines;
  if (kind.option === "table.optional") return [[onTable({ optional: true })]];
  if (kind.option === "table.on_duplicate")
    return [["keep_first", "keep_last"].map((on_duplicate) => onTable({ on_duplicate }))];
  if (kind.option === "unknown_fields") return [unknownFieldChoices()];
  if (kind.code === "field_count") return [hasText(/\\/) ? [BACKSLASHES] : [], ...proposeForWidth(situation, group)];
  // Turning quotes off would also cure a lost delimiter, but by loading its row shifted.
  if (kind.code === "bad_quote") return hasText(/\\/) ? [[setting("csv", { escape: "\\" })], [BACKSLASHES]] : [];
  if (kind.code === "bad_json") return [hasText(/NaN|Infinity/) ? [NON_FINITE] : [], isCsv ? [] : [JSON_STREAM]];

  const column = table.columns.find(({ name }) => name === kind.column);
  if (!column) return kind.code === "wrong_type" && !isCsv ? [await findRecordArrays(situation)] : [];
  const onColumn = ({ keys, ...remarks }: ColumnProposal): Proposal => ({
    edits: [editColumn(table.name, column.name, keys)],
    ...remarks,
  });
  const total = situation.counts && situation.counts.read - situation.counts.skipped;
  const isEveryRecord = group.records.size === total;
  if (kind.code === "missing_value") {
    const mayBeText = isCsv && column.type === "string" && hasText(/""/);
    const places = isCsv || isFixedWidth ? [] : otherPlaces(situation, table, column).map(onColumn);
    const caution = isEveryRecord
      ? `No record has a value, so ${column.name} is then null in all of them. First see whether it has moved.`
      : (isCsv || isFixedWidth) && isFirst && table.columns.some(isNumeric)
        ? "If such a row is a total, it would count its rows twice."
        : undefined;
    const asNull = [
      ...(mayBeText ? [setting("csv", { quoted_empty: "text" })] : []),
      onColumn({ keys: { optional: true }, caution }),
    ];
    return isEveryRecord ? [places, asNull] : [[...places, ...asNull]];
  }
  if (!kind.option || kind.option === "column.aliases") return [];
  const tiers = proposeForValues(kind, column, [...values], { isFirst, isEveryRecord }).map((tier) =>
    tier.map(onColumn),
  );
  // This is a database dump, whose other values have escapes too.
  return isCsv && values.has("\\N") && contract.csv.escapes === "none" ? [[BACKSLASHES], ...tiers] : tiers;
}

/** A row of the wrong width may have lost or gained a delimiter anywhere, and then no repair at its end is right. */
function proposeForWidth({ contract, counts, layouts }: Situation, { kind, problems }: ProblemGroup): Tiers {
  if (kind.option === "csv.short_rows") {
    const caution = "Take this only if the cells that they lack are the last ones, and the file was not cut short.";
    return [[setting("csv", { short_rows: "pad" }, { caution })]];
  }
  const layout = layouts.find((file) => hasRecordsOf(file, problems[0] ?? kind))?.layout;
  if (layout?.format !== "csv") return [];
  // No stray delimiter can shift a sheet's cells, so the surplus is a note beside the table.
  if ("sheet" in layout) {
    const caution = "It drops whatever stands to the right of the header.";
    return [
      [setting("", { unknown_fields: "keep" }), setting("csv", { long_rows: "cut" }, { caution, isLossy: true })],
    ];
  }
  const width = layout.names.findLastIndex((name) => name.trim() !== "") + 1;
  const rows = problems.map(({ raw }) => splitCells(raw, layout.delimiter, contract.csv.quote));
  if (rows.every((cells) => cells.slice(width).every((cell) => cell === "")))
    return [
      [setting("csv", { trailing_delimiter: true })],
      [setting("csv", { long_rows: "cut" }, { caution: CUTS_VALUES })],
    ];
  // Rows that have gained fields go on to the end of the file, unlike those with a delimiter in a value. If even the
  // first row is wider than the header, nothing says which of its cells is the extra one.
  const isLast = counts !== null && counts.loaded < (problems[0]?.record ?? 0);
  if (!isLast || (contract.csv.header !== "none" && (counts.loaded === 0 || rows.length === 1))) return [];
  const cut = show(rows[0]!.slice(width).join(layout.delimiter));
  const caution = `It drops the cells past the last column, such as ${cut}. If a value holds a delimiter, its row would load shifted.`;
  return [[setting("csv", { long_rows: "cut" }, { caution, isLossy: true })]];
}

/** Where else in a JSON file a missing value may be: under a new name, in an object that is not read, or once for all, outside the records. */
function otherPlaces({ contract, unknownFields }: Situation, table: Table, column: Column): ColumnProposal[] {
  const own = column.fieldPaths[0]?.keys.at(-1);
  if (own === undefined) return [];
  const lastKey = (field: string): string => field.slice(field.lastIndexOf(".") + 1);
  const near = unknownFields.filter((field) => isNearName(lastKey(field), own)).slice(0, MAX_PLACES_TRIED);
  const parent = column.fieldPaths[0]!.keys.slice(0, -1);
  const inside = unknownFields.slice(0, MAX_PLACES_TRIED).map((field) => `${field}.${own}`);
  const aliases = table.nested ? near.map((field) => [...parent, lastKey(field)].join(".")) : [...near, ...inside];
  const inEnvelope = contract.json.records === null ? [] : [...near, ...inside];
  return [
    ...aliases.map((to) => ({ keys: { aliases: withAlias(column, to) }, caution: sameField(to, column) })),
    ...inEnvelope.map((to) => ({
      keys: { from: null, aliases: null, from_document: to },
      caution: sameField(to, column),
    })),
  ];
}
