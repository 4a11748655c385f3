// Turns a survey into everything that the draft will say: its opening comment, top-level settings and tables.
import { basename } from "node:path";
import { isTextFormat } from "#contract";
import { uniqueName } from "../names.ts";
import { DraftError, type Sample } from "../sample.ts";
import type { Survey } from "../survey/survey.ts";
import { fieldPathYaml, shortList } from "../yaml-text.ts";
import { csvSettings } from "./csv-settings.ts";
import { findDoubts } from "./doubts.ts";
import { dropOtherNotes, planFooter } from "./footer.ts";
import { proposePath } from "./path.ts";
import type { Corrections, DraftSetting } from "./settings.ts";
import { sheetDoubts, sheetSettings } from "./sheet.ts";
import { type DraftColumn, type DraftTable, TablePlanner } from "./tables.ts";

export interface DraftPlan {
  readonly dataset: string;
  /** The opening comment has these lines, and then the warnings. */
  readonly heading: readonly string[];
  readonly warnings: readonly string[];
  readonly settings: readonly DraftSetting[];
  readonly tables: readonly DraftTable[];
}

export function planDraft(
  survey: Survey,
  samples: readonly Sample[],
  dataset: string,
  corrections: Corrections,
): DraftPlan {
  const { record, csvFiles, sheet } = survey;
  const { tables, hasUnmappedKeys } = new TablePlanner(survey, dataset);
  const { columns } = tables[0]!;
  if (tables.length === 1 && columns.length === 0) {
    throw new DraftError(samples[0]!, "It has no fields to draft from. Give a sample with at least one record.");
  }
  const settings = [...planPath(samples, columns), ...generalSettings(survey, hasUnmappedKeys)];
  for (const table of tables) {
    for (const column of table.columns) Object.assign(column, corrections.types.get(`${table.name}.${column.name}`));
  }
  if (survey.backslashes === "escapes" && survey.quoting.escapes) keepTextsWhole(columns);
  const footer = planFooter(csvFiles, columns, corrections.unchecked);
  dropOtherNotes(csvFiles, footer, columns);
  const csv = csvFiles.length > 0 ? csvSettings(survey, footer, corrections) : [];
  settings.push(...(sheet ? sheetSettings(csv, sheet, corrections) : csv));

  const heading = [describeSamples(samples, record.count)];
  const titled = csvFiles.find(({ line }) => line > 1);
  if (titled) heading.push(`The table starts on line ${titled.line}. The lines above it are skipped.`);
  const warnings = findDoubts(survey, corrections.pinsHeader);
  if (survey.binaryFields?.length)
    warnings.push(`Not loaded, because no column takes bytes that are not text: ${shortList(survey.binaryFields)}.`);
  if (sheet) warnings.unshift(...sheetDoubts(sheet));
  return { dataset, heading, warnings, settings, tables };
}

/** The first line of a draft. */
export function describeSamples(samples: readonly Sample[], records: number): string {
  const names = shortList([...new Set(samples.map(({ name }) => basename(name)))]);
  return `Drafted from ${names} (${records.toLocaleString("en-US")} ${records === 1 ? "record" : "records"}).`;
}

/** A dump writes a missing value as `\N`, so its empty texts and its spaces are data. */
function keepTextsWhole(columns: readonly DraftColumn[]): void {
  for (const column of columns) {
    if (column.options.type !== "string" || column.keys.length !== 1) continue;
    Object.assign(column, { options: { ...column.options, nulls: [], trim: false } });
  }
}

/** Also adds the columns that take the path's captures. */
function planPath(samples: readonly Sample[], columns: DraftColumn[]): DraftSetting[] {
  const path = proposePath(samples);
  if (path === null) return [];
  if (path.question) return [{ key: "path", value: path.pattern, note: path.question, isOffered: true }];
  for (const [capture, proposal] of Object.entries(path.columns)) {
    const name = uniqueName(capture, (candidate) => columns.some((column) => column.name === candidate));
    columns.push({ ...proposal, name, keys: [], source: { from_path: capture } });
  }
  const note = "files of two dates both load, even if their bytes are equal. A file with another name is unmatched";
  return [{ key: "path", value: path.pattern, note }];
}

function generalSettings(survey: Survey, hasUnmappedKeys: boolean): DraftSetting[] {
  const { format, encoding, wrapper, csvFiles, json } = survey;
  const settings: DraftSetting[] = [];
  const formatNote = format && isTextFormat(format) ? "the files' suffix does not say how to read them" : "";
  if (format) settings.push({ key: "format", value: format, note: formatNote });
  if (encoding !== "utf-8") settings.push({ key: "encoding", value: encoding });
  if (survey.hasEmptyFile) settings.push({ key: "allow_empty", value: true, note: "one of the samples is empty" });
  if (hasUnmappedKeys || csvFiles.some(({ hasUnnamedValues }) => hasUnnamedValues)) {
    const fields = hasUnmappedKeys ? "rare keys" : "values under no header";
    settings.push({ key: "unknown_fields", value: "keep", note: `${fields} go to the JSON column _extra` });
  }
  if (json.stream) settings.push({ section: "json", key: "stream", value: true, note: "documents follow one another" });
  if (json.non_finite) settings.push({ section: "json", key: "non_finite", value: true, note: "bare NaN or Infinity" });
  if (wrapper) {
    const { otherFields, keys } = wrapper;
    const note = `not loaded: ${shortList(otherFields)}. A column with from_document gives each record such a value`;
    settings.push({
      section: "json",
      key: "records",
      value: fieldPathYaml(keys),
      note: otherFields.length > 0 ? note : "",
    });
  }
  return settings;
}
