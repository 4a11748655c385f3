import { workbookLimit } from "./xml.ts";

const MAX_ELEMENTS = 2_000_000;
const ELEMENTS_PER_VALUE = 100;

/**
 * Limits the XML that a workbook may spend on nothing, since a small file can hold minutes of it. A real sheet can have
 * millions of formatted empty cells too. But each has its own address, and so takes more than a byte of the file.
 */
export class EmptyElements {
  readonly #limit: number;
  /** The most that each part has had at any point. A part may be read several times. */
  readonly #surplus = new Map<object, number>();
  #total = 0;

  constructor(fileSize: number) {
    this.#limit = MAX_ELEMENTS + fileSize;
  }

  /** Takes the counts from the start of a part, and throws if all the parts together are past the limit. */
  check(part: object, elements: number, values: number): void {
    const [earlier, surplus] = [this.#surplus.get(part) ?? 0, elements - ELEMENTS_PER_VALUE * values];
    if (surplus <= earlier) return;
    this.#surplus.set(part, surplus);
    if ((this.#total += surplus - earlier) > this.#limit)
      throw workbookLimit("too many empty cells or other empty XML elements", this.#limit, "for a file of its size");
  }
}
