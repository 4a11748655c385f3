// Searches key logs for duplicates and orphans. The results are exact, and memory holds one slice at a time.
import { HashCounts } from "./hash-counts.ts";
import { growWords, type KeyLog, KeyWord, PARTITIONS, recordNumber } from "./key-log.ts";

/** A log, without the entries of records that are already ruled out. */
interface LoggedKeys {
  readonly log: KeyLog;
  readonly without: readonly RecordSet[];
}

/** Slices are halved by bits 23 down to 16 of the hash, which leaves the low bits to choose a slot in the set. */
const NARROWEST_MASK = 0x00ff0000;
const MAX_GAP = 8192;

/** Finds the records whose key is also that of an earlier record or, with `keepLast`, of a later one. */
export function findDuplicates(keys: LoggedKeys, keepLast: boolean, memoryBytes: number): RecordSet {
  const duplicates = new RecordSet();
  const hashes = new HashCounts();
  forEachSlice(memoryBytes, (slice) => {
    const { set } = slice;
    if (slice.mask === 0) hashes.count(keys.log, slice.partition);
    return slice.visit(keys, (words, entry) => {
      if (!hashes.mayRepeat(words[entry + KeyWord.Hash]!)) return;
      const kept = set.findOrAdd(words, entry);
      if (kept === 0) return;
      if (!keepLast) duplicates.add(recordNumber(words, entry));
      else {
        duplicates.add(recordNumber(set.words, kept));
        set.words[kept + KeyWord.RecordLow] = words[entry + KeyWord.RecordLow]!;
        set.words[kept + KeyWord.RecordHigh] = words[entry + KeyWord.RecordHigh]!;
      }
    });
  });
  return duplicates;
}

/**
 * Lists the numbers of the entries that share a key, for each key that has several. A key whose numbers are all negative
 * is left out, and takes no memory. Those entries must come last in the log.
 */
export function findSharedKeys(log: KeyLog, memoryBytes: number): number[][] {
  const groups: number[][] = [];
  forEachSlice(memoryBytes, (slice) => {
    const { set } = slice;
    const found = new Map<number, number[]>();
    const isComplete = slice.visit({ log, without: [] }, (words, entry) => {
      const [first, record] = [set.find(words, entry), recordNumber(words, entry)];
      if (first === 0) return record > 0 ? void set.findOrAdd(words, entry) : undefined;
      if (!found.has(first)) found.set(first, [recordNumber(set.words, first)]);
      found.get(first)!.push(record);
    });
    if (isComplete) for (const group of found.values()) groups.push(group);
    return isComplete;
  });
  return groups;
}

/** Finds the records of `children` whose key is not among `parents`. */
export function findOrphans(parents: LoggedKeys, children: LoggedKeys, memoryBytes: number): RecordSet {
  const orphans = new RecordSet();
  forEachSlice(memoryBytes, (slice) => {
    const { set } = slice;
    return (
      slice.visit(parents, (words, entry) => void set.findOrAdd(words, entry)) &&
      slice.visit(children, (words, entry) => {
        if (set.find(words, entry) === 0) orphans.add(recordNumber(words, entry));
      })
    );
  });
  return orphans;
}

/** Runs `search` on every slice. If it returns false, the slice was too large, and is searched again in two halves. */
function forEachSlice(memoryBytes: number, search: (slice: KeySlice) => boolean): void {
  const slice = new KeySlice(memoryBytes);
  const run = (mask: number, value: number, nextBit: number): void => {
    slice.mask = mask;
    slice.value = value;
    slice.set.clear();
    if (search(slice)) return;
    run(mask | nextBit, value, nextBit >> 1);
    run(mask | nextBit, value | nextBit, nextBit >> 1);
  };
  for (slice.partition = 0; slice.partition < PARTITIONS; slice.partition++) run(0, 0, 1 << 23);
}

/** The keys of one partition whose hashes equal `value` in the bits of `mask`. */
class KeySlice {
  readonly set = new KeySet();
  partition = 0;
  mask = 0;
  value = 0;
  readonly #memoryBytes: number;

  constructor(memoryBytes: number) {
    this.#memoryBytes = memoryBytes;
  }

