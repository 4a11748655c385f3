// Proposes cures for a group of bad records: for their shape here, and for their values in columns.ts.
import type { Column, Table } from "#contract";
import type { ProblemGroup } from "../causes.ts";
import { splitCells } from "../excerpt.ts";
import { proposeForValues } from "./columns.ts";
import { editColumn } from "./edit.ts";
import { findRecordArrays, JSON_STREAM, NON_FINITE, unknownFieldChoices } from "./files.ts";
import { isNearName, withAlias } from "./names.ts";
import { type ColumnProposal, type Proposal, type Situation, setting, type Tiers } from "./proposal.ts";

const MAX_PLACES_TRIED = 5;
const BACKSLASHES = setting("csv", { escapes: "backslash" }, { mayCorrect: true });

export async function proposeForRecords(situation: Situation, group: ProblemGroup, isFirst: boolean): Promise<Tiers> {
  const { kind, values, problems } = group;
  const { contract, layouts } = situation;
  const table = contract.tables.find(({ name }) => name === kind.table)!;
  const isCsv = layouts.find(({ tables }) => tables.includes(table.name))?.layout?.format === "csv";
  const hasText = (pattern: RegExp): boolean => problems.some(({ raw }) => pattern.test(raw));
  const onTable = (keys: Record<string, string | boolean>): Proposal => ({
    edits: [{ path: ["tables", table.name], keys }],
  });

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
  if (kind.code === "missing_value") {
    const caution = doubtAboutOptional(situation, group, isCsv);
    const mayBeText = isCsv && column.type === "string" && hasText(/""/);
    const asText = mayBeText ? [setting("csv", { quoted_empty: "text" })] : [];
    const places = isCsv ? [] : otherPlaces(situation, table, column);
    return [places.map(onColumn), [...asText, onColumn({ keys: { optional: true }, caution })]];
  }
  if (!kind.option || kind.option === "column.aliases") return [];
  const tiers = proposeForValues(kind, column, [...values], isFirst).map((tier) => tier.map(onColumn));
  // This is a database dump, whose other values have escapes too.
  return isCsv && values.has("\\N") && contract.csv.escapes === "none" ? [[BACKSLASHES], ...tiers] : tiers;
}

function doubtAboutOptional(
  { counts }: Situation,
  { records, problems }: ProblemGroup,
  isCsv: boolean,
): string | undefined {
  if (counts === null) return undefined;
  const total = counts.read - counts.skipped;
  if (total > 1 && records.size === total) return "No record has a value, so first see whether it has moved.";
  // A total with no label is known by its sum, which cannot be checked while other records are bad.
  const isOnlyLast = isCsv && total > 2 && problems[0]?.record === total;
  return isOnlyLast ? "Only the last row lacks it. If that row is a total, set csv.footer instead." : undefined;
}

/** A row of the wrong width may have lost or gained a delimiter anywhere, and then no repair at its end is right. */
function proposeForWidth({ contract, counts, layouts }: Situation, { kind, problems }: ProblemGroup): Tiers {
  if (kind.option === "csv.short_rows") {
    const caution = "Take this only if the cells that they lack are the last ones, and the file was not cut short.";
    return [[setting("csv", { short_rows: "pad" }, { caution })]];
  }
  const layout = layouts.find(({ tables }) => tables.includes(kind.table))?.layout;
  if (layout?.format !== "csv") return [];
  const width = layout.names.findLastIndex((name) => name.trim() !== "") + 1;
  const rows = problems.map(({ raw }) => splitCells(raw, layout.delimiter, contract.csv.quote));
  if (rows.every((cells) => cells.slice(width).every((cell) => cell === "")))
    return [[setting("csv", { trailing_delimiter: true })], [setting("csv", { long_rows: "cut" })]];
  // Rows that have gained fields go on to the end of the file, unlike those with a delimiter in a value.
  const first = problems[0]?.record ?? 0;
  const hasGrown = counts !== null && counts.loaded < first && (rows.length > 1 || contract.csv.header === "none");
  const caution = "It drops the cells past the last column. If a value holds a delimiter, its row would load shifted.";
  return hasGrown ? [[setting("csv", { long_rows: "cut" }, { caution, isLossy: true })]] : [];
}

/** Where else in a JSON file a missing value may be: under a new name, or once for all, outside the records. */
function otherPlaces({ contract, unknownFields }: Situation, table: Table, column: Column): ColumnProposal[] {
  const own = column.fieldPaths[0]?.keys.at(-1);
  if (own === undefined) return [];
  const lastKey = (field: string): string => field.slice(field.lastIndexOf(".") + 1);
  const near = unknownFields.filter((field) => isNearName(lastKey(field), own)).slice(0, MAX_PLACES_TRIED);
  const parent = column.fieldPaths[0]!.keys.slice(0, -1);
  const aliases = near.map((field) => (table.nested ? [...parent, lastKey(field)].join(".") : field));
  const proposals = aliases.map((alias): ColumnProposal => ({ keys: { aliases: withAlias(column, alias) } }));
  if (contract.json.records === null) return proposals;
  const inEnvelope = [...near, ...unknownFields.slice(0, MAX_PLACES_TRIED).map((field) => `${field}.${own}`)];
  return [...proposals, ...inEnvelope.map((from_document) => ({ keys: { from: null, aliases: null, from_document } }))];
}
