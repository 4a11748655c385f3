import { Decimal } from "decimal.js";
import { type Budget, type Contract, formatBudget, REASONS_FIELD } from "#contract";
import type { ByteBuffer } from "../bytes.ts";
import { type Counts, emptyCounts, type ProblemKind } from "../conversion.ts";
import { FileError, MAX_PROBLEMS_LISTED, type RecordProblem } from "../errors.ts";
import { copyStart } from "../long-text.ts";
import { type NotedFields, RenamedFields } from "./renamed-fields.ts";

const MAX_PROBLEM_KINDS = 1000;
const MAX_UNKNOWN_FIELDS = 1000;
const MAX_NAME_LENGTH = 200;
const MAX_EXCERPT_LENGTH = 1000;

/** What a tally holds of some part of a file, as plain data. */
export interface Findings {
  readonly counts: Counts;
  readonly problems: readonly RecordProblem[];
  readonly problemKinds: ReadonlyMap<string, ProblemKind>;
  readonly unknownFields: readonly string[];
  readonly notedFields: NotedFields;
  readonly isRejectsFile: boolean;
}

/** Counts what one pass finds over all the files of a source, and checks that against `max_bad` and `min_records`. */
export class Tally {
  readonly counts = emptyCounts();
  readonly problems: RecordProblem[] = [];
  readonly problemKinds = new Map<string, ProblemKind>();
  readonly unknownFields = new Set<string>();
  /** The control totals that could not be compared with a sum, each as `table.column`. */
  readonly unjudgedTotals = new Set<string>();
  readonly renamedFields: RenamedFields;
  /** True once `max_bad` is exceeded whatever follows. Reading then goes on only to list more problems. */
  isOverBudget = false;
  /** True when the source was written by `headrace rejects`. */
  isRejectsFile = false;
  /** True for a file of fixed rejects. It adds to a load, so the rules for a whole delivery do not apply. */
  readonly isFix: boolean;
  readonly #contract: Contract;
  readonly #budget: Budget;

  constructor(contract: Contract, budget: Budget, isFix: boolean) {
    this.isFix = isFix;
    this.renamedFields = new RenamedFields(contract);
    this.#contract = contract;
    this.#budget = budget;
  }

  /** The record's text is `text` from `start` to `end`. Only the first part of it, and of the value, is kept. */
  noteProblem(problem: Omit<RecordProblem, "raw">, text: ByteBuffer, start: number, end: number): void {
    const { table, column, code, message, field, option, value } = problem;
    if (option && this.problemKinds.size < MAX_PROBLEM_KINDS)
      this.problemKinds.set(`${table}.${column} ${message}`, { table, column, code, message, field, option });
    if (this.problems.length >= MAX_PROBLEMS_LISTED) return;
    const raw = copyStart(text.text(start, Math.min(end, start + 4 * MAX_EXCERPT_LENGTH)), MAX_EXCERPT_LENGTH);
    this.problems.push({ ...problem, value: value && copyStart(value, MAX_EXCERPT_LENGTH), raw });
  }

  noteUnknownField(name: string): void {
    if (this.unknownFields.size < MAX_UNKNOWN_FIELDS) this.unknownFields.add(copyStart(name, MAX_NAME_LENGTH));
  }

  /** Counts a bad record. It throws, to stop the pass, once the budget is exceeded and the list of problems is full. */
  countQuarantined(): void {
    this.counts.quarantined++;
    this.isOverBudget = this.#exceedsCount(this.counts.quarantined);
    if (this.isOverBudget && this.problems.length >= MAX_PROBLEMS_LISTED)
      throw this.#tooManyBad("At least ", " read so far");
  }

