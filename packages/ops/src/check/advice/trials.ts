// Tries edits of a contract, by converting the source again as a load would and comparing the result with the first.
import { type ContractFile, whyEnginesFail } from "#contract";
import type { Accepted, Conversion } from "#convert";
import { type ConversionSpec, LoadError, type Runner } from "#runner";
import type { ProblemGroup } from "../causes.ts";
import { type Survey, survey } from "../survey.ts";
import { compareRows, type Reading } from "./compare-rows.ts";
import { applyEdits, type Edit } from "./edit.ts";

/** A source, and the means to convert it. */
export interface Subject {
  readonly runner: Runner;
  readonly spec: ConversionSpec;
  readonly signal: AbortSignal;
}

/** The source under the unedited contract. Its files must stay in scratch while there are trials. */
export interface Baseline {
  readonly conversion: Accepted;
  readonly survey: Survey;
}

/** What an edit does, in records. */
export interface Effects {
  /** Those that no longer have the problem. If the whole file was refused, those that can now be read. */
  readonly cures: number;
  /** Those that are now filtered, skipped or dropped as duplicates, whether or not they were bad. */
  readonly discards: number;
  /** Those that are now bad, and were not known to be. */
  readonly breaks: number;
  /** The rows that loaded, and now load with another value. */
  readonly changes: number;
  readonly changed: Reading | null;
}

export interface Trial extends Effects {
  readonly contractFile: ContractFile;
  /** Its Parquet files are gone. */
  readonly conversion: Conversion;
  /** Its groups are what is left of the problem, perhaps with another cause. Null if the source was refused. */
  readonly survey: Survey | null;
}

const MAX_TRIALS = 100;
/** The most that the trials of one source may convert, in all. */
const MAX_BYTES_TRIED = 400e6;
/** Only up to this size are the rows of two conversions compared, since they are held in memory. */
export const MAX_BYTES_COMPARED = 20e6;

const NO_EFFECTS: Effects = { cures: 0, discards: 0, breaks: 0, changes: 0, changed: null };

export class Trials {
  readonly subject: Subject;
  readonly #baseline: Baseline | null;
  readonly #bytes: number;
  #left: number;

  /** `baseline` is null if the whole source was refused. */
  constructor(subject: Subject, baseline: Baseline | null, bytes: number) {
    this.subject = subject;
    this.#baseline = baseline;
    this.#bytes = bytes;
    this.#left = Math.min(MAX_TRIALS, Math.floor(MAX_BYTES_TRIED / bytes));
  }

  /** Returns null if the edits make no usable contract, if the source cannot be converted, or if no trials are left. */
  async run(edits: readonly Edit[], target: ProblemGroup | null): Promise<Trial | null> {
    const { runner, spec, signal } = this.subject;
    const contractFile = this.#left > 0 ? applyEdits(spec.contractFile, edits) : null;
    if (!contractFile || whyEnginesFail(contractFile.contract, [spec.contractFile.contract])) return null;
    this.#left--;
    const judge = async (conversion: Conversion): Promise<Trial> => {
      if (conversion.status === "refused") return { ...NO_EFFECTS, contractFile, conversion, survey: null };
      return { contractFile, conversion, ...(await this.#measure(conversion, contractFile, edits, target)) };
    };
    return unlessFailed(runner.convert({ ...spec, contractFile, maxBad: "unlimited" }, { signal }, judge));
  }

  async #measure(
    conversion: Accepted,
    contractFile: ContractFile,
    edits: readonly Edit[],
    target: ProblemGroup | null,
  ): Promise<Effects & { survey: Survey }> {
    const after = await survey(conversion, contractFile.contract, this.subject.signal, ({ id, problems }) => {
      // A record that is bad only for its values has been read, which is all that a cure for a file can do.
      if (!target) return problems.filter(({ column }) => column === null);
      if (!target.records.has(id)) return [];
      const { table, column } = target.kind;
      return problems.filter((problem) => column === null || (problem.table === table && problem.column === column));
    });
    const uncured = new Set(after.groups.flatMap(({ records }) => [...records])).size;
    if (!this.#baseline || !target) {
      const { read, skipped, quarantined } = conversion.counts;
      // Nothing loaded before, so the only lines that an edit is known to discard are those that it makes titles.
      const discards = edits.some(({ keys }) => keys["header_line"]) ? after.leftOut.size : 0;
      return { ...NO_EFFECTS, survey: after, cures: read - skipped - uncured, breaks: quarantined, discards };
    }
    const before = this.#baseline.survey;
    const discarded = after.leftOut.difference(before.leftOut);
    const breaks = after.bad.difference(before.bad).size;
    const { lost, changed } =
      this.#bytes > MAX_BYTES_COMPARED
        ? { lost: 0, changed: null }
        : await compareRows(
            { contract: this.subject.spec.contractFile.contract, tables: this.#baseline.conversion.tables },
            { contract: contractFile.contract, tables: conversion.tables },
            edits,
          );
    const changes = Math.max(0, lost - breaks - discarded.difference(before.bad).size);
    const cures = target.records.size - uncured;
    return { survey: after, cures, discards: discarded.size, breaks, changes, changed: changes > 0 ? changed : null };
  }
}

/** Advice is an extra, so a source that is gone or that fails to convert only goes without. */
export function unlessFailed<T>(conversion: Promise<T>): Promise<T | null> {
  return conversion.catch((error: unknown) => (error instanceof LoadError ? null : Promise.reject(error as Error)));
}
