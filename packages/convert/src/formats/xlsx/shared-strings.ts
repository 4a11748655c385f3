import { randomUUID } from "node:crypto";
import { appendFileSync, closeSync, openSync, readSync, rmSync } from "node:fs";
import { join } from "node:path";
import { CellFault } from "../../values/sheet-cells.ts";
import type { EmptyElements } from "./empty-elements.ts";
import { RichText, scanXml, workbookLimit } from "./xml.ts";

const MAX_STRINGS = 10_000_000;
const PAGE_BYTES = 4096;
const CACHE_SLOTS = 2 ** 15;
const MAX_CACHED_BYTES = 256;

/**
 * The table of texts that cells refer to by number. It is kept in scratch, since it can be as large as the sheets.
 * Writers number texts in the order of their first use, so a look-up is usually of a recent one, or of the next.
 */
export class SharedStrings {
  readonly #path: string;
  readonly #file: number;
  #count = 0;
  /** Where each text starts in the file, and then where the last one ends. */
  #starts = new Uint32Array(1024);
  #page = Buffer.alloc(PAGE_BYTES);
  #pageStart = 0;
  #pageEnd = 0;
  #highestIndex = -1;
  readonly #cachedIndexes = new Int32Array(CACHE_SLOTS).fill(-1);
  readonly #cachedTexts = Array.from({ length: CACHE_SLOTS }, () => "");

  constructor(scratch: string) {
    this.#path = join(scratch, `strings-${randomUUID()}`);
    this.#file = openSync(this.#path, "wx+", 0o600);
  }

  async load(part: AsyncIterable<Uint8Array>, emptyElements: EmptyElements): Promise<void> {
    const runs = new RichText();
    let [unwritten, values] = ["", 0];
    const close = (name: string, parent: string | undefined, text: string): void => {
      if (name !== "si") return runs.close(name, parent, text);
      const whole = runs.take();
      const stored = whole.isWellFormed() ? whole : CellFault.BadText;
      unwritten += stored;
      if (stored !== "") values++;
      this.#add(Buffer.byteLength(stored));
    };
    for await (const elements of scanXml(part, { open() {}, close })) {
      emptyElements.check(this, elements, values);
      appendFileSync(this.#file, unwritten);
      unwritten = "";
    }
  }

  /** The size of a text in bytes, or undefined if the table has no such text. */
  sizeOf(index: number): number | undefined {
    const exists = Number.isInteger(index) && index >= 0 && index < this.#count;
    return exists ? this.#starts[index + 1]! - this.#starts[index]! : undefined;
  }

  get(index: number): string {
    const slot = index % CACHE_SLOTS;
    if (this.#cachedIndexes[slot] === index) return this.#cachedTexts[slot]!;
    const [start, end] = [this.#starts[index]!, this.#starts[index + 1]!];
    if (start < this.#pageStart || end > this.#pageEnd) {
      if (end - start > this.#page.length) this.#page = Buffer.alloc(end - start);
      this.#pageStart = start;
      this.#pageEnd = start + readSync(this.#file, this.#page, 0, Math.max(PAGE_BYTES, end - start), start);
    }
    const text = this.#page.toString("utf8", start - this.#pageStart, end - this.#pageStart);
    // Most texts, such as ids, are used once. To cache them would only make them outlive minor collections.
    const isFirstUse = index > this.#highestIndex;
    if (isFirstUse) this.#highestIndex = index;
    if (isFirstUse || end - start > MAX_CACHED_BYTES) return text;
    this.#cachedIndexes[slot] = index;
    return (this.#cachedTexts[slot] = text);
  }

  close(): void {
    closeSync(this.#file);
    rmSync(this.#path, { force: true });
  }

  #add(bytes: number): void {
    if (++this.#count > MAX_STRINGS) throw workbookLimit("too many shared strings", MAX_STRINGS, "strings");
    if (this.#count === this.#starts.length) {
      const starts = new Uint32Array(2 * this.#count);
      starts.set(this.#starts);
      this.#starts = starts;
    }
    this.#starts[this.#count] = this.#starts[this.#count - 1]! + bytes;
  }
}
