import type { Contract } from "#contract";
import type { ContractOption, FileLayout, ProblemKind, RecordProblem } from "#convert";
import { type Excerpt, problemExcerpt } from "./excerpt.ts";

/** A group of problems that one change would fix. */
export interface ProblemGroup {
  kind: ProblemKind;
  readonly examples: Excerpt[];
  /** The ids of the records that have the problem. */
  readonly records: Set<number>;
  /** Its distinct values, in the order of the source. */
  readonly values: Set<string>;
  /** Its first problems, which hold the text of their records. */
  readonly problems: RecordProblem[];
  count: number;
}

const NOTATIONS: readonly ContractOption[] = ["column.unit", "column.negative", "column.decimal_mark", "column.format"];
const MAX_EXAMPLES = 3;
const MAX_PROBLEMS_KEPT = 200;
const MAX_GROUPS = 1000;
/** In characters, over all groups: one allowance for values, and one for the text of records. */
const MAX_TEXT_KEPT = 4e6;

/** Whether two problems have the same cause, even under different revisions, whose messages may differ. */
export function isSameCause(a: ProblemKind, b: ProblemKind): boolean {
  const isSameOption = a.option === b.option || (isNotation(a) && isNotation(b));
  return a.table === b.table && a.column === b.column && a.code === b.code && isSameOption;
}

/** The ways in which one column's values are written are one cause, so that one line can cure them all. */
function isNotation({ code, option = "column.type" }: ProblemKind): boolean {
  return code === "bad_value" && NOTATIONS.includes(option);
}

/** Groups record problems by their cause. */
export class CauseGrouper {
  readonly #groups = new Map<string, ProblemGroup & { readonly messages: Set<string> }>();
  readonly #contract: Contract;
  readonly #layouts: readonly FileLayout[];
  #valuesKept = 0;
  #recordsKept = 0;

  constructor(contract: Contract, layouts: readonly FileLayout[]) {
    this.#contract = contract;
    this.#layouts = layouts;
  }

  add(problem: RecordProblem, recordId = problem.record): void {
    const { table, column, code, message, field, option, value } = problem;
    // The messages of these two codes hold a position or a count, which does not make a different cause.
    const variant = code === "bad_json" ? (option ?? "") : code === "field_count" ? (option ?? message) : message;
    const key = JSON.stringify([table, column, code, isNotation(problem) ? null : variant]);
    if (!this.#groups.has(key)) {
      if (this.#groups.size >= MAX_GROUPS) return;
      const kind = { table, column, code, message, field, option };
      this.#groups.set(key, {
        kind,
        count: 0,
        examples: [],
        records: new Set(),
        values: new Set(),
        problems: [],
        messages: new Set(),
      });
    }
    const group = this.#groups.get(key)!;
    if (isNotation(problem) && !group.messages.has(message)) {
      const sentences = [...group.messages.add(message)].flatMap((one) => one.split(/(?<=\.) (?=[A-Z])/));
      group.kind = { ...group.kind, message: [...new Set(sentences)].join(" ") };
    }
    const isNew = value === null || !group.values.has(value);
    // Unless it is copied, an excerpt keeps the whole text of its record alive.
    if (isNew && group.examples.length < MAX_EXAMPLES)
      group.examples.push(structuredClone(problemExcerpt(problem, this.#contract, this.#layouts)));
    group.count++;
    group.records.add(recordId);
    if (group.problems.length < MAX_PROBLEMS_KEPT && (this.#recordsKept += problem.raw.length) <= MAX_TEXT_KEPT)
      group.problems.push(problem);
    if (value !== null && isNew && (this.#valuesKept += value.length) <= MAX_TEXT_KEPT) group.values.add(value);
  }

  /** The commonest cause comes first. */
  groups(): ProblemGroup[] {
    return [...this.#groups.values()].sort((a, b) => b.count - a.count);
  }
}
