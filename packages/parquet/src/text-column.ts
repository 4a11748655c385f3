import { BaseColumn, copyInto, INITIAL_CAPACITY } from "./column.ts";
import { PADDING, TextEntries } from "./text-entries.ts";

const MAX_CACHED_STRINGS = 256;

/**
 * Holds strings or JSON. Each row has the id of an entry, which is valid until the next flush. Equal texts may have
 * different ids: a dictionary is built only when the row group is written, and then has the CPU cache to itself.
 */
export class TextColumn extends BaseColumn {
  ids = new Int32Array(INITIAL_CAPACITY);
  /** Set this if the texts are unrelated to each other, so that a large dictionary and statistics would be useless. */
  heterogeneous = false;
  readonly entries = new TextEntries();

  #generation = 0;
  readonly #stringIds = new Map<string, number>();
  readonly #lastCopy = { from: this as TextColumn, generation: -1, fromId: 0, id: 0 };

  /** Returns an id for the UTF-8 text in `view`, which must have `PADDING` readable bytes after `end`. */
  intern(view: DataView, start: number, end: number): number {
    return this.entries.append(view, start, end);
  }

  internString(text: string): number {
    if (3 * text.length + PADDING > utf8Scratch.length) return this.entries.appendString(text);
    let id = this.#stringIds.get(text);
    if (id === undefined) {
      id = this.intern(utf8View, 0, utf8Scratch.write(text));
      if (this.#stringIds.size < MAX_CACHED_STRINGS) this.#stringIds.set(text, id);
    }
    return id;
  }

  set(row: number, id: number): void {
    this.ids[row] = id;
    this.nulls[row] = 0;
  }

  copy(row: number, from: TextColumn, fromRow: number): void {
    if (from.nulls[fromRow] === 1) {
      this.nulls[row] = 1;
      return;
    }
    const fromId = from.ids[fromRow]!;
    const last = this.#lastCopy;
    if (last.fromId !== fromId || last.from !== from || last.generation !== from.#generation) {
      const { entries } = from;
      last.id = this.intern(entries.view, entries.start(fromId), entries.end(fromId));
      last.from = from;
      last.fromId = fromId;
      last.generation = from.#generation;
    }
    this.set(row, last.id);
  }

  override resize(capacity: number): void {
    super.resize(capacity);
    this.ids = copyInto(this.ids, new Int32Array(capacity));
  }

  bufferedBytes(rows: number): number {
    return 5 * rows + this.entries.size;
  }

  /** Removes all entries, ready for the next row group. */
  reset(): void {
    this.#generation++;
    this.#lastCopy.generation = -1;
    this.#stringIds.clear();
    this.entries.clear();
  }
}

const utf8Scratch = Buffer.alloc(16_384 + PADDING);
const utf8View = new DataView(utf8Scratch.buffer);
