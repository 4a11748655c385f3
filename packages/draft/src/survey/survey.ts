import { type Format, formatOf } from "#contract";
import { DraftError, hidesCompression, readHead, type Sample } from "../sample.ts";
import { type CsvOptions, type CsvSurvey, surveyCsv } from "./csv.ts";
import { NotJsonColumnError } from "./csv-cells.ts";
import { FieldStats } from "./field-stats.ts";
import {
  findWrapper,
  JsonDialectError,
  type JsonOptions,
  type JsonSample,
  type JsonWrapper,
  surveyJson,
} from "./json.ts";

export type SurveyOptions = CsvOptions & JsonOptions;

/** Everything that was learned by reading each sample to its end. */
export interface Survey extends SurveyOptions {
  readonly record: FieldStats;
  /** Null when the files' suffixes give the right format. */
  readonly format: Format | null;
  readonly hasEmptyFile: boolean;
  readonly jsonFileCount: number;
  readonly wrapper: JsonWrapper | null;
  readonly csvFiles: readonly CsvSurvey[];
  /** The field name for each CSV header whose cells contain JSON. */
  readonly embedded: ReadonlyMap<string, string>;
  /** The fields that are left out, because they hold bytes that are not text. */
  readonly binaryFields?: readonly string[];
  /** Set for workbooks, whose sheets are among `csvFiles`. */
  readonly sheet?: SheetChoice | undefined;
}

/** The sheet that was surveyed in the first workbook. */
export interface SheetChoice {
  readonly name: string;
  /** Whether the user named it. */
  readonly isGiven: boolean;
  /** The other sheets that hold anything. */
  readonly others: readonly string[];
}

export async function surveySamples(samples: readonly Sample[], options: SurveyOptions): Promise<Survey> {
  try {
    return await surveyOnce(samples, options);
  } catch (error) {
    if (error instanceof JsonDialectError)
      return surveySamples(samples, { ...options, json: { ...options.json, [error.key]: true } });
    if (!(error instanceof NotJsonColumnError)) throw error;
    return surveySamples(samples, { ...options, notJson: [...options.notJson, error.header] });
  }
}

async function surveyOnce(samples: readonly Sample[], options: SurveyOptions): Promise<Survey> {
  const { json, csv, format } = await groupByFormat(samples, options);
  const documents = json.filter(({ shape }) => shape === "object");
  const wrapper = documents.length > 0 ? await findWrapper(documents, options) : null;
  const record = new FieldStats();
  // Survey JSON first: a contract must match a JSON key exactly, but may match a CSV header loosely.
  for (const file of json) {
    await surveyJson(file, options, record, wrapper);
    if (record.count > record.objectCount) {
      const cause = "Some of its records are not JSON objects, so their values have no names.";
      throw new DraftError(file.sample, `${cause} Export it as CSV, or as an array of objects.`);
    }
  }
  for (const field of record.children.values()) field.isInJsonFile = true;

  const embedded = new Map<string, string>();
  const csvFiles: CsvSurvey[] = [];
  for (const sample of csv) csvFiles.push(await surveyCsv(sample, { ...options, record, embedded }));
  const hasEmptyFile = json.length + csv.length < samples.length;
  return { ...options, record, format, hasEmptyFile, jsonFileCount: json.length, wrapper, csvFiles, embedded };
}

/** Leaves out empty files. `format` is set if some file's content does not match its suffix. */
async function groupByFormat(
  samples: readonly Sample[],
  options: SurveyOptions,
): Promise<{ json: JsonSample[]; csv: Sample[]; format: Format | null }> {
  const json: JsonSample[] = [];
  const csv: Sample[] = [];
  const sampleByFormat = new Map<Format, Sample>();
  let override: Format | null = null;
  for (const sample of samples) {
    if (formatOf({ formats: ["csv"] }, sample.name) === null) {
      throw new DraftError(sample, "Such archives and workbooks are not read. Unpack it, or save it as .xlsx or CSV.");
    }
    const head = (await readHead(sample, options.encoding)).trim();
    if (head === "") continue;
    const bySuffix = formatOf({ formats: [] }, sample.name);
    const format = isCsv(sample, head, options) ? "csv" : sniffJsonFormat(head, bySuffix, options);
    // A load knows compression by its first bytes only under `format`.
    if (format !== bySuffix || (await hidesCompression(sample))) override = format;
    sampleByFormat.set(format, sample);
    if (format === "csv") csv.push(sample);
    else json.push({ sample, shape: format === "ndjson" ? "lines" : head.startsWith("[") ? "array" : "object" });
  }
  const conflict = override && sampleByFormat.entries().find(([format]) => format !== override);
  if (conflict) {
    const cause = `It is ${conflict[0]}, but another sample is ${override} and has a suffix that does not say so.`;
    throw new DraftError(conflict[1], `${cause} End each name in .csv, .json or .ndjson, or draft them separately.`);
  }
  return { json, csv, format: override };
}

export function isCsv({ name }: Sample, head: string, { delimiter, noHeader }: Partial<CsvOptions>): boolean {
  const bySuffix = formatOf({ formats: [] }, name);
  if (bySuffix !== null) return bySuffix === "csv";
  return delimiter !== undefined || noHeader === true || !/^\s*(?:\{\s*["}]|\[\s*[{\]])/.test(head);
}

function sniffJsonFormat(head: string, bySuffix: Format | null, { json }: JsonOptions): Format {
  // Documents that are indented, or share a line, are a stream and not NDJSON.
  const mayBeLines = !json.stream && !/^\{\s*\n/.test(head);
  return mayBeLines && (bySuffix === "ndjson" || /^\{[^\n]*\}\s*\n\s*\{/.test(head)) ? "ndjson" : "json";
}
