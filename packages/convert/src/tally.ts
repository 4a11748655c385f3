import { Decimal } from "decimal.js";
import { type Budget, type Contract, formatBudget, REASONS_FIELD } from "#contract";
import type { Counts, ProblemKind } from "./conversion.ts";
import { FileError, type RecordProblem } from "./errors.ts";

const MOST_PROBLEMS = 100;
const MAX_PROBLEM_KINDS = 1000;
const MOST_UNKNOWN_FIELDS = 100;
const LONGEST_NAME = 200;
const LONGEST_EXCERPT = 1000;
const PARTIAL_SNAPSHOT =
  `The file has ${REASONS_FIELD}, so it holds only another file's bad records, and as a snapshot it would replace ` +
  "all the good ones.";

/** What one reading of a source has found, over all its files, and whether the contract allows it. */
export class Tally {
  readonly counts: Counts = { read: 0, loaded: 0, repaired: 0, quarantined: 0, duplicates: 0, filtered: 0, skipped: 0 };
  readonly problems: RecordProblem[] = [];
  readonly problemKinds = new Map<string, ProblemKind>();
  readonly unknownFields = new Set<string>();
  /** The budget is spent whatever follows, so reading goes on only to list more problems. */
  doomed = false;
  /** The source came from `headrace rejects`. */
  isRejects = false;
  private readonly contract: Contract;
  private readonly budget: Budget;

  constructor(contract: Contract, budget: Budget) {
    this.contract = contract;
    this.budget = budget;
  }

  get wantsProblems(): boolean {
    return this.problems.length < MOST_PROBLEMS;
  }

  /** `source` is the record's text. Only the start of it, and of the value, is kept. */
  noteProblem(problem: Omit<RecordProblem, "raw">, source: Buffer): void {
    const raw = excerpt(source.toString("utf8", 0, 4 * LONGEST_EXCERPT));
    this.problems.push({ ...problem, value: problem.value && excerpt(problem.value), raw });
  }

  noteProblemKind(kind: ProblemKind): void {
    if (kind.option && this.problemKinds.size < MAX_PROBLEM_KINDS)
      this.problemKinds.set(`${kind.table}.${kind.column} ${kind.message}`, kind);
  }

  noteUnknown(name: string): void {
    if (this.unknownFields.size < MOST_UNKNOWN_FIELDS)
      this.unknownFields.add(name.slice(0, LONGEST_NAME).toWellFormed());
  }

  /** Counts a bad record, and stops the reading when there is nothing more to learn from it. */
  quarantine(): void {
    this.counts.quarantined++;
    this.doomed = "count" in this.budget && this.counts.quarantined > this.budget.count;
    if (this.doomed && !this.wantsProblems) throw this.tooManyBad("At least ", " read so far");
  }

  /** Judges a source that was read to its end. */
  judge(): FileError | null {
    const { read, loaded, quarantined, duplicates, filtered, skipped } = this.counts;
    if (read !== loaded + quarantined + duplicates + filtered + skipped) {
      throw new Error(`The records do not add up: ${JSON.stringify(this.counts)}`);
    }
    const { budget, contract } = this;
    const allowed =
      "count" in budget
        ? budget.count
        : new Decimal(budget.percent)
            .times(read - skipped)
            .div(100)
            .floor()
            .toNumber();
    if (this.isRejects && contract.delivery === "snapshot")
      return new FileError("too_few_records", PARTIAL_SNAPSHOT, {
        detail: "Fix them in the whole file, and deliver that.",
      });
    if (quarantined > allowed) return this.tooManyBad("", "");
    if (loaded >= contract.minRecords) return null;
    return new FileError(
      "too_few_records",
      `${records(loaded)} would load, and min_records asks for ${contract.minRecords}.`,
      { option: "min_records", limit: contract.minRecords },
    );
  }

  private tooManyBad(atLeast: string, soFar: string): FileError {
    const { read, skipped, quarantined } = this.counts;
    const budget = formatBudget(this.budget);
    const { line, table, column, message } = this.problems[0]!;
    const inTable = this.contract.tables.length > 1 ? `, table ${table}` : "";
    return new FileError(
      "too_many_bad_records",
      `${atLeast}${quarantined.toLocaleString("en-US")} of ${records(read - skipped)}${soFar} ${quarantined === 1 ? "is" : "are"} ` +
        `bad, and max_bad allows ${budget}.`,
      {
        detail: `Line ${line}${inTable}${column === null ? "" : `, column ${column}`}: ${message}`,
        option: "max_bad",
        limit: budget,
      },
    );
  }
}

function excerpt(text: string): string {
  return text.slice(0, LONGEST_EXCERPT).toWellFormed();
}

function records(count: number): string {
  return `${count.toLocaleString("en-US")} ${count === 1 ? "record" : "records"}`;
}
