// Converts the samples with a draft, as a load would. Where that shows the plan to be wrong, it plans again.
import { type Contract, type ContractFile, matchPath } from "#contract";
import { parseContract } from "#contract/parse";
import { type Conversion, convert, type Counts, type Refused } from "#convert";
import { emptyCounts, isExcelError } from "#convert/sampling";
import { type DraftPlan, planDraft } from "./plan/plan.ts";
import type { Corrections } from "./plan/settings.ts";
import { renderPlan } from "./plan/render.ts";
import { DraftError, keyOf, makeScratch, type Sample } from "./sample.ts";
import { FoldedRowsError, QuoteError } from "./survey/csv-rows.ts";
import type { Survey } from "./survey/survey.ts";
import { quoteExample } from "./yaml-text.ts";

export interface Draft extends ContractFile {
  /** The totals over all the samples. */
  readonly counts: Counts;
  readonly tables: readonly { readonly name: string; readonly columns: number; readonly rows: number }[];
  /** Questions about what is a record and what is not, such as a row that may be a total. */
  readonly warnings: readonly string[];
  /** The ambiguous columns, which stay strings until a person chooses their type. */
  readonly questions: readonly { readonly table: string; readonly column: string; readonly question: string }[];
}

export interface PlannedDraft extends Draft {
  readonly plan: DraftPlan;
}

/** Rows that are only counted need not wait for a full row group. */
const BUFFERED_BYTES = 2 * 1024 * 1024;

export async function verifiedDraft(
  survey: Survey,
  samples: readonly Sample[],
  dataset: string,
): Promise<PlannedDraft> {
  const corrections: Corrections = { types: new Map(), unchecked: [], pinsHeader: false, pinsSheet: false };
  for (;;) {
    const plan = planDraft(survey, samples, dataset, corrections);
    const result = await convertSamples(plan, samples);
    if (!("refused" in result)) return result;
    if (!correct(corrections, plan, result.refused, survey)) throw toDraftError(result.sample, result.refused);
  }
}

/** Converts the samples with a plan that is not to be corrected. */
export async function verifyPlan(plan: DraftPlan, samples: readonly Sample[]): Promise<PlannedDraft> {
  const result = await convertSamples(plan, samples);
  if ("refused" in result) throw toDraftError(result.sample, result.refused);
  return result;
}

async function convertSamples(
  plan: DraftPlan,
  samples: readonly Sample[],
): Promise<PlannedDraft | { sample: Sample; refused: Refused }> {
  const file = parseContract(renderPlan(plan), "the draft");
  const counts = emptyCounts();
  const tables = plan.tables.map(({ name, columns }) => ({ name, columns: columns.length, rows: 0 }));
  for (const sample of samples) {
    const conversion = await convertSample(file.contract, sample);
    if (conversion.status === "refused") return { sample, refused: conversion };
    for (const name of Object.keys(counts) as (keyof Counts)[]) counts[name] += conversion.counts[name];
    for (const table of tables) table.rows += conversion.tables[table.name]!.rows;
  }
  const questions = plan.tables.flatMap(({ name: table, columns }) =>
    columns.flatMap(({ name: column, note, choices }) => (choices?.length ? { table, column, question: note! } : [])),
  );
  return { ...file, plan, counts, tables, questions, warnings: plan.warnings };
}

async function convertSample(contract: Contract, sample: Sample): Promise<Conversion> {
  const captures = (contract.path && matchPath(contract.path, keyOf(sample))) || {};
  await using scratch = await makeScratch();
  const output = { scratch: scratch.path, compression: "zstd", writer: "headrace", discardsRows: true } as const;
  return await convert({ contract, files: [sample], captures, ...output, bounds: { rowGroupBytes: BUFFERED_BYTES } });
}

/** Notes what a refusal teaches. Returns false if it teaches nothing new. */
function correct(corrections: Corrections, plan: DraftPlan, refused: Refused, { csvFiles }: Survey): boolean {
  const { code, field = null, option, line: badLine } = refused.error;
  if (option === "xlsx.sheet") return !corrections.pinsSheet && (corrections.pinsSheet = true);
  if (code === "bad_header") {
    // The key would also let a newer header below pass for a record.
    const canPin =
      !corrections.pinsHeader &&
      csvFiles.every(({ hasHeader, line }) => hasHeader && line > 1 && (badLine ?? 0) <= line);
    return canPin && (corrections.pinsHeader = true);
  }
  if (listErrorsAsNulls(corrections, plan, refused) || widenTypes(corrections, plan, refused)) return true;
  // Only a wrong count names neither a column nor the option.
  const figure = field ?? (option ? null : "records");
  if (code !== "bad_footer" || figure === null || corrections.unchecked.includes(figure)) return false;
  return corrections.unchecked.push(figure) > 0;
}

/** A workbook's error is bad even in a string column, where a survey takes no marker for a missing value. */
function listErrorsAsNulls({ types }: Corrections, { tables: [table] }: DraftPlan, { problems }: Refused): boolean {
  const errors = problems.filter(({ option, value }) => option === "column.nulls" && isExcelError(value ?? ""));
  for (const [name, own] of Map.groupBy(errors, ({ column }) => column)) {
    const { options } = table!.columns.find((column) => column.name === name)!;
    const nulls = [...new Set(["", ...[options["nulls"] ?? []].flat(), ...own.map(({ value }) => value!)])];
    const note = "a spreadsheet's error is taken for a missing value";
    types.set(`${table!.name}.${name}`, { options: { ...options, optional: true, nulls }, note });
  }
  return errors.length > 0;
}

/** Changes each column in which the conversion refused a value to `string` or `json`. Returns whether any changed. */
function widenTypes({ types }: Corrections, { tables }: DraftPlan, { problems }: Refused): boolean {
  const changed = new Set<string>();
  for (const { table, column, code, value, option } of problems) {
    const old = tables.find(({ name }) => name === table)!.columns.find(({ name }) => name === column);
    const type = code === "wrong_type" ? "json" : "string";
    const key = `${table}.${column}`;
    if (
      old === undefined ||
      code === "duplicate_field" ||
      changed.has(key) ||
      [type, "json"].includes(old.options.type)
    )
      continue;
    // A shortened number among fractions is a measurement.
    const isMeasured = option === "column.exponents" && !old.options["exponents"];
    const note = `${old.options.type}, except for ${quoteExample(value ?? "")}`;
    types.set(
      key,
      isMeasured
        ? {
            options: { ...old.options, exponents: true },
            note: `has a spreadsheet lost digits of ${quoteExample(value ?? "")}?`,
          }
        : { options: { type }, note, choices: [] },
    );
    changed.add(key);
  }
  return changed.size > 0;
}

function toDraftError(sample: Sample, { error, problems: [problem] }: Refused): DraftError {
  // The survey has found the end of every quoted cell, so this is the one doubt that `csv.quote` is left to settle.
  if (error.code === "bad_quote" && error.option === "csv.quote" && error.line)
    return new FoldedRowsError(sample, error.summary ?? error.message, error.line);
  if (error.code === "bad_quote") return new QuoteError(sample, error.summary ?? error.message);
  if (error.code !== "too_many_bad_records" || !problem) return new DraftError(sample, error.message);
  const where = `Line ${problem.line}${problem.column === null ? "" : `, ${problem.column}`}`;
  const advice = "Fix the file, or draft from a copy without that record and set max_bad to quarantine such records.";
  return new DraftError(sample, `${where}: ${problem.message} ${advice}`);
}