  /** Visits the slice's entries in order. It stops early and returns false if the set outgrows its memory. */
  visit({ log, without }: LoggedKeys, visitor: (words: Int32Array, entry: number) => void): boolean {
    const excluded = without.filter((records) => !records.isEmpty);
    const isExcluded = (record: number): boolean => excluded.some((records) => records.has(record));
    for (const words of log.readBlocks(this.partition)) {
      for (let entry = 0; entry < words.length; entry += words[entry + KeyWord.Length]!) {
        if ((words[entry + KeyWord.Hash]! & this.mask) !== this.value) continue;
        if (excluded.length === 0 || !isExcluded(recordNumber(words, entry))) visitor(words, entry);
      }
      if (this.set.bytes > this.#memoryBytes && this.set.size > 1 && this.mask < NARROWEST_MASK) return false;
    }
    return true;
  }
}

/** A hash set of entries, compared by their whole keys, with linear probing. One set is reused for every slice. */
class KeySet {
  /** The entries, one after another. Position 0 is not used, so that a slot which holds 0 is free. */
  words = new Int32Array(1024);
  size = 0;
  #length = 1;
  #slots = new Int32Array(16);

  get bytes(): number {
    return 4 * this.#length + 16 * this.size;
  }

  clear(): void {
    if (this.size > 0) this.#slots.fill(0);
    this.size = 0;
    this.#length = 1;
  }

  /** Returns the position in `this.words` of the entry with the same key, or 0 if there is none. */
  find(words: Int32Array, entry: number): number {
    return this.#slots[this.#slotOf(words, entry)]!;
  }

  /** Like `find`, but it adds the entry if its key is not in the set yet. */
  findOrAdd(words: Int32Array, entry: number): number {
    const slot = this.#slotOf(words, entry);
    if (this.#slots[slot] !== 0) return this.#slots[slot]!;
    const length = words[entry + KeyWord.Length]!;
    const end = this.#length;
    if (end + length > this.words.length) this.words = growWords(this.words, 2 * (end + length));
    const own = this.words;
    for (let i = 0; i < length; i++) own[end + i] = words[entry + i]!;
    this.#slots[slot] = end;
    this.#length = end + length;
    if (2 * ++this.size > this.#slots.length) this.#grow();
    return 0;
  }

  /** Returns the slot that holds the entry's key, or else the free one that would. */
  #slotOf(words: Int32Array, entry: number): number {
    const slots = this.#slots;
    const mask = slots.length - 1;
    let slot = words[entry + KeyWord.Hash]! & mask;
    while (slots[slot] !== 0 && !isSameKey(this.words, slots[slot]!, words, entry)) slot = (slot + 1) & mask;
    return slot;
  }

  #grow(): void {
    const { words } = this;
    this.#slots = new Int32Array(2 * this.#slots.length);
    for (let stored = 1; stored < this.#length; stored += words[stored + KeyWord.Length]!)
      this.#slots[this.#slotOf(words, stored)] = stored;
  }
}

/** A bit set of record numbers. */
export class RecordSet {
  isEmpty = true;
  #searchedUpTo = 0;
  #bits = new Uint8Array(64);

  static of(records: readonly number[]): RecordSet {
    const set = new RecordSet();
    for (const record of records) set.add(record);
    return set;
  }

  add(record: number): void {
    const index = Math.floor(record / 8);
    if (index >= this.#bits.length) {
      const grown = new Uint8Array(2 * index);
      grown.set(this.#bits);
      this.#bits = grown;
    }
    this.#bits[index]! |= 1 << (record & 7);
    this.isEmpty = false;
  }

  /** Counts the numbers from this one to the next member, up to about `MAX_GAP`. Calls must not go backwards. */
  gapFrom(record: number): number {
    // It is called many times on the way to one member, so it resumes where the last search stopped.
    let next = Math.max(record, this.#searchedUpTo);
    while (next < record + MAX_GAP && !this.has(next)) next += next % 8 === 0 && !this.#bits[next / 8] ? 8 : 1;
    this.#searchedUpTo = next;
    return next - record;
  }

  /** Yields the members among `count` numbers, of which `first` is the lowest. */
  *range(first: number, count: number): Generator<number> {
    for (let record = first; record < first + count; record++) {
      if (record % 8 === 0 && !this.#bits[record / 8]) record += 7;
      else if (this.has(record)) yield record;
    }
  }

  [Symbol.iterator](): Generator<number> {
    return this.range(0, 8 * this.#bits.length);
  }

  has(record: number): boolean {
    const index = Math.floor(record / 8);
    return index < this.#bits.length && (this.#bits[index]! & (1 << (record & 7))) !== 0;
  }
}

function isSameKey(a: Int32Array, entryA: number, b: Int32Array, entryB: number): boolean {
  const length = a[entryA + KeyWord.Length]!;
  if (a[entryA + KeyWord.Hash] !== b[entryB + KeyWord.Hash] || length !== b[entryB + KeyWord.Length]) return false;
  for (let i = KeyWord.Values; i < length; i++) if (a[entryA + i] !== b[entryB + i]) return false;
  return true;
}
