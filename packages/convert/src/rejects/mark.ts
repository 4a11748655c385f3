/**
 * A mark ends each record's `_rejected_because`, and says which record of which load it stands for, as in
 * `[load 9f86… record 6 table lines]`. It is plain ASCII inside a longer text, so a spreadsheet leaves it alone.
 */

export interface Mark {
  readonly load: string;
  /** The record's number in its original file, or 0 for a record that someone added. */
  readonly record: number;
  /** In a batch, the table of the original file. */
  readonly table: string | null;
}

/** What all the marks of one file have in common. */
export type RejectsOwner = Pick<Mark, "load" | "table">;

/** A file that is delimited by spaces and has no quotes gets underscores in their place. */
const MARK = /\[load[ _]([0-9a-f]{64})(?:[ _]record[ _]([1-9]\d{0,14}))?(?:[ _]table[ _](\w+))?\]/;

export function formatMark({ load, record, table }: Mark): string {
  return `[load ${load}${record > 0 ? ` record ${record}` : ""}${table === null ? "" : ` table ${table}`}]`;
}

/** Returns the first mark in a text. */
export function findMark(text: string): Mark | null {
  const found = MARK.exec(text);
  return found && { load: found[1]!, record: Number(found[2] ?? 0), table: found[3] ?? null };
}

/** Whether a text in which `findMark` finds nothing holds what is left of a mark. */
export function hasBrokenMark(text: string): boolean {
  return /\[load[ _]/i.test(text);
}
