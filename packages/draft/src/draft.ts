// Drafts a contract in three steps: survey the samples, plan the tables, and verify the plan. A draft must load every
// record of its samples, so verification converts them for real, and compares the loaded count with the survey's.
import { mkdtemp, rm } from "node:fs/promises";
import { tmpdir } from "node:os";
import { join } from "node:path";
import type { Contract, ContractFile } from "#contract";
import { parseContract } from "#contract/parse";
import { type Conversion, convert, type Counts, type RecordProblem, type Refused } from "#convert";
import { type DraftPlan, planDraft } from "./plan/plan.ts";
import { renderPlan } from "./plan/render.ts";
import { DraftError, readHead, type Sample } from "./sample.ts";
import { type Quoting, QuoteError } from "./survey/csv-rows.ts";
import { surveySamples } from "./survey/survey.ts";
import { quoteExample, shortList } from "./yaml-text.ts";

export interface DraftOptions {
  readonly dataset: string;
  /** A WHATWG name, as `TextDecoder` reports it. */
  readonly encoding: string;
}

export interface Draft extends ContractFile {
  /** The totals over all the samples. */
  readonly counts: Counts;
  readonly tables: readonly { readonly name: string; readonly columns: number; readonly rows: number }[];
  /** Warnings about data that loads but perhaps should not, such as a row of totals. */
  readonly warnings: readonly string[];
  /** The ambiguous columns, which stay strings until a person chooses their type. */
  readonly questions: readonly { readonly table: string; readonly column: string; readonly question: string }[];
}

/** Throws a DraftError if no contract can load a sample as it is. */
export async function draftContract(samples: readonly Sample[], options: DraftOptions): Promise<Draft> {
  try {
    return await draftWithQuoting({}, samples, options);
  } catch (error) {
    if (!(error instanceof DraftError)) throw error;
    const head = await readHead(samples[0]!, options.encoding);
    // Two valid dialects look damaged to an RFC 4180 parser: backslash escapes, and TSV without quoting.
    const isUnquotedTsv = error instanceof QuoteError && /^[^"\n]*\t[^"\n]*\n/.test(head);
    const quoting: Quoting | null = head.includes('\\"') ? { escape: "\\" } : isUnquotedTsv ? { quote: "" } : null;
    if (quoting === null) throw error;
    return draftWithQuoting(quoting, samples, options).catch(() => Promise.reject(error));
  }
}

async function draftWithQuoting(quoting: Quoting, samples: readonly Sample[], options: DraftOptions): Promise<Draft> {
  const survey = await surveySamples(samples, { encoding: options.encoding, quoting, notJson: [] });
  const draft = await verify(planDraft(survey, samples, options.dataset), samples);
  if (draft.counts.loaded === survey.record.count) return draft;
  throw new DraftError(
    { name: shortList(samples.map(({ name }) => name)) },
    `A draft would load ${draft.counts.loaded} records, but there seem to be ${survey.record.count}. Look for stray quotes, and for rows that look like a header, a comment or a footnote.`,
  );
}

async function verify(plan: DraftPlan, samples: readonly Sample[]): Promise<Draft> {
  const file = parseContract(renderPlan(plan), "the draft");
  const counts: Counts = { read: 0, loaded: 0, repaired: 0, quarantined: 0, duplicates: 0, filtered: 0, skipped: 0 };
  const tables = plan.tables.map(({ name, columns }) => ({ name, columns: columns.length, rows: 0 }));
  for (const sample of samples) {
    const conversion = await convertSample(file.contract, sample);
    if (conversion.status === "refused") {
      if (widenTypes(plan, conversion.problems)) return verify(plan, samples);
      throw toDraftError(sample, conversion);
    }
    for (const name of Object.keys(counts) as (keyof Counts)[]) counts[name] += conversion.counts[name];
    for (const table of tables) table.rows += conversion.tables[table.name]!.rows;
  }
  const questions = plan.tables.flatMap(({ name: table, columns }) =>
    columns.flatMap(({ name: column, note, choices }) => (choices?.length ? { table, column, question: note! } : [])),
  );
  return { ...file, counts, tables, questions, warnings: plan.warnings };
}

async function convertSample(contract: Contract, sample: Sample): Promise<Conversion> {
  const scratch = await mkdtemp(join(tmpdir(), "headrace-draft-"));
  try {
    return await convert({ contract, files: [sample], captures: {}, scratch, compression: "zstd", writer: "headrace" });
  } finally {
    await rm(scratch, { recursive: true, force: true });
  }
}

/** Changes each column in which the conversion refused a value to `string` or `json`. Returns whether any changed. */
function widenTypes({ tables }: DraftPlan, problems: readonly RecordProblem[]): boolean {
  let changed = false;
  for (const { table, column, code, value } of problems) {
    const columns = tables.find(({ name }) => name === table)!.columns;
    const index = columns.findIndex(({ name }) => name === column);
    const old = columns[index];
    const type = code === "wrong_type" ? "json" : "string";
    if (old === undefined || code === "duplicate_field" || [type, "json"].includes(old.options.type)) continue;
    const note = `${old.options.type}, except for ${quoteExample(value ?? "")}`;
    columns[index] = { ...old, options: { type }, note, choices: [] };
    changed = true;
  }
  return changed;
}

function toDraftError(sample: Sample, { error, problems: [problem] }: Refused): DraftError {
  if (error.code === "bad_quote") return new QuoteError(sample, error.summary ?? error.message);
  if (error.code !== "too_many_bad_records" || !problem) return new DraftError(sample, error.message);
  const where = `Line ${problem.line}${problem.column === null ? "" : `, ${problem.column}`}`;
  const advice = "Fix the file, or draft from a copy without that record and set max_bad to quarantine such records.";
  return new DraftError(sample, `${where}: ${problem.message} ${advice}`);
}
