import type { Field } from "../field.ts";
import { FileError } from "../errors.ts";
import { canonical, Header } from "./columns.ts";
import type { FoundHeader } from "./find-header.ts";
import type { Cell } from "./splitter.ts";

/** Tells the rows that are no records: empty ones, and the header again. */
export class OddRows {
  /**
   * The names that a header may hold, if one could pass for a record; and how many of its first cells must include one.
   * There are none when some column is of a type that no name is.
   */
  readonly lookalikes: { readonly names: readonly string[]; readonly cells: number };
  private readonly found: FoundHeader;
  private readonly names: readonly string[];
  private readonly nameSet: ReadonlySet<string>;

  constructor(found: FoundHeader, fields: readonly Field[]) {
    const { header, wanted, place } = found;
    const names = place === null ? [] : header.names.slice(0, header.named);
    const known = place === null ? [] : [...names, ...wanted.spellings];
    this.found = found;
    this.names = names.map(canonical);
    this.nameSet = new Set(known.map(canonical));
    const spellings = [...known, ...this.nameSet];
    this.lookalikes = {
      names: fields.some((field) => spellings.every((name) => field.refuses(name.trim()))) ? [] : spellings,
      cells: header.used.size < 2 ? 1 : header.names.length - header.used.size + 1,
    };
  }

  /** Null for a record. A header with other columns, or in another order, refuses the file. */
  classify(cells: readonly Cell[], line: number): "blank" | "repeated_header" | null {
    if (isBlankRow(cells)) return "blank";
    if (!cells.some(({ text }) => text !== "" && this.nameSet.has(canonical(text)))) return null;
    const { header, wanted } = this.found;
    const later = new Header(
      cells.map(({ text }) => text),
      wanted,
      false,
    );
    const names = later.names.slice(0, later.named).map(canonical);
    if (JSON.stringify(names) === JSON.stringify(this.names)) return "repeated_header";
    const reordered = JSON.stringify(names.toSorted()) === JSON.stringify(this.names.toSorted());
    if (!reordered && !(later.fits && later.used.size > 1 && later.used.size >= header.used.size)) return null;
    throw new FileError(
      "bad_header",
      `Line ${line} is a second header, with other columns or another order than the first.`,
      { detail: "Deliver each export as a file of its own.", line },
    );
  }
}

/** A lone `""` is how writers tell one empty value from an empty line. Joined DOS files have a Ctrl-Z between them. */
export function isBlankRow(cells: readonly Cell[]): boolean {
  if (cells.length === 1) return !cells[0]!.quoted && ["", "\x1a"].includes(cells[0]!.text.trim());
  return cells.every(({ text, quoted }) => (quoted ? text : text.trim()) === "");
}
