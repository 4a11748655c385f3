// Turns a survey into everything that the draft will say: its opening comment, top-level settings and tables.
import { basename } from "node:path";
import { DraftError, type Sample } from "../sample.ts";
import type { CsvSurvey } from "../survey/csv.ts";
import type { Survey } from "../survey/survey.ts";
import { fieldPathYaml, inlineYaml, quoteExample, shortList, type YamlValue } from "../yaml-text.ts";
import { type DraftTable, TablePlanner } from "./tables.ts";

export interface DraftPlan {
  readonly dataset: string;
  /** The opening comment has these lines, and then the warnings. */
  readonly heading: readonly string[];
  readonly warnings: readonly string[];
  readonly settings: readonly DraftSetting[];
  readonly tables: readonly DraftTable[];
}

interface DraftSetting {
  readonly section?: "csv" | "json";
  readonly key: string;
  readonly value: YamlValue;
  readonly note?: string;
}

export function planDraft(survey: Survey, samples: readonly Sample[], dataset: string): DraftPlan {
  const { record, csvFiles } = survey;
  const { tables, hasUnmappedKeys } = new TablePlanner(survey, dataset);
  if (tables.length === 1 && tables[0]!.columns.length === 0) {
    throw new DraftError(samples[0]!, "It has no fields to draft from. Give a sample with at least one record.");
  }
  dropFootnotes(survey, tables[0]!);
  const settings = [...generalSettings(survey, hasUnmappedKeys), ...(csvFiles.length > 0 ? csvSettings(survey) : [])];

  const records = `${record.count.toLocaleString("en-US")} ${record.count === 1 ? "record" : "records"}`;
  const heading = [`Drafted from ${shortList([...new Set(samples.map(({ name }) => basename(name)))])} (${records}).`];
  const titled = csvFiles.find(({ line }) => line > 1);
  if (titled) heading.push(`The table starts on line ${titled.line}. The lines above it are skipped.`);
  return { dataset, heading, warnings: findWarnings(survey), settings, tables };
}

function findWarnings({ record, csvFiles }: Survey): string[] {
  const warnings: string[] = [];
  const shared = [...record.children.values()].filter(({ csvFileCount }) => csvFileCount === csvFiles.length);
  if (csvFiles.length > 1 && 2 * shared.length < record.children.size) {
    warnings.push("The samples share few columns. If they are different feeds, draft each one separately.");
  }
  const labels = [...new Set(csvFiles.flatMap(({ totalLabel }) => totalLabel ?? []))];
  const advice = `If it is a total, give the first column drop: ${inlineYaml(labels)}`;
  return labels.length > 0 ? [...warnings, `The last row loads as a record. ${advice}`] : warnings;
}

function generalSettings(survey: Survey, hasUnmappedKeys: boolean): DraftSetting[] {
  const { format, encoding, wrapper, csvFiles } = survey;
  const settings: DraftSetting[] = [];
  if (format) settings.push({ key: "format", value: format, note: "the files' suffix does not give this format" });
  if (encoding !== "utf-8") settings.push({ key: "encoding", value: encoding });
  if (survey.hasEmptyFile) settings.push({ key: "allow_empty", value: true, note: "one of the samples is empty" });
  const repeated = [...new Set(csvFiles.flatMap(({ repeatedHeaders }) => repeatedHeaders))];
  if (hasUnmappedKeys || repeated.length > 0) {
    const fields = hasUnmappedKeys
      ? "rare keys"
      : `columns that share a name (${shortList(repeated.map(quoteExample))})`;
    settings.push({ key: "unknown_fields", value: "keep", note: `${fields} go to the JSON column _extra` });
  }
  if (wrapper) {
    const note = wrapper.otherFields.length > 0 ? `not loaded: ${shortList(wrapper.otherFields)}` : "";
    settings.push({ section: "json", key: "records", value: fieldPathYaml(wrapper.keys), note });
  }
  return settings;
}

function csvSettings(survey: Survey): DraftSetting[] {
  const { csvFiles, quoting, embedded } = survey;
  const settings: DraftSetting[] = [];
  const set = (key: string, value: YamlValue, note = ""): number => settings.push({ section: "csv", key, value, note });
  const { delimiter } = csvFiles[0]!;
  const hasNoHeader = csvFiles.every(({ hasHeader }) => !hasHeader);
  // A conversion detects the delimiter from the header, which takes at least two column names.
  const needsDelimiter = hasNoHeader || csvFiles.some(({ keys }) => keys.filter((key) => key !== null).length < 2);
  if (needsDelimiter && csvFiles.every((file) => file.delimiter === delimiter)) set("delimiter", delimiter);
  if (hasNoHeader) set("header", "none", "line 1 looks like a record: name the columns below, in order");
  if (quoting.quote === "") set("quote", "", "quotes are ordinary characters in these files");
  if (quoting.escape) set("escape", quoting.escape);
  if (csvFiles.some((file) => file.hasComments)) set("comment", "#");
  if (csvFiles.some((file) => file.trailingDelimiter)) set("trailing_delimiter", true);
  const footer = commonFooter(survey);
  if (footer !== null) set("footer", footer, "the last line is a footer, and a file without it is refused");
  if (csvFiles.some((file) => footnotes(file, footer).some(({ cells }) => cells.length < file.firstRow.length))) {
    set("short_rows", "pad", "pads the notes under the table, so that drop can filter them out");
  }
  const headerByField = Object.fromEntries(embedded.entries().map(([header, field]) => [field, header]));
  if (embedded.size > 0) set("embedded", headerByField, "cells that contain JSON");
  return settings;
}

function commonFooter({ csvFiles }: Survey): string | null {
  const footer = csvFiles[0]?.footer ?? null;
  return csvFiles.every((file) => file.footer === footer) ? footer : null;
}

/** The notes under the table, without the last one if `csv.footer` covers that. */
function footnotes({ notes }: CsvSurvey, footer: string | null): typeof notes {
  return footer === null ? notes : notes.slice(0, -1);
}

/** `csv.footer` covers only one line. The first column's `drop` removes the others, which are counted and audited. */
function dropFootnotes(survey: Survey, { columns }: DraftTable): void {
  for (const [key, files] of Map.groupBy(survey.csvFiles, ({ keys }) => keys[0])) {
    const notes = files.flatMap((file) => footnotes(file, commonFooter(survey)));
    const column = columns.find(({ keys }) => keys.length === 1 && keys[0] === key);
    if (column && notes.length > 0) column.footnotes = [...new Set(notes.map(({ cells }) => cells[0]!))];
  }
}
