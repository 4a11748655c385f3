import type { TypeProposal } from "../values/proposal.ts";
import { ValueStats } from "../values/value-stats.ts";

/** These limits bound memory. Past any of them, the survey stops looking inside a value, and it is loaded as JSON. */
const MAX_KEYS = 1000;
const MAX_FIELDS = 20_000;
const MAX_KEY_LENGTH = 200;
const MAX_DEPTH = 12;
const MANY_ENTRIES = 25;
/** The longest array whose elements can each become a column, as the four of a bounding box do. */
export const MAX_TUPLE_LENGTH = 4;

/** Statistics of one field over all the samples. They form a tree, whose root stands for the record itself. */
export class FieldStats {
  /** How often the field was present, even as a null. */
  count = 0;
  objectCount = 0;
  arrayCount = 0;
  readonly scalars = new ValueStats();
  readonly children = new Map<string, FieldStats>();
  element: FieldStats | null = null;
  /** Whether a limit kept some of its keys or elements from being tracked. */
  overflowed = false;
  /** The numbers at each of an array's first few indexes. */
  readonly numbersByIndex: ValueStats[] = [];
  maxArrayLength = 0;
  /** How many CSV files have the field in their header. */
  csvFileCount = 0;
  isInJsonFile = false;
  /** Set if the file has a schema, which gives the field's type. */
  declared: TypeProposal | null = null;
  readonly #depth: number;
  /** Shared by the whole tree. */
  readonly #remaining: { fields: number };

  constructor(parent?: FieldStats) {
    this.#depth = parent ? parent.#depth + 1 : 0;
    this.#remaining = parent ? parent.#remaining : { fields: MAX_FIELDS };
    this.#remaining.fields--;
  }

  /** Finds or adds a child without applying the limits, as every column of a CSV file needs one. */
  child(name: string): FieldStats {
    // Copy the name, because a string slice would keep its whole chunk of the file in memory.
    if (!this.children.has(name)) this.children.set(structuredClone(name), new FieldStats(this));
    return this.children.get(name)!;
  }

  /** Finds or adds the child for a JSON key. Returns null if a limit keeps the key from being tracked. */
  trackKey(name: string): FieldStats | null {
    const known = this.children.get(name);
    if (known) return known;
    const isUnusable = name.length > MAX_KEY_LENGTH || !name.isWellFormed();
    const isRoot = this.#depth === 0;
    if (isUnusable || this.children.size >= MAX_KEYS || this.#isFull || (this.overflowed && !isRoot)) {
      this.overflowed = true;
      if (!isRoot) this.#dropChildren();
      return null;
    }
    return this.child(name);
  }

  /** Finds or adds the statistics of an array's elements. Returns null if a limit keeps them from being tracked. */
  trackElement(): FieldStats | null {
    if (this.element === null && this.#isFull) this.overflowed = true;
    else this.element ??= new FieldStats(this);
    return this.element;
  }

  /** Whether it has so many keys, and all of objects, that they must be entries by name and not fields. */
  get hasKeyedEntries(): boolean {
    return (
      this.children.size >= MANY_ENTRIES &&
      this.children.values().every(({ objectCount, count }) => objectCount === count)
    );
  }

  get #isFull(): boolean {
    return this.#remaining.fields <= 0 || this.#depth >= MAX_DEPTH;
  }

  #dropChildren(): void {
    for (const child of this.children.values()) this.#remaining.fields += treeSize(child);
    this.children.clear();
  }
}

function treeSize({ children, element }: FieldStats): number {
  return children.values().reduce((sum, child) => sum + treeSize(child), 1 + (element ? treeSize(element) : 0));
}
