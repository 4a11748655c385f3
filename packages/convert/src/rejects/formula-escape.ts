// `headrace rejects` escapes cells that a spreadsheet could run as formulas. Loading such a file undoes the escapes.

/** A cell that already starts with apostrophes gets one more, so that unescaping gives it back exactly. */
const FORMULA = /^'*\s*[=+\-@＝＋－＠]/;
const NUMBER = /^\s*[+-]?\d[\d.,]*(?:[eE][+-]?\d+)?\s*$/;

/** Puts an apostrophe before a cell that a spreadsheet could take for a formula. */
export function escapeFormula(cell: string): string {
  return FORMULA.test(cell) && !NUMBER.test(cell) ? `'${cell}` : cell;
}

export function unescapeFormula(cell: string): string {
  return cell.startsWith("'") && escapeFormula(cell.slice(1)) === cell ? cell.slice(1) : cell;
}
