// Proposes cures for a file that was refused as a whole.
import { createDecoder } from "#contract";
import type { FileProblem } from "#convert";
import { fieldPathYaml } from "#draft";
import { type Edit, editColumn, type Keys } from "./edit.ts";
import { proposeForHeader } from "./headers.ts";
import { withAlias } from "./names.ts";
import { type Proposal, readStartAsText, type Situation, setting, type Tiers } from "./proposal.ts";

const MAX_ARRAYS_TRIED = 3;
const MAX_WORD_LENGTH = 20;
/** Any bytes are valid in the first of these, so no trial can tell which is right. A person must read the text. */
const LEGACY_ENCODINGS = ["windows-1252", "shift_jis", "gb18030", "euc-kr", "big5"];

export const NON_FINITE = setting("json", { non_finite: true });
export const JSON_STREAM = setting("json", { stream: true });

export function unknownFieldChoices(): Proposal[] {
  const ignore = { isLossy: true, caution: "The fields that no column reads are left out." };
  return [setting("", { unknown_fields: "keep" }), setting("", { unknown_fields: "ignore" }, ignore)];
}

export async function proposeForFile(situation: Situation, error: FileProblem): Promise<Tiers> {
  if (error.option === "encoding") return [proposeEncodings(await situation.readStart(error.file))];
  if (error.option === "unknown_fields" || error.code === "unknown_field") return [unknownFieldChoices()];
  switch (error.code) {
    case "empty_file":
      return [[setting("", { allow_empty: true }, { caution: "An export that has failed may be empty too." })]];
    case "bad_header":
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
  const caution = "Files that have their records where the contract had them would no longer load.";
  const remarks = situation.contract.json.records ? { caution } : {};
  return Array.from(paths.take(MAX_ARRAYS_TRIED), (keys) => setting("json", { records: fieldPathYaml(keys) }, remarks));
}

function proposeEncodings(start: Buffer): Proposal[] {
  const hex = start.toString("hex", 0, 4);
  const unicode = /^(fffe|..00..00)/.test(hex) ? "utf-16le" : /^(feff|00..00)/.test(hex) ? "utf-16be" : null;
  if (unicode || hex.startsWith("efbbbf")) return [setting("", { encoding: unicode ?? "utf-8" })];
  const first = start.findIndex((byte) => byte > 0x7f);
  // A character of the other encodings has two bytes, and their words have several characters.
  const mayBeWide = first >= 0 && start.subarray(first, first + 4).filter((byte) => byte > 0x7f).length >= 3;
  return LEGACY_ENCODINGS.slice(0, mayBeWide ? undefined : 1).map((encoding) => {
    const around = start.subarray(Math.max(0, first - MAX_WORD_LENGTH), first + 2 * MAX_WORD_LENGTH);
    const word = /[\p{L}\p{N}]*[^\0-\x7f]+[\p{L}\p{N}]*/u.exec(createDecoder(encoding).decode(around))?.[0];
    const reading = word ? `Under it, the file has ${JSON.stringify(word)}. ` : "";
    return setting("", { encoding }, { caution: `${reading}Take it only if the text looks right.` });
  });
}

function proposeForQuotes(text: string): Tiers {
  const escapes = text.includes("\\")
    ? [[setting("csv", { escape: "\\" })], [setting("csv", { escapes: "backslash" })]]
    : [];
  // Without quoting, such a cell would load with its quotes.
  const hasQuotedCell = /(?<=^|[,;|\t])"[^"\r\n]*"(?=$|[,;|\t])/m.test(text);
  const asText = setting("csv", { quote: "" }, { caution: "Every quote then loads as part of its value." });
  const asOneValue = setting("csv", { quote: '"' }, { caution: "The lines between two quotes are then one value." });
  const oneLine = "Take this only if no value spans lines, and the file was not cut short.";
  return [
    ...(/\\["\r\n]/.test(text) ? escapes : []),
    [...(hasQuotedCell ? [] : [asText]), asOneValue, setting("csv", { multiline: false }, { caution: oneLine })],
  ];
}

function proposeForRenamed({ contract }: Situation, { table, column: name, field }: FileProblem): Tiers {
  const column = contract.tables.find((one) => one.name === table)?.columns.find((one) => one.name === name);
  if (!column || field === undefined) return [];
  const edits = (keys: Keys): Edit[] => [editColumn(table!, column.name, keys)];
  const caution = `Take this only if ${field} is another field, since ${column.name} is then null in every record.`;
  const moved = column.fromDocument ? { from_document: field } : { aliases: withAlias(column, field) };
  return [[{ edits: edits(moved) }, { edits: edits({ may_be_absent: true }), isLossy: true, caution }]];
}