  /** Returns all that has been found, and starts again from nothing. */
  take(): Findings {
    const findings = {
      counts: { ...this.counts },
      problems: this.problems.splice(0),
      problemKinds: new Map(this.problemKinds),
      unknownFields: [...this.unknownFields],
      notedFields: this.renamedFields.take(),
      isRejectsFile: this.isRejectsFile,
    };
    Object.assign(this.counts, emptyCounts());
    this.problemKinds.clear();
    this.unknownFields.clear();
    this.isOverBudget = this.isRejectsFile = false;
    return findings;
  }

  /** Adds the findings of the text that comes next, whose records and lines are numbered from 1. */
  add(findings: Findings, recordsBefore: number, linesBefore: number): void {
    for (const name of Object.keys(this.counts) as (keyof Counts)[]) this.counts[name] += findings.counts[name];
    for (const problem of findings.problems.slice(0, MAX_PROBLEMS_LISTED - this.problems.length))
      this.problems.push({ ...problem, record: recordsBefore + problem.record, line: linesBefore + problem.line });
    for (const [name, kind] of findings.problemKinds)
      if (this.problemKinds.size < MAX_PROBLEM_KINDS) this.problemKinds.set(name, kind);
    for (const name of findings.unknownFields) this.noteUnknownField(name);
    this.renamedFields.add(findings.notedFields);
    this.isRejectsFile ||= findings.isRejectsFile;
    this.isOverBudget = this.#exceedsCount(this.counts.quarantined);
  }

  /** Whether `countQuarantined` would stop the pass within the text that has these findings. */
  wouldStopAt({ counts, problems }: Findings): boolean {
    const isFull = this.problems.length + problems.length >= MAX_PROBLEMS_LISTED;
    return isFull && this.#exceedsCount(this.counts.quarantined + counts.quarantined);
  }

  /** Returns why a source that was read to its end is refused, or null if it is accepted. */
  checkTotals(): FileError | null {
    const { read, loaded, quarantined, duplicates, filtered, skipped } = this.counts;
    const { delivery, minRecords } = this.#contract;
    if (read !== loaded + quarantined + duplicates + filtered + skipped)
      throw new Error(`The records do not add up: ${JSON.stringify(this.counts)}`);
    if (this.isRejectsFile && !this.isFix && delivery === "snapshot") {
      const summary =
        `The file has ${REASONS_FIELD}, so it holds only another file's bad records, and as a snapshot it would replace ` +
        "all the good ones.";
      return new FileError("too_few_records", summary, { detail: "Fix them in the whole file, and deliver that." });
    }
    const budget = this.#budget;
    const allowed = "count" in budget ? budget.count : Decimal.mul(budget.percent, read - skipped).div(100);
    if (new Decimal(quarantined).greaterThan(allowed)) return this.#tooManyBad("", "");
    if (loaded >= minRecords || this.isFix) return null;
    const summary = `${formatRecords(loaded)} would load, and min_records asks for ${minRecords}.`;
    return new FileError("too_few_records", summary, { option: "min_records", limit: minRecords });
  }

  #exceedsCount(quarantined: number): boolean {
    return "count" in this.#budget && quarantined > this.#budget.count;
  }

  #tooManyBad(atLeast: string, soFar: string): FileError {
    const { read, skipped, quarantined } = this.counts;
    const { member, line, table, column, message } = this.problems[0]!;
    const limit = formatBudget(this.#budget);
    const share = `${atLeast}${quarantined.toLocaleString("en-US")} of ${formatRecords(read - skipped)}${soFar}`;
    const summary = `${share} ${quarantined === 1 ? "is" : "are"} bad, and max_bad allows ${limit}.`;
    const inTable = this.#contract.tables.length > 1 ? `, table ${table}` : "";
    const detail = `Line ${line}${member ? ` of ${member}` : ""}${inTable}${column === null ? "" : `, column ${column}`}: ${message}`;
    return new FileError("too_many_bad_records", summary, { detail, option: "max_bad", limit });
  }
}

function formatRecords(count: number): string {
  return `${count.toLocaleString("en-US")} ${count === 1 ? "record" : "records"}`;
}
