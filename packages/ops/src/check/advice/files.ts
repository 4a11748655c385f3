// Proposes cures for a file that was refused as a whole.
import { formatOf } from "#contract";
import type { FileProblem } from "#convert";
import { fieldPathYaml } from "#draft";
import { type Edit, editColumn, type Keys } from "./edit.ts";
import { proposeEncodings } from "./encodings.ts";
import { proposeForHeader } from "./headers.ts";
import { isNearName, sameField, withAlias } from "./names.ts";
import { joinCautions, type Proposal, readStartAsText, type Situation, setting, show, type Tiers } from "./proposal.ts";

const MAX_ARRAYS_TRIED = 3;
const MAX_NAMES_TRIED = 3;
const MAX_SHEETS_TRIED = 6;
/** What an API sends in the place of records. */
const NOT_RECORDS = /^(?:error|warning|fault|exception|violation)s?$/i;
const QUOTED_CELL = /(?<=^|[,;|\t])"[^"]*(?:""[^"]*){0,1000}"(?=$|[,;|\t])/gm;

export const NON_FINITE = setting(
  "json",
  { non_finite: true },
  { caution: "A string column takes a bare NaN as that text, unless its nulls list it." },
);
export const JSON_STREAM = setting("json", { stream: true });

export function unknownFieldChoices(): Proposal[] {
  const ignore = { isLossy: true, caution: "The fields that no column reads are left out." };
  return [setting("", { unknown_fields: "keep" }), setting("", { unknown_fields: "ignore" }, ignore)];
}

export async function proposeForFile(situation: Situation, error: FileProblem): Promise<Tiers> {
  if (error.option === "encoding") return [await proposeEncodings(situation, error.file)];
  if (error.option === "unknown_fields" || error.code === "unknown_field") return [unknownFieldChoices()];
  if (error.option === "xlsx.sheet") return [proposeSheets(await situation.listSheets(error.file))];
  switch (error.code) {
    case "empty_file":
      return [[setting("", { allow_empty: true }, { caution: "An export that has failed may be empty too." })]];
    case "bad_header":
      if (formatOf(situation.contract, error.file ?? "") === "fixed") return [];
      return proposeForHeader(situation, error);
    case "bad_quote":
      return proposeForQuotes(await readStartAsText(situation, error.file));
    case "renamed_field":
      return proposeForRenamed(situation, error);
    case "bad_json":
      if (error.option === "json.records") return [await findRecordArrays(situation, error.file)];
      return [[NON_FINITE], [JSON_STREAM]];
    default:
      return [];
  }
}

function proposeSheets(names: readonly string[]): Proposal[] {
  const caution = names.length > 1 ? "No other sheet is loaded. Each needs a dataset of its own." : undefined;
  return names.slice(0, MAX_SHEETS_TRIED).map((sheet) => setting("xlsx", { sheet }, { caution }));
}

/** Proposes each array of objects as `json.records`. In a long document, only those at its top level are found. */
export async function findRecordArrays(situation: Situation, file?: string): Promise<Proposal[]> {
  function* walk(value: unknown, keys: readonly string[]): Generator<readonly string[]> {
    if (Array.isArray(value) && typeof value[0] === "object" && keys.length > 0) yield keys;
    if (Array.isArray(value) || typeof value !== "object" || value === null) return;
    for (const [key, inner] of Object.entries(value)) yield* walk(inner, [...keys, key]);
  }
  const text = await readStartAsText(situation, file);
  let paths: IteratorObject<readonly string[]>;
  try {
    paths = walk(JSON.parse(text), []);
  } catch {
    paths = text.matchAll(/"([^"\\]{1,100})"\s*:\s*\[\s*\{/g).map(([, key]) => [key!]);
  }
  const arrays = paths
    .filter((keys) => !keys.some((key) => NOT_RECORDS.test(key)))
    .take(MAX_ARRAYS_TRIED)
    .toArray();
  return arrays.map((keys) => {
    const others = arrays.filter((other) => other.join() !== keys.join()).map((other) => show(other.join(".")));
    const cautions = [
      others.length > 0 && `The objects in ${others.join(" and ")} are not loaded.`,
      situation.contract.json.records &&
        "Files that have their records where the contract had them would no longer load.",
    ];
    return setting("json", { records: fieldPathYaml(keys) }, { caution: joinCautions(cautions) });
  });
}

function proposeForQuotes(text: string): Tiers {
  const escapes = text.includes("\\")
    ? [[setting("csv", { escape: "\\" })], [setting("csv", { escapes: "backslash" })]]
    : [];
  const quoted = text.match(QUOTED_CELL) ?? [];
  const spansLines = (cell: string): boolean => /[\r\n]/.test(cell);
  // Only if no quote is broken may the lines between two of them be rows. Otherwise half a value would become a record.
  const hasLongValue = quoted.some(spansLines) && /(?:^|[,;|\t])"/m.test(text.replace(QUOTED_CELL, "x"));
  const mayNeverQuote = !hasLongValue && quoted.every(spansLines);
  const asText = setting("csv", { quote: "" }, { caution: "Every quote then loads as part of its value." });
  const asOneValue = setting("csv", { quote: '"' }, { caution: "The lines between two quotes are then one value." });
  const caution = "Take this only if no value spans lines, and the file was not cut short.";
  const byLine = setting("csv", { multiline: false }, { caution });
  return [
    ...(/\\["\r\n]/.test(text) ? escapes : []),
    [...(mayNeverQuote ? [asText] : []), asOneValue, ...(hasLongValue ? [] : [byLine])],
  ];
}

async function proposeForRenamed(
  situation: Situation,
  { table, column: name, field, file }: FileProblem,
): Promise<Tiers> {
  const column = situation.contract.tables.find((one) => one.name === table)?.columns.find((one) => one.name === name);
  if (!column || field === undefined) return [];
  const edits = (keys: Keys): Edit[] => [editColumn(table!, column.name, keys)];
  const caution = `Take this only if ${field} is another field, since ${column.name} is then null in every record.`;
  // The error names one field, and others beside it may be as near.
  const parent = field.slice(0, field.lastIndexOf(".") + 1);
  const own = (column.fromDocument ?? column.fieldPaths[0]!).keys.at(-1)!;
  const keys = new Set(
    (await readStartAsText(situation, file)).matchAll(/"([^"\\.]{1,100})"\s*:/g).map(([, key]) => key!),
  );
  const near = keys
    .values()
    .filter((key) => key !== own && isNearName(key, own))
    .map((key) => parent + key);
  const moves = [...new Set([field, ...near.take(MAX_NAMES_TRIED)])].map((to) => ({
    edits: edits(column.fromDocument ? { from_document: to } : { aliases: withAlias(column, to) }),
    caution: sameField(to, column),
  }));
  return [[...moves, { edits: edits({ may_be_absent: true }), isLossy: true, caution }]];
}
