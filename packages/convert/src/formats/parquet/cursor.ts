import { noteGarbage } from "../../garbage.ts";
import { endOf, fixedValues, startOf } from "./encodings.ts";
import type { JsonText } from "./json-text.ts";
import type { Page } from "./pages.ts";
import { damaged } from "./refusals.ts";
import type { Leaf } from "./schema.ts";
import type { PageSpill } from "./spill.ts";
import type { ValueWriter } from "./value-text.ts";

const NONE = new Uint8Array();
const NO_PAGE: Page = {
  entries: 0,
  definitions: NONE,
  repetitions: NONE,
  values: fixedValues(NONE, 0, 1),
  indexes: null,
  size: 0,
};

/** What the cursors of one file share. */
export interface PageMemory {
  /** How many more bytes their pages may take. */
  room: number;
  readonly spill: PageSpill;
}

/** Steps through the entries of one leaf. Each step says which levels the row's other leaves lead it to expect. */
export class LeafCursor {
  /** The bytes of JSON that its values have made. */
  writtenBytes = 0;
  readonly #defined: number;
  readonly #writeValue: ValueWriter;
  readonly #memory: PageMemory;
  #pages: Iterator<Page> = [].values();
  #page = NO_PAGE;
  #entry = 0;
  #value = 0;

  constructor(leaf: Leaf, writeValue: ValueWriter, memory: PageMemory) {
    this.#defined = leaf.definition;
    this.#writeValue = writeValue;
    this.#memory = memory;
  }

  /** Starts on the chunk of a row group. */
  open(pages: Iterator<Page>): void {
    this.#pages = pages;
  }

  /** The next entry's levels. Both are -1 at the end of the chunk. */
  get definition(): number {
    return this.#entry < this.#page.entries || this.#turnPage() ? this.#page.definitions[this.#entry]! : -1;
  }

  get repetition(): number {
    return this.#entry < this.#page.entries || this.#turnPage() ? this.#page.repetitions[this.#entry]! : -1;
  }

  /** Moves past an entry. */
  skip(definition: number, repetition: number): void {
    if (this.definition !== definition || this.#page.repetitions[this.#entry++] !== repetition) throw outOfStep();
  }

  write(out: JsonText, repetition: number): void {
    this.skip(this.#defined, repetition);
    const { values, indexes } = this.#page;
    const index = indexes ? indexes[this.#value++]! : this.#value++;
    const { length } = out;
    this.#writeValue(out, values, startOf(values, index), endOf(values, index));
    this.writtenBytes += out.length - length;
  }

  #turnPage(): boolean {
    const memory = this.#memory;
    do {
      memory.room += this.#page.size;
      noteGarbage(this.#page.indexes?.byteLength ?? this.#page.values.bytes.length);
      this.#page = NO_PAGE;
      this.#entry = this.#value = 0;
      const page = this.#nextPage();
      if (!page) return false;
      memory.room -= page.size;
      this.#page = page;
    } while (this.#page.entries === 0);
    return true;
  }

  /** Once a page does not fit, the rest of the chunk is spilled with it, so that the dictionary can go too. */
  #nextPage(): Page | undefined {
    const { room, spill } = this.#memory;
    let page = this.#pages.next().value as Page | undefined;
    if (!page || page.size <= room) return page;
    const start = spill.size;
    while (page) {
      spill.write(page, this.#defined);
      page = undefined;
      page = this.#pages.next().value as Page | undefined;
    }
    this.#pages = spill.read(start, spill.size);
    return this.#nextPage();
  }
}

export function outOfStep(): Error {
  return damaged("its columns do not agree on its rows");
}
