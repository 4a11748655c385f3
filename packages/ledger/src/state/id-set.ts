const WORDS = 4;
const INITIAL_SLOTS = 1024;

/**
 * A set of 128-bit ids, given as hex. Of a longer hash, only the first 128 bits count. A million take 32 MB outside the
 * heap, while a `Set` of strings would take ten times as much. It is a hash table with linear probing, and needs no
 * hash function because the ids are hashes.
 */
export class IdSet {
  #slots = new Uint32Array(INITIAL_SLOTS * WORDS);
  #count = 0;
  readonly #id = new Uint32Array(WORDS);
  readonly #idBytes = Buffer.from(this.#id.buffer);

  add(id: string): void {
    if (this.#count * 2 * WORDS >= this.#slots.length) this.#grow();
    this.#idBytes.write(id, "hex");
    const at = slotFor(this.#slots, this.#id);
    if (isEmpty(this.#slots, at)) this.#count++;
    this.#slots.set(this.#id, at);
  }

  has(id: string): boolean {
    this.#idBytes.write(id, "hex");
    return !isEmpty(this.#slots, slotFor(this.#slots, this.#id));
  }

  #grow(): void {
    const old = this.#slots;
    this.#slots = new Uint32Array(old.length * 2);
    for (let at = 0; at < old.length; at += WORDS) {
      const id = old.subarray(at, at + WORDS);
      if (!isEmpty(old, at)) this.#slots.set(id, slotFor(this.#slots, id));
    }
  }
}

/** All zeros marks an empty slot, since no real hash has that value. */
function isEmpty(slots: Uint32Array, at: number): boolean {
  return (slots[at]! | slots[at + 1]! | slots[at + 2]! | slots[at + 3]!) === 0;
}

/** The slot that holds the id, or else the empty one where it belongs. */
function slotFor(slots: Uint32Array, id: Uint32Array): number {
  let at = (id[0]! * WORDS) % slots.length;
  while (!isEmpty(slots, at) && !id.every((word, index) => slots[at + index] === word))
    at = (at + WORDS) % slots.length;
  return at;
}
