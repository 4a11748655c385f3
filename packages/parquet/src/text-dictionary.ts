import { copyWords, PADDING } from "./buffers.ts";
import { copyInto } from "./column.ts";

/** A list of UTF-8 texts, stored end to end so that consecutive entries can be copied to a page at once. */
export class TextEntries {
  count = 0;
  /** Each entry is followed by `PADDING` readable bytes. Adding an entry may replace this array and `view`. */
  bytes = new Uint8Array(512);
  view = new DataView(this.bytes.buffer);
  /** The start of each entry. `offsets[count]` is the end of the last one. */
  offsets = new Int32Array(16);

  get size(): number {
    return this.offsets[this.count]!;
  }

  start(id: number): number {
    return this.offsets[id]!;
  }

  end(id: number): number {
    return this.offsets[id + 1]!;
  }

  /** Adds a text, and returns its id. `source` must have `PADDING` readable bytes after `end`. */
  append(source: DataView, start: number, end: number): number {
    const id = this.count;
    const length = end - start;
    const to = this.offsets[id]!;
    if (to + length + PADDING > this.bytes.length || id + 2 > this.offsets.length) this.reserve(1, length);
    copyWords(source, start, length, this.view, to);
    this.offsets[id + 1] = to + length;
    this.count = id + 1;
    return id;
  }

  /** Makes room for this many more entries, with a total of `bytes` bytes. */
  reserve(entries: number, bytes: number): void {
    const size = this.size + bytes + PADDING;
    if (this.count + entries >= this.offsets.length) {
      const capacity = Math.max(this.count + entries + 1, 2 * this.offsets.length);
      this.offsets = copyInto(this.offsets, new Int32Array(capacity));
    }
    if (size <= this.bytes.length) return;
    if (size >= 2 ** 31) throw new RangeError("A row group cannot hold 2 GB of text in one column");
    this.bytes = copyInto(this.bytes, new Uint8Array(Math.max(size, 2 * this.bytes.length)));
    this.view = new DataView(this.bytes.buffer);
  }
}

/** A text of up to this many bytes is stored in its slot as the key, so a lookup need not read the entry. */
const MAX_INLINE_BYTES = 12;
/** For each length of a short text, three masks select the bytes of the key's three words that are text. */
const MASKS = new Int32Array(3 * (MAX_INLINE_BYTES + 1));
for (let length = 0; length <= MAX_INLINE_BYTES; length++)
  new Uint8Array(MASKS.buffer, MAX_INLINE_BYTES * length, length).fill(0xff);

/**
 * A slot is a key of three words and a tag. The key of a long text is its first word, a hash of the rest, and its
 * length. The tag is 0 in a free slot. Otherwise its low four bits are a short text's length or `LONG_TEXT`, and the
 * other bits are the id plus one.
 */
const SLOT_WORDS = 4;
const LONG_TEXT = 15;
const MIN_SLOTS = 32;
/** A table up to this size is kept sparse, as collisions cost more than cache misses. A larger one fills to half. */
const SPARSE_SLOTS = 1024;

/** Text entries with an open-addressing hash table, so that equal texts get the same id. */
export class TextDictionary extends TextEntries {
  #slots = new Int32Array(MIN_SLOTS * SLOT_WORDS);
  #shift = Math.clz32(MIN_SLOTS - 1);

  /** Returns a text's id, and adds the text if it is new. `source` must have `PADDING` readable bytes after `end`. */
  intern(source: DataView, start: number, end: number): number {
    const length = end - start;
    if (length > MAX_INLINE_BYTES) return this.#internLong(source, start, end);
    const first = source.getInt32(start, true) & MASKS[3 * length]!;
    const second = source.getInt32(start + 4, true) & MASKS[3 * length + 1]!;
    // Below 8 bytes the mask is zero, and the first word is read again to stay in bounds without a branch.
    const third = source.getInt32(start + (length & 8), true) & MASKS[3 * length + 2]!;
    const slots = this.#slots;
    const slot = firstSlot(first, second, third, this.#shift);
    const tag = slots[slot + 3]!;
    const differs =
      (slots[slot]! ^ first) | (slots[slot + 1]! ^ second) | (slots[slot + 2]! ^ third) | ((tag & 15) ^ length);
    // Most texts are in the first slot. Probing is a separate method, so that this one is small enough to inline.
    return differs === 0 && tag !== 0 ? (tag >>> 4) - 1 : this.#search(first, second, third, source, start, length);
  }

  /** Removes all entries, and sizes the hash table for `expected` entries so that it need not grow. */
  clear(expected: number): void {
    const needed = Math.max(MIN_SLOTS, 2 * expected, Math.min(8 * expected, SPARSE_SLOTS));
    const size = 1 << (32 - Math.clz32(needed - 1));
    const { buffer } = this.#slots;
    this.#slots =
      4 * SLOT_WORDS * size <= buffer.byteLength
        ? new Int32Array(buffer, 0, SLOT_WORDS * size).fill(0)
        : new Int32Array(SLOT_WORDS * size);
    this.#shift = Math.clz32(size - 1);
    this.count = 0;
  }

  #internLong(source: DataView, start: number, end: number): number {
    const second = digest(source.getInt32(start + 4, true), source, start + 8, end);
    return this.#search(source.getInt32(start, true), second, end - start, source, start, end - start);
  }

