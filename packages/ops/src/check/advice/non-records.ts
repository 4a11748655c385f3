/**
 * Recognises the bad rows of a CSV file that are not records: totals, notes at the end, and units below the header.
 * Loosening a column would load them, and a row of totals would then double the sum. So they get cures of their own.
 * A record that is cut short or lacks a value looks much the same, so a row counts only on positive evidence.
 */
import { type Contract, RECORD_COLUMN } from "#contract";
import type { Accepted, FileLayout, ProblemKind } from "#convert";
import { escapePattern, textPattern } from "#draft";
import type { ProblemGroup } from "../causes.ts";
import { problemExcerpt } from "../excerpt.ts";
import { readColumn } from "../scratch-parquet.ts";
import type { BadRecord, Survey } from "../survey.ts";
import { findSummedCells, HAS_TOTAL, isLabelledTotal, isNote, isSparse, isUnits, type Row, rowOf } from "./csv-rows.ts";
import { editColumn } from "./edit.ts";
import { setting, type Tiers } from "./proposal.ts";

export interface NonRecords {
  readonly group: ProblemGroup;
  /** The problems that the rows have as records. */
  readonly kinds: readonly ProblemKind[];
  readonly tiers: Tiers;
}

const MAX_EDGE_ROWS = 10;
const MAX_SUSPECTS = 1000;
const MAX_EXAMPLES = 3;
const MAX_LABELS = 10;

/** Keeps the few bad records of a source that may be such rows, and judges them once it has seen them all. */
export class NonRecordFinder {
  readonly #contract: Contract;
  readonly #suspects: BadRecord[] = [];
  /** The latest bad records of each table. */
  readonly #last = new Map<string, BadRecord[]>();

  constructor(contract: Contract) {
    this.#contract = contract;
  }

  notice(bad: BadRecord): BadRecord {
    const { table, record, raw } = bad.problems[0]!;
    if (record <= MAX_EDGE_ROWS || (this.#suspects.length < MAX_SUSPECTS && HAS_TOTAL.test(raw)))
      this.#suspects.push(bad);
    this.#last.set(table, [...(this.#last.get(table) ?? []).slice(1 - MAX_EDGE_ROWS), bad]);
    return bad;
  }

  async find(conversion: Accepted, { layouts, isPartial }: Survey): Promise<NonRecords[]> {
    const suspects = [...new Set([...this.#suspects, ...[...this.#last.values()].flat()])];
    const found: NonRecords[] = [];
    for (const file of layouts) {
      const rows = suspects
        .flatMap((bad) => rowOf(bad, this.#contract, file) ?? [])
        .sort((a, b) => a.record - b.record);
      const units = this.#findUnits(rows, file);
      const footer = isPartial ? [] : await this.#findFooter(rows, file, conversion);
      const isTaken = ({ id }: Row): boolean => [...units, ...footer].some(({ group }) => group.records.has(id));
      found.push(
        ...units,
        ...footer,
        ...this.#findSubtotals(
          rows.filter((row) => !isTaken(row)),
          file,
        ),
      );
    }
    return found;
  }

  #findUnits(rows: readonly Row[], file: FileLayout): NonRecords[] {
    const count = [...rows, null].findIndex((row, index) => row?.record !== index + 1 || !isUnits(row));
    const tiers = [[setting("csv", { skip_after_header: this.#contract.csv.skipAfterHeader + count })]];
    return this.#group(
      rows.slice(0, count),
      file,
      "This looks like units or a rule below the header, and not a record.",
      tiers,
    );
  }

  async #findFooter(rows: readonly Row[], file: FileLayout, { tables }: Accepted): Promise<NonRecords[]> {
    const written = tables[file.tables[0]!]!;
    const [lastLoaded] = (await readColumn(written, RECORD_COLUMN, written.rows - 1)).values;
    const sums = new Map<Row, number[]>();
    const tail: Row[] = [];
    for (const row of rows.toReversed().slice(0, MAX_EDGE_ROWS)) {
      if (row.record < Number(lastLoaded ?? 0) || (tail[0] && tail[0].record !== row.record + 1)) break;
      const summed = await findSummedCells(row, written);
      if (summed.length > 0 || isLabelledTotal(row)) sums.set(row, summed);
      else if (!isNote(row) && !isSparse(row)) break;
      tail.unshift(row);
    }
    const footer = tail.slice([...tail, null].findIndex((row) => !row || sums.has(row) || isNote(row)));
    const propose = (isChecked: boolean): Tiers[number] => {
      const records = isChecked ? (footer[0]?.record ?? 0) - 1 : null;
      const patterns = footer.map((row) =>
        sums.has(row) ? totalPattern(row, isChecked ? sums.get(row)! : []) : notePattern(row, records),
      );
      const caution = "Every file must then end in such a footer.";
      const lines = [...patterns, ...this.#contract.csv.footer];
      return [setting("csv", { footer: lines.length === 1 ? lines[0]! : lines }, { caution })];
    };
    const what = footer.some((row) => sums.has(row)) ? "a row of totals" : "a footer";
    const message = `This looks like ${what}, and not a record. It belongs in csv.footer.`;
    return this.#group(footer, file, message, [propose(true), propose(false)]);
  }

  #findSubtotals(rows: readonly Row[], file: FileLayout): NonRecords[] {
    const totals = rows.filter(isLabelledTotal);
    const edits = Array.from(Map.groupBy(totals, ({ label }) => label.column)).flatMap(([column, own]) => {
      const labels = new Set(own.map(({ label }) => label.text));
      if (!column || labels.size > MAX_LABELS) return [];
      return editColumn(file.tables[0]!, column.name, { drop: [...new Set([...column.drop, ...labels])] });
    });
    const message = "This looks like a subtotal. Loaded as a record, it would count its rows twice.";
    return this.#group(totals, file, message, edits.length > 0 ? [[{ edits }]] : []);
  }

  #group(rows: readonly Row[], file: FileLayout, message: string, tiers: Tiers): NonRecords[] {
    if (rows.length === 0) return [];
    const problems = rows.map((row) => row.problems[0]!);
    const group: ProblemGroup = {
      kind: { table: file.tables[0]!, column: null, code: problems[0]!.code, message },
      examples: problems.slice(0, MAX_EXAMPLES).map((problem) => problemExcerpt(problem, this.#contract, [file])),
      records: new Set(rows.map(({ id }) => id)),
      values: new Set(),
      problems,
      count: rows.length,
    };
    return [{ group, kinds: rows.flatMap((row) => row.problems), tiers }];
  }
}

/** The cells at the indexes in `summed` become control totals. Other figures differ from file to file. */
function totalPattern({ cells, columns, delimiter }: Row, summed: readonly number[]): string {
  const filled = cells.slice(0, cells.findLastIndex(Boolean) + 1);
  const parts = filled.map((cell, at) =>
    summed.includes(at) ? `(?<${columns[at]!.name}>.+)` : /\d/.test(cell) ? ".*" : escapePattern(cell),
  );
  return parts.join(escapePattern(delimiter));
}

/** A figure that equals `records`, in a line that seems to count them, is checked. */
function notePattern({ cells, delimiter }: Row, records: number | null): string {
  const text = cells.slice(0, cells.findLastIndex(Boolean) + 1).join(delimiter);
  return textPattern(text, records ?? Number.NaN, () => true);
}
