import type { Contract } from "#contract";
import type { FileLayout, ProblemKind } from "#convert";
import { ValueStats } from "#draft";
import { type Excerpt, type LocatedProblem, problemExcerpt } from "./excerpt.ts";
import { type BadValues, type Remedy, remedyFor } from "./remedy.ts";

/** A group of problems that one change would fix. */
export interface Cause extends ProblemKind {
  readonly count: number;
  readonly examples: readonly Excerpt[];
  /** Null when no change to the contract is known to help, so that the file itself must be fixed. */
  readonly remedy: Remedy | null;
}

interface ProblemGroup extends BadValues {
  readonly kind: ProblemKind;
  readonly examples: Excerpt[];
  count: number;
}

const MAX_EXAMPLES = 3;
/** One more than a remedy ever lists, which is enough to tell that there are too many. */
const MAX_DISTINCT_VALUES = 11;
const MAX_GROUPS = 1000;

/** Groups any number of record problems by their cause, in bounded memory. */
export class CauseGrouper {
  readonly #groups = new Map<string, ProblemGroup>();
  readonly #contract: Contract;

  constructor(contract: Contract) {
    this.#contract = contract;
  }

  add(problem: LocatedProblem, layouts: readonly FileLayout[]): void {
    const { table, column, code, message, field, option, value } = problem;
    // The messages of these two codes hold a position or a count, which does not make a different cause.
    const variant = code === "bad_json" ? "" : code === "field_count" ? (option ?? message) : message;
    const key = JSON.stringify([table, column, code, variant]);
    if (!this.#groups.has(key)) {
      if (this.#groups.size >= MAX_GROUPS) return;
      const kind = { table, column, code, message, field, option };
      this.#groups.set(key, { kind, count: 0, examples: [], values: new ValueStats(), distinct: new Set() });
    }
    const group = this.#groups.get(key)!;
    const isNew = value === null || !group.distinct.has(value);
    if (isNew && group.examples.length < MAX_EXAMPLES)
      group.examples.push(problemExcerpt(problem, this.#contract, layouts));
    group.count++;
    if (value === null) return;
    group.values.addText(value, "cell");
    if (group.distinct.size < MAX_DISTINCT_VALUES) group.distinct.add(value);
  }

  /** The commonest cause comes first. */
  causes(): Cause[] {
    const causes = Array.from(this.#groups.values(), ({ kind, count, examples, ...badValues }) => ({
      ...kind,
      count,
      examples,
      remedy: remedyFor(kind, badValues, this.#contract),
    }));
    return causes.sort((a, b) => b.count - a.count);
  }
}