  #search(first: number, second: number, third: number, source: DataView, start: number, length: number): number {
    const slots = this.#slots;
    const lengthTag = length > MAX_INLINE_BYTES ? LONG_TEXT : length;
    for (let slot = firstSlot(first, second, third, this.#shift); ; slot = (slot + SLOT_WORDS) & (slots.length - 1)) {
      const tag = slots[slot + 3]!;
      if (tag === 0)
        return this.#insert(slot, first, second, third, lengthTag, this.append(source, start, start + length));
      const keyDiffers = (slots[slot]! ^ first) | (slots[slot + 1]! ^ second) | (slots[slot + 2]! ^ third);
      if ((keyDiffers | ((tag & 15) ^ lengthTag)) !== 0) continue;
      const id = (tag >>> 4) - 1;
      if (lengthTag !== LONG_TEXT || this.#sameMiddle(id, source, start, length)) return id;
    }
  }

  /** Compares the words between the first and the last. If they match, equal hashes prove that the last does too. */
  #sameMiddle(id: number, source: DataView, start: number, length: number): boolean {
    const { view } = this;
    const entryStart = this.start(id);
    for (let at = 4; at < length - 4; at += 4) {
      if (view.getInt32(entryStart + at, true) !== source.getInt32(start + at, true)) return false;
    }
    return true;
  }

  #insert(slot: number, first: number, second: number, third: number, lengthTag: number, id: number): number {
    const slots = this.#slots;
    slots[slot] = first;
    slots[slot + 1] = second;
    slots[slot + 2] = third;
    slots[slot + 3] = ((id + 1) << 4) | lengthTag;
    const size = slots.length / SLOT_WORDS;
    if (size < SPARSE_SLOTS && this.count > size / 8) this.#resize(Math.min(SPARSE_SLOTS, 8 * size));
    else if (this.count > size / 2) this.#resize(2 * size);
    return id;
  }

  #resize(size: number): void {
    const old = this.#slots;
    const slots = new Int32Array(size * SLOT_WORDS);
    const shift = Math.clz32(size - 1);
    for (let from = 0; from < old.length; from += SLOT_WORDS) {
      if (old[from + 3] === 0) continue;
      let slot = firstSlot(old[from]!, old[from + 1]!, old[from + 2]!, shift);
      while (slots[slot + 3] !== 0) slot = (slot + SLOT_WORDS) & (slots.length - 1);
      for (let word = 0; word < SLOT_WORDS; word++) slots[slot + word] = old[from + word]!;
    }
    this.#slots = slots;
    this.#shift = shift;
  }
}

/** Hashes a text by words. The last word ends where the text does, so it may overlap the one before. */
function digest(state: number, source: DataView, start: number, end: number): number {
  for (let at = start; at < end - 4; at += 4) state = mix(state, source.getInt32(at, true));
  return mix(state, source.getInt32(end - 4, true));
}

/** For a given `state`, different words give different results. */
function mix(state: number, word: number): number {
  const product = Math.imul(state, 0x85ebca6b);
  return ((product << 15) | (product >>> 17)) ^ word;
}

/** Returns the slot at which probing starts, from the top bits of the key's hash. */
function firstSlot(first: number, second: number, third: number, shift: number): number {
  return (Math.imul(mix(mix(first, second), third), 0x9e3779b1) >>> shift) * SLOT_WORDS;
}
