import { type Format, formatOf } from "#contract";
import { DraftError, readHead, type Sample } from "../sample.ts";
import { type CsvSurvey, NotJsonColumnError, surveyCsv, type SurveyOptions } from "./csv.ts";
import { FieldStats } from "./field-stats.ts";
import { findWrapper, type JsonSample, type JsonWrapper, surveyJson } from "./json.ts";

/** Everything that was learned by reading each sample to its end. */
export interface Survey extends SurveyOptions {
  readonly record: FieldStats;
  /** Null when the files' suffixes give the right format. */
  readonly format: Format | null;
  readonly hasEmptyFile: boolean;
  readonly wrapper: JsonWrapper | null;
  readonly csvFiles: readonly CsvSurvey[];
  /** The field name for each CSV header whose cells contain JSON. */
  readonly embedded: ReadonlyMap<string, string>;
}

export async function surveySamples(samples: readonly Sample[], options: SurveyOptions): Promise<Survey> {
  const { encoding, notJson } = options;
  const { json, csv, format } = await groupByFormat(samples, encoding);
  const documents = json.filter(({ shape }) => shape === "object");
  const wrapper = documents.length > 0 ? await findWrapper(documents, encoding) : null;
  const record = new FieldStats();
  // Survey JSON first: a contract must match a JSON key exactly, but may match a CSV header loosely.
  for (const file of json) {
    await surveyJson(file, encoding, record, wrapper);
    if (record.count > record.objectCount) {
      const cause = "Some of its records are not JSON objects, so their values have no names.";
      throw new DraftError(file.sample, `${cause} Export it as CSV, or as an array of objects.`);
    }
  }
  for (const field of record.children.values()) field.isInJsonFile = true;

  const embedded = new Map<string, string>();
  const csvFiles: CsvSurvey[] = [];
  try {
    for (const sample of csv) csvFiles.push(await surveyCsv(sample, { ...options, record, embedded }));
  } catch (error) {
    if (!(error instanceof NotJsonColumnError)) throw error;
    return surveySamples(samples, { ...options, notJson: [...notJson, error.header] });
  }
  const hasEmptyFile = json.length + csv.length < samples.length;
  return { ...options, record, format, hasEmptyFile, wrapper, csvFiles, embedded };
}

/** Leaves out empty files. `format` is set if some file's content does not match its suffix. */
async function groupByFormat(
  samples: readonly Sample[],
  encoding: string,
): Promise<{ json: JsonSample[]; csv: Sample[]; format: Format | null }> {
  const json: JsonSample[] = [];
  const csv: Sample[] = [];
  const sampleByFormat = new Map<Format, Sample>();
  let override: Format | null = null;
  for (const sample of samples) {
    if (formatOf({ format: "csv" }, sample.name) === null) {
      throw new DraftError(sample, "Archives and workbooks are not read. Unpack it, or save it as CSV.");
    }
    const head = (await readHead(sample, encoding)).trim();
    if (head === "") continue;
    const bySuffix = formatOf({ format: null }, sample.name);
    const format = bySuffix === "csv" || bySuffix === "ndjson" ? bySuffix : sniffFormat(head, bySuffix);
    if (format !== bySuffix) override = format;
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

function sniffFormat(head: string, bySuffix: "json" | null): Format {
  if (/^\{[^\n]*\}\s*\n\s*\{/.test(head)) return "ndjson";
  return bySuffix ?? (/^(?:\{|\[\s*[{\]])/.test(head) ? "json" : "csv");
}
