// The guard that `headrace rejects` puts on cells. It is taken off again when they are delivered.

/** A spreadsheet may run a cell that starts like this. Cells that already have the guard get one more, to tell them apart. */
const FORMULA = /^'*\s*[=+\-@＝＋－＠]/;
const NUMBER = /^\s*[+-]?\d[\d.,]*(?:[eE][+-]?\d+)?\s*$/;

/** Puts an apostrophe before a cell that a spreadsheet could take for a formula. */
export function guard(cell: string): string {
  return FORMULA.test(cell) && !NUMBER.test(cell) ? `'${cell}` : cell;
}

export function unguard(cell: string): string {
  return cell.startsWith("'") && guard(cell.slice(1)) === cell ? cell.slice(1) : cell;
}
