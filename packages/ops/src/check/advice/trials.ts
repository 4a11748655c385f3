// Tries edits of a contract, by converting the source again as a load would and comparing the result with the first.
import { type ContractFile, whyEnginesFail } from "#contract";
import type { Accepted, Conversion } from "#convert";
import { type ConversionSpec, LoadError, type Runner } from "#runner";
import type { ProblemGroup } from "../causes.ts";
import { type Survey, survey } from "../survey.ts";
import { compareRows, NO_DIFFERENCE, type Output, type Reading, readRow } from "./compare-rows.ts";
import { applyEdits, type Edit } from "./edit.ts";

/** A source, and the means to convert it. */
export interface Subject {
  readonly runner: Runner;
  readonly spec: ConversionSpec;
  readonly signal: AbortSignal;
  readonly allowance: Allowance;
}

/** What advice may still convert. The sources of one request share it, which bounds the cost of that request. */
export class Allowance {
  #conversions = 200;
  #bytes = 400e6;

  covers(bytes: number): boolean {
    return this.#conversions > 0 && bytes <= this.#bytes;
  }

  /** Returns false, and takes nothing, if there is not enough left. */
  take(bytes: number): boolean {
    if (!this.covers(bytes)) return false;
    this.#conversions--;
    this.#bytes -= bytes;
    return true;
  }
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
}

interface Findings extends Effects {
  /** The records that were bad for this problem, or for another in its column, and still are. */
  readonly leaves: number;
  readonly changed: Reading | null;
  /** A row that did not load before, unless the problem is with values that can be shown by themselves. */
  readonly example: ReadonlyMap<string, string | null> | null;
  /** Its groups are what is left of the problem, perhaps with another cause. Null if the source was refused. */
  readonly survey: Pick<Survey, "groups" | "layouts"> | null;
}

export interface Trial extends Findings {
  readonly contractFile: ContractFile;
  /** Its Parquet files are gone. */
  readonly conversion: Conversion;
}

/** Only up to this size are the rows of two conversions compared. */
export const MAX_BYTES_COMPARED = 20e6;

/** In bytes of a source. Under a contract of thousands of columns, even a tiny file takes seconds and megabytes. */
const COST_OF_CONTRACT_CHARACTER = 500;

const NOTHING: Findings = {
  cures: 0,
  discards: 0,
  breaks: 0,
  changes: 0,
  leaves: 0,
  changed: null,
  example: null,
  survey: null,
};

export class Trials {
  readonly #subject: Subject;
  readonly #baseline: Baseline | null;
  #bytes: number;

  /** `baseline` is null if the whole source was refused. `bytes` is its size after decompression, if that is known. */
  constructor(subject: Subject, baseline: Baseline | null, bytes: number) {
    this.#subject = subject;
    this.#baseline = baseline;
    this.#bytes = bytes;
  }

  /** Returns null if the edits make no usable contract, if the source cannot be converted, or if no trials are left. */
  async run(edits: readonly Edit[], target: ProblemGroup | null): Promise<Trial | null> {
    const { runner, spec, signal, allowance } = this.#subject;
    const cost = this.#bytes + COST_OF_CONTRACT_CHARACTER * spec.contractFile.text.length;
    if (!allowance.covers(cost)) return null;
    const contractFile = applyEdits(spec.contractFile, edits);
    if (!contractFile || whyEnginesFail(contractFile.contract, [spec.contractFile.contract])) return null;
    if (!allowance.take(cost)) return null;
    const judge = async (conversion: Conversion): Promise<Trial> => {
      this.#bytes = Math.max(this.#bytes, ...(conversion.sizes ?? []));
      if (conversion.status === "refused") return { ...NOTHING, contractFile, conversion };
      const output = { ...conversion, contract: contractFile.contract };
      const findings = target ? this.#measureRecords(output, edits, target) : this.#measureFile(output, edits);
      return { contractFile, conversion, ...(await findings) };
    };
    return unlessFailed(runner.convert({ ...spec, contractFile, maxBad: "unlimited" }, { signal }, judge));
  }

  async #measureFile(output: Accepted & Output, edits: readonly Edit[]): Promise<Findings> {
    // A record that is bad only for its values has been read, which is all that a cure for a file can do.
    const { groups, layouts, leftOut } = await survey(output, output.contract, this.#subject.signal, ({ problems }) =>
      problems.filter(({ column }) => column === null),
    );
    const { read, skipped, quarantined } = output.counts;
    const table = edits[0]?.path[1] ?? output.contract.tables[0]!.name;
    // An encoding comes with a word of its own, which the first row may not have.
    const hasExample = output.tables[table]!.rows > 0 && !edits[0]?.keys["encoding"];
    return {
      ...NOTHING,
      survey: { groups, layouts },
      cures: read - skipped - countRecords(groups),
      breaks: quarantined,
      // Nothing loaded before, so the only lines that an edit is known to discard are those that it makes titles.
      discards: edits.some(({ keys }) => keys["header_line"]) ? leftOut.size : 0,
      example: hasExample ? await readRow(output, { table, index: 0 }, edits) : null,
    };
  }

  async #measureRecords(output: Accepted & Output, edits: readonly Edit[], target: ProblemGroup): Promise<Findings> {
    const { survey: before, conversion } = this.#baseline!;
    const { table, column, code } = target.kind;
    let leaves = 0;
    const { groups, layouts, bad, leftOut } = await survey(output, output.contract, this.#subject.signal, (record) => {
      const own = record.problems.filter((one) => column === null || (one.table === table && one.column === column));
      const isTarget = target.records.has(record.id);
      if (own.length > 0 && (isTarget || (column !== null && before.bad.has(record.id)))) leaves++;
      return isTarget ? own : [];
    });
    const cures = target.records.size - countRecords(groups);
    const discarded = leftOut.difference(before.leftOut);
    const breaks = bad.difference(before.bad).size;
    const original = { contract: this.#subject.spec.contractFile.contract, tables: conversion.tables };
    const { lost, changed, gained } =
      cures > 0 && this.#bytes <= MAX_BYTES_COMPARED ? await compareRows(original, output, edits) : NO_DIFFERENCE;
    const changes = Math.max(0, lost - breaks - discarded.difference(before.bad).size);
    const needsExample = column === null || code === "missing_value";
    return {
      survey: { groups, layouts },
      cures,
      leaves,
      discards: discarded.size,
      breaks,
      changes,
      changed: changes > 0 ? changed : null,
      example: gained && needsExample ? await readRow(output, gained, edits) : null,
    };
  }
}

function countRecords(groups: readonly ProblemGroup[]): number {
  return groups.reduce((all, { records }) => all.union(records), new Set<number>()).size;
}

/** Advice is an extra, so a source that is gone or that fails to convert only goes without. */
export function unlessFailed<T>(conversion: Promise<T>): Promise<T | null> {
  return conversion.catch((error: unknown) => (error instanceof LoadError ? null : Promise.reject(error as Error)));
}
