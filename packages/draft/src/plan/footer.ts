// Plans what becomes of the notes under the tables: `csv.footer` for the last lines that all the samples share, and the
// first column's `drop` for any others.
import { fullMatchRegExp, RECORD_COUNT_GROUP } from "#contract";
import type { CsvSurvey } from "../survey/csv.ts";
import { escapePattern, type FooterLine } from "../survey/csv-footer.ts";
import type { Row } from "../survey/csv-rows.ts";
import type { DraftColumn } from "./tables.ts";

export interface FooterPlan {
  readonly patterns: readonly string[];
  /** The figures that the patterns check: `records`, or a column's name. */
  readonly checked: readonly string[];
  /** For each file, the notes that the patterns leave out. */
  readonly otherNotes: readonly (readonly Row[])[];
}

/** `unchecked` names the figures that a conversion has shown not to be what they seemed. */
export function planFooter(
  files: readonly CsvSurvey[],
  columns: readonly DraftColumn[],
  unchecked: readonly string[],
): FooterPlan {
  const patternOf = (file: CsvSurvey, { cells }: FooterLine): string => {
    const parts = cells.map((cell) => {
      if (typeof cell === "string")
        return unchecked.includes(RECORD_COUNT_GROUP) ? cell.replace(`?<${RECORD_COUNT_GROUP}>`, "?:") : cell;
      const column = columns.find(({ keys }) => keys.length === 1 && keys[0] === file.keys[cell.sumOf]);
      return column && canBeChecked(column) && !unchecked.includes(column.name) ? `(?<${column.name}>.*)` : ".*";
    });
    // A footer also matches with another delimiter, which keeps the commas inside its figures apart from those between.
    const hasCommas = columns.some(
      ({ options }) => options["thousands"] === "," || options["decimal_mark"] === "," || options["thousands"] === ".",
    );
    const figures = parts.filter((part) => part.includes(".*"));
    const isUnclear = file.delimiter === "," && hasCommas && figures.length > 1 && figures.join().includes("(?<");
    return parts.join(isUnclear ? ";" : escapePattern(file.delimiter));
  };

  const patterns: string[] = [];
  for (let fromEnd = -1; files.length > 0 && files.every(({ footer }) => footer.at(fromEnd)); fromEnd--) {
    const fitsAll = (pattern: string): boolean =>
      files.every(({ footer, delimiter }) =>
        [delimiter, ";", ",", "\t", "|"].some((one) =>
          fullMatchRegExp(pattern).test(footer.at(fromEnd)!.texts.join(one)),
        ),
      );
    const candidates = files.map((file) => patternOf(file, file.footer.at(fromEnd)!));
    // The longest checks the most.
    const pattern = candidates.sort((a, b) => b.length - a.length).find(fitsAll);
    if (pattern === undefined) break;
    patterns.unshift(pattern);
  }
  // A note of several lines is covered whole or not at all.
  while (
    files.some(({ footer }) => footer.at(-patterns.length)?.row === footer.at(-patterns.length - 1)?.row) &&
    patterns.length > 0
  )
    patterns.shift();
  const otherNotes = files.map(({ footer }) => [
    ...new Set(footer.slice(0, footer.length - patterns.length).map(({ row }) => row)),
  ]);
  const checked = patterns.flatMap((pattern) =>
    [...pattern.matchAll(/(?<!\\)\(\?<([^>]+)>/g)].map(([, name]) => name!),
  );
  return { patterns, checked, otherNotes };
}

function canBeChecked({ name, options: { type } }: DraftColumn): boolean {
  return (
    ["int64", "decimal", "double"].includes(type) && name !== RECORD_COUNT_GROUP && /^\p{L}[\p{L}\d_]*$/u.test(name)
  );
}

/** `drop` filters out the other notes, and a total among the records, by their first cells, so that they are counted and audited. */
export function dropOtherNotes(
  files: readonly CsvSurvey[],
  { otherNotes }: FooterPlan,
  columns: readonly DraftColumn[],
): void {
  for (const [index, notes] of otherNotes.entries()) {
    const { innerTotal } = files[index]!;
    for (const { cells } of innerTotal ? [innerTotal, ...notes] : notes) {
      const at = cells.findIndex((cell) => cell !== "");
      const column = columns.find(({ keys }) => keys.length === 1 && keys[0] === files[index]!.keys[at]);
      if (column) column.footnotes = [...new Set([...(column.footnotes ?? []), cells[at]!])];
    }
  }
}
