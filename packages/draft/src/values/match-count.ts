/** A reading is given up after more mismatches than this. Up to then, the draft may mention it in a comment. */
const MAX_MISMATCHES = 5;

/** Counts how many of a column's strings fit one reading of them. */
export class MatchCount {
  firstMismatch = "";
  #matches = 0;
  #mismatches = 0;

  /** Whether every string matched. */
  get matchesAll(): boolean {
    return this.#matches > 0 && this.#mismatches === 0;
  }

  get matchesMost(): boolean {
    return this.#mismatches > 0 && this.isWorthTesting && this.#matches >= 4 * this.#mismatches;
  }

  get isWorthTesting(): boolean {
    return this.#mismatches <= MAX_MISMATCHES;
  }

  /** Returns whether the reading is still worth testing. */
  protected count(isMatch: boolean, text: string): boolean {
    if (isMatch) this.#matches++;
    else if (this.#mismatches++ === 0) this.firstMismatch = structuredClone(text.slice(0, 100));
    return this.isWorthTesting;
  }
}
